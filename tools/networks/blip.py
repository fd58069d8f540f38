"""BLIP's tensors, as `transformers` names them, in our ViT and our Transformer decoder."""

from typing import Any

import torch
from torch import Tensor

from tools.errors import ModelError
from tools.networks.transformer import MOST_TOKENS, Transformer, Wiring
from tools.networks.vit import StackShape, Vit

Tensors = dict[str, Tensor]
Config = dict[str, Any]

VISION_BLOCK = {
    "attention_norm": ["layer_norm1"],
    "qkv": ["self_attn.qkv"],
    "project": ["self_attn.projection"],
    "mlp_norm": ["layer_norm2"],
    "widen": ["mlp.fc1"],
    "narrow": ["mlp.fc2"],
}
TEXT_BLOCK = {
    "qkv": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "project": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "query": ["crossattention.self.query"],
    "memory": ["crossattention.self.key", "crossattention.self.value"],
    "look": ["crossattention.output.dense"],
    "look_norm": ["crossattention.output.LayerNorm"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
    "mlp_norm": ["output.LayerNorm"],
}


def renamed(tensors: Tensors, ours: str, theirs: str, layers: dict[str, list[str]]) -> Tensors:
    return {
        f"{ours}{name}.{role}": torch.cat([tensors[f"{theirs}{part}.{role}"] for part in parts])
        for name, parts in layers.items()
        for role in ("weight", "bias")
    }


def stack_shape(config: Config, heads: int, epsilon: float) -> StackShape:
    """A configuration may leave out whatever has its default value."""
    if config.get("hidden_act", "gelu") != "gelu":
        raise ModelError(f"the activation {config['hidden_act']} is not supported")
    return StackShape(
        config.get("num_hidden_layers", 12),
        config.get("hidden_size", 768),
        config.get("num_attention_heads", heads),
        config.get("intermediate_size", 3072),
        config.get("layer_norm_eps", epsilon),
    )


def blip_encoder(tensors: Tensors, config: Config, image: Config) -> Vit:
    shape = stack_shape(config, heads=12, epsilon=1e-5)
    patches = tensors["vision_model.embeddings.patch_embedding.weight"]
    positions = tensors["vision_model.embeddings.position_embedding"][0].clone()
    positions[0] += tensors["vision_model.embeddings.class_embedding"].flatten()
    weights = {
        "positions": positions,
        "embed.weight": patches.permute(0, 2, 3, 1).flatten(1),
        "embed.bias": tensors["vision_model.embeddings.patch_embedding.bias"],
        **renamed(tensors, "", "vision_model.", {"last_norm": ["post_layernorm"]}),
    }
    for i in range(shape.blocks):
        weights |= renamed(
            tensors, f"blocks.{i}.", f"vision_model.encoder.layers.{i}.", VISION_BLOCK
        )
    mean, deviation = (
        (255 * r, 255 * g, 255 * b) for r, g, b in (image["image_mean"], image["image_std"])
    )
    vit = Vit(shape, config.get("image_size", 384), patches.shape[-1], mean, deviation)
    vit.load_state_dict(weights)
    return vit.requires_grad_(False)


def blip_decoder(tensors: Tensors, config: Config, grid_width: int) -> Transformer:
    shape, head = stack_shape(config, heads=8, epsilon=1e-12), "text_decoder.cls.predictions."
    outer = {
        "outer_norm": ["bert.embeddings.LayerNorm"],
        "transform": ["cls.predictions.transform.dense"],
        "transform_norm": ["cls.predictions.transform.LayerNorm"],
    }
    positions = tensors["text_decoder.bert.embeddings.position_embeddings.weight"]
    weights = {
        "embedding": tensors["text_decoder.bert.embeddings.word_embeddings.weight"],
        "positions": positions[torch.arange(MOST_TOKENS).clamp_max(len(positions) - 1)],
        # Tied tensors are saved under either name, or both.
        "output_bias": tensors[
            head + ("decoder.bias" if f"{head}decoder.bias" in tensors else "bias")
        ],
        **renamed(tensors, "", "text_decoder.", outer),
    }
    for i in range(shape.blocks):
        weights |= renamed(
            tensors, f"blocks.{i}.", f"text_decoder.bert.encoder.layer.{i}.", TEXT_BLOCK
        )
    wiring = Wiring(norm_first=False, gist=False, transform=True)
    decoder = Transformer(len(weights["embedding"]), grid_width, shape, wiring)
    decoder.load_state_dict(weights)
    decoder.untied_output = tensors.get(f"{head}decoder.weight")
    # A start, until tools.heatmap_heads has measured: every head of the later half.
    later = range(shape.blocks // 2, shape.blocks)
    decoder.heatmap = [(block, index) for block in later for index in range(shape.heads)]
    return decoder.requires_grad_(False)

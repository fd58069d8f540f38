"""Small random models of published architectures, built by `transformers`."""

import json

import torch
import transformers

PIECES = """[PAD] [UNK] [CLS] [SEP] [MASK] [unused0] . ? ! a the on with dog cat man red surf sky
    ##board ##s ##er ##ing ##g do cafe t shirt s play run table two - ' ,""".split()


def shaken(model, gain):
    """A fresh model's zero biases and unit gains would hide a tensor that is left out."""
    for name, parameter in model.requires_grad_(False).named_parameters():
        is_matrix = parameter.dim() > 1 and "weight" in name and "embeddings.w" not in name
        spread = gain * parameter[0].numel() ** -0.5 if is_matrix else 0.3
        parameter.add_(torch.randn_like(parameter) * spread)
    return model.eval()


def random_dinov2():
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "num_attention_heads": 2, "num_hidden_layers": 2, "mlp_ratio": 2}
    config = transformers.Dinov2Config(**sizes, image_size=36, patch_size=4)
    return shaken(transformers.Dinov2Model(config), gain=0.7)


def save_random_blip(folder):
    torch.manual_seed(0)
    stack = {"num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 96}
    tokens = {"vocab_size": len(PIECES) + 2, "bos_token_id": len(PIECES), "sep_token_id": 3}
    config = transformers.BlipConfig(
        vision_config={**stack, "hidden_size": 64, "image_size": 48, "patch_size": 8},
        text_config={**stack, **tokens, "hidden_size": 48},
    )
    model = shaken(transformers.BlipForConditionalGeneration(config), gain=1.2)
    # As a trained one does, it never writes special tokens, and seldom marks.
    model.text_decoder.cls.predictions.transform.LayerNorm.weight *= 0.5
    bias = model.text_decoder.cls.predictions.bias
    bias[[0, 1, 2, *range(4, 9), -1, -2]] = -30
    bias[len(PIECES) - 3 : len(PIECES)] = -30
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n")
    settings = {"image_mean": [0.48, 0.46, 0.41], "image_std": [0.27, 0.26, 0.28], "size": 48}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return model

"""Puts a Transformer decoder into a model file, in the precision of the file's encoder."""

import copy
from dataclasses import asdict

import torch
from torch import nn

from tools.capfile.layers import add_linear, add_norm, add_weights, scale_queries
from tools.capfile.model_file import ModelFile
from tools.networks.transformer import Transformer


@torch.no_grad()
def add_transformer(file: ModelFile, original: Transformer) -> None:
    decoder = copy.deepcopy(original)
    file.header["decoder"] = {
        "kind": "transformer",
        **asdict(decoder.shape),
        **asdict(decoder.wiring),
        "heatmap": [{"block": block, "head": head} for block, head in decoder.heatmap],
    }
    file.add_tensor("embedding.weight", (decoder.embedding * decoder.embedding_gain).half())
    file.add_tensor("positions.weight", decoder.positions * decoder.embedding_gain)
    for block in decoder.stack:
        scale_queries(block.qkv, decoder.shape)
        scale_queries(block.query, decoder.shape)
    for name, layer in decoder.named_modules():
        if isinstance(layer, nn.Linear):
            add_linear(file, name, layer)
        elif isinstance(layer, nn.LayerNorm):
            add_norm(file, name, layer)
    add_weights(file, "output", decoder.output_weight, decoder.output_bias)

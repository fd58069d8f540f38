"""Puts an LSTM decoder into a model file, in the precision of the file's encoder."""

import torch

from tools.capfile.layers import add_weights
from tools.capfile.model_file import ModelFile
from tools.networks.lstm import EMBEDDING_GAIN, LstmDecoder


@torch.no_grad()
def add_lstm(file: ModelFile, decoder: LstmDecoder) -> None:
    file.header["decoder"] = {
        "kind": "lstm",
        "attention": decoder.attention.rule,
        "attends_first": decoder.attention.first,
        "hidden_width": decoder.widths.hidden,
        "attention_width": decoder.widths.attention,
    }
    file.add_tensor("embedding.weight", (decoder.embedding * EMBEDDING_GAIN).half())
    if decoder.is_additive:
        file.add_tensor("score.weight", decoder.score)
    layers = {name: tuple(layer.parameters()) for name, layer in decoder.named_children()}
    layers["output"] = (decoder.embedding, decoder.output_bias)
    for name, (weight, bias) in layers.items():
        add_weights(file, name, weight, bias)

"""Puts a translator into a model file."""

import copy

import torch

from tools.capfile.layers import add_weights
from tools.capfile.lstm import add_lstm
from tools.capfile.model_file import ModelFile
from tools.data.subwords import language
from tools.networks.lstm import EMBEDDING_GAIN
from tools.networks.translator import CELL_GAIN, Translator


@torch.no_grad()
def translator_file(model: Translator, name: str, precision: str = "int8") -> ModelFile:
    file = ModelFile()
    file.header.update(
        name=name,
        encoder={
            "kind": "bilstm",
            "precision": precision,
            "hidden_width": model.reader.hidden_size,
        },
        source_language=language(model.source, is_german=False),
        language=language(model.target, is_german=True),
    )
    file.add_tensor("source.embedding.weight", (model.embedding * EMBEDDING_GAIN).half())
    weights = model.reader.state_dict()
    for direction, end in (("forward", "l0"), ("backward", "l0_reverse")):
        weight = torch.cat([weights[f"weight_ih_{end}"], weights[f"weight_hh_{end}"]], 1)
        bias = weights[f"bias_ih_{end}"] + weights[f"bias_hh_{end}"]
        add_weights(file, f"source.{direction}", weight, bias)
    decoder, start = copy.deepcopy(model.decoder), model.decoder.widths.embedding
    for layer, first in (
        (decoder.start, 0),
        (decoder.key, 0),
        (decoder.lstm, start),
        (decoder.mix, start),
    ):
        layer.weight[:, first : first + decoder.channels] *= CELL_GAIN
    add_lstm(file, decoder)
    return file

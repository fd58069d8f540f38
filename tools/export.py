"""Writes the best decoder of a training run, with its encoder, as one model file."""

import argparse
from pathlib import Path

import torch

from tools.decoder import EMBEDDING_GAIN, Decoder
from tools.export_encoder import float_encoder_file
from tools.model_file import ModelFile
from tools.quantise import pad_columns, round_weights
from tools.vocabulary import Vocabulary
from tools.workspace import Workspace


@torch.no_grad()
def add_decoder(file: ModelFile, decoder: Decoder, vocabulary: Vocabulary) -> ModelFile:
    """In the precision of the file's encoder."""
    file.header["language"] = vocabulary.language()
    file.header["decoder"] = {
        "kind": "lstm",
        "attention": "additive",
        "hidden_width": decoder.widths.hidden,
        "attention_width": decoder.widths.attention,
    }
    file.add_tensor("embedding.weight", (decoder.embedding * EMBEDDING_GAIN).half())
    file.add_tensor("score.weight", decoder.score)
    layers = {name: tuple(layer.parameters()) for name, layer in decoder.named_children()}
    layers["output"] = (decoder.embedding, decoder.output_bias)
    for name, (weight, bias) in layers.items():
        if file.header["encoder"]["precision"] == "int8":
            rounded, scale = round_weights(pad_columns(weight, 4), span=1)
            file.add_int8_layer(name, rounded, span=1, scale=scale, bias=bias)
        else:
            file.add_float_layer(name, weight, bias)
    return file


def export(work: Workspace, output: Path, as_float: bool = False) -> None:
    decoder, vocabulary, provenance = work.load_best()
    file = (
        float_encoder_file(work.load_encoder()) if as_float else ModelFile.read(work.encoder_file)
    )
    file.header.update(name=output.stem, provenance=provenance)
    add_decoder(file, decoder, vocabulary).write(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the training run's folder")
    parser.add_argument("-o", "--output", type=Path, required=True, help="NAME.cap")
    parser.add_argument("--float", action="store_true", help="float32 weights in place of int8")
    arguments = parser.parse_args()
    export(Workspace(arguments.work), arguments.output, arguments.float)


if __name__ == "__main__":
    main()

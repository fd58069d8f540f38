"""Writes the best decoder of a training run, with its encoder, as one model file."""

import argparse
from pathlib import Path

import torch

from tools.decoder import EMBEDDING_GAIN, Decoder
from tools.decoders import KINDS, AnyDecoder
from tools.export_encoder import float_encoder_file
from tools.export_layers import add_weights
from tools.export_transformer import add_transformer
from tools.export_vit import vit_file
from tools.model_file import ModelFile
from tools.vit import Vit
from tools.vocabulary import Vocabulary
from tools.workspace import Workspace


@torch.no_grad()
def add_lstm(file: ModelFile, decoder: Decoder) -> None:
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


def add_decoder(file: ModelFile, decoder: AnyDecoder, vocabulary: Vocabulary) -> ModelFile:
    """In the precision of the file's encoder."""
    file.header["language"] = vocabulary.language()
    if isinstance(decoder, Decoder):
        add_lstm(file, decoder)
    else:
        add_transformer(file, decoder)
    return file


def export(work: Workspace, output: Path, as_float: bool = False) -> None:
    decoder, vocabulary, provenance = work.load_best()
    if as_float:
        encoder = work.load_encoder()
        file = vit_file(encoder) if isinstance(encoder, Vit) else float_encoder_file(encoder)
    else:
        file = ModelFile.read(work.encoder_file)
    file.header.update(name=output.stem, provenance=provenance)
    file.header["doubt"] = {"least_confidence": provenance.get("least_confidence", 0)}
    add_decoder(file, decoder, vocabulary).write(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the training run's folder")
    parser.add_argument("-o", "--output", type=Path, required=True, help="NAME.cap")
    parser.add_argument("--float", action="store_true", help="float32 weights in place of int8")
    parser.add_argument("--decoder", choices=KINDS, default="lstm", help="which one to export")
    arguments = parser.parse_args()
    export(Workspace(arguments.work, arguments.decoder), arguments.output, arguments.float)


if __name__ == "__main__":
    main()

"""Joins a training run's best decoder and its encoder in one model file."""

from pathlib import Path

from tools.capfile.cnn import float_encoder_file
from tools.capfile.decoders import add_decoder
from tools.capfile.model_file import ModelFile
from tools.capfile.vit import vit_file
from tools.networks.vit import Vit
from tools.training.workspace import Workspace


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

"""Puts a decoder of either kind into a model file, with its language."""

from tools.capfile.lstm import add_lstm
from tools.capfile.model_file import ModelFile
from tools.capfile.transformer import add_transformer
from tools.data.vocabulary import Vocabulary
from tools.networks.decoders import AnyDecoder
from tools.networks.lstm import LstmDecoder


def add_decoder(file: ModelFile, decoder: AnyDecoder, vocabulary: Vocabulary) -> ModelFile:
    """In the precision of the file's encoder."""
    file.header["language"] = vocabulary.language()
    if isinstance(decoder, LstmDecoder):
        add_lstm(file, decoder)
    else:
        add_transformer(file, decoder)
    return file

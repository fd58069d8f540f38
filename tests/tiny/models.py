"""Whole tiny models."""

from tests.tiny.decoders import add_lstm
from tests.tiny.encoders import add_bilstm
from tests.tiny.layers import RandomFile
from tools.data.vocabulary import END, FIRST_START, UNKNOWN

SOURCE_PIECES = "a man ride ##s horse cafe t - ' shirt ##h ##orse s".split()
TARGET_PIECES = "ein Mann Pferd ##e über Straße größ ##er läuft Männer".split()


class Tiny:
    """The paths of one network in float and in int8."""

    def __init__(self, folder, add_encoder, add_decoder):
        self.float, self.int8 = folder / "float.cap", folder / "int8.cap"
        for path, precision in ((self.float, "float32"), (self.int8, "int8")):
            add_decoder(add_encoder(RandomFile(precision))).write(path)


def language_of(pieces):
    return {
        "tokens": "word_pieces",
        "vocabulary": ["<end>", "<unknown>", "<start>", *pieces],
        "start": FIRST_START,
        "end": END,
        "unknown": UNKNOWN,
        "not_words": [END, UNKNOWN, FIRST_START],
        "allow_loops": True,
        "min_words": 1,
        "max_words": 100,
        "length_power": 1,
    }


def translator(target_pieces=TARGET_PIECES):
    file = add_bilstm(RandomFile("int8"), language_of(SOURCE_PIECES))
    channels = 2 * file.header["encoder"]["hidden_width"]
    return add_lstm(file, channels, language=language_of(target_pieces))

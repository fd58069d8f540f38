"""Tiny random networks in PyTorch, and the files that the real exporter makes of them."""

import numpy as np
import torch

from tests.helpers import engine_grid, picture
from tests.tiny.decoders import VOCABULARY
from tools.capfile.cnn import float_encoder_file, int8_encoder_file
from tools.capfile.decoders import add_decoder
from tools.capfile.vit import vit_file
from tools.data.subwords import SPECIAL
from tools.networks.lstm import LstmDecoder, Widths
from tools.networks.resnet import build_encoder
from tools.networks.transformer import Transformer, Wiring
from tools.networks.translator import Translator
from tools.networks.vit import StackShape, Vit


def engine_tensor(model, image):
    return torch.from_numpy(engine_grid(model, image))


def resnet_weights(blocks=(2, 1, 1, 1), narrow=16, wide=32):
    generator, weights = torch.Generator().manual_seed(0), {}

    def add(conv, norm, outputs, inputs, size):
        gain = (2 / inputs) ** 0.5 / size
        weights[f"{conv}.weight"] = gain * torch.randn(
            outputs, inputs, size, size, generator=generator
        )
        for name, middle in {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}.items():
            weights[f"{norm}.{name}"] = middle + torch.rand(outputs, generator=generator) - 0.5

    add("conv1", "bn1", narrow, 3, 7)
    for stage, count in enumerate(blocks, start=1):
        for block in range(count):
            name, inputs = f"layer{stage}.{block}", narrow if (stage, block) == (1, 0) else wide
            add(f"{name}.conv1", f"{name}.bn1", narrow, inputs, 1)
            add(f"{name}.conv2", f"{name}.bn2", narrow, narrow, 3)
            add(f"{name}.conv3", f"{name}.bn3", wide, narrow, 1)
            if block == 0:
                add(f"{name}.downsample.0", f"{name}.downsample.1", wide, inputs, 1)
    return weights


def pixels(seeds, side=224):
    return torch.from_numpy(np.stack([picture(seed, (side, side)) for seed in seeds]))


def random_decoder(channels, attention=None):
    """With widths that fill no vector, and weights large enough for photos to differ."""
    torch.manual_seed(1)
    hidden = channels if attention and attention.rule == "dot" else 21
    decoder = LstmDecoder(len(VOCABULARY.words), channels, Widths(13, hidden, 10), attention)
    for parameter in decoder.requires_grad_(False).parameters():
        parameter *= 3
    decoder.embedding *= 2
    return decoder


def random_transformer(grid_width, wiring=None):
    torch.manual_seed(2)
    shape = StackShape(blocks=2, width=48, heads=4, hidden_width=80)
    decoder = Transformer(len(VOCABULARY.words), grid_width, shape, wiring or Wiring())
    for parameter in decoder.requires_grad_(False).parameters():
        parameter.mul_(2).add_(torch.randn_like(parameter) / 20)
    decoder.heatmap = [(0, 3), (1, 1)]
    return decoder


def random_vit(side=56, patch=8):
    torch.manual_seed(3)
    shape = StackShape(blocks=2, width=64, heads=4, hidden_width=96)
    return Vit(shape, side, patch, (120, 110, 100), (60, 50, 70)).requires_grad_(False)


def random_translator():
    torch.manual_seed(4)
    source = [*SPECIAL, *"a man ride ##s horse cafe t - ' shirt ##h ##orse s".split()]
    target = [*SPECIAL, *"ein Mann Pferd ##e über Straße größ ##er läuft Männer".split()]
    model = Translator(source, target, Widths(13, 22, 10)).requires_grad_(False)
    for parameter in model.parameters():
        parameter *= 3
    return model


class ExportedVit:
    def __init__(self, folder):
        self.encoder, self.decoder = random_vit(), random_transformer(64)
        self.float, self.int8 = folder / "float.cap", folder / "int8.cap"
        for path, calibration in ((self.float, None), (self.int8, pixels(range(32), 56))):
            add_decoder(vit_file(self.encoder, calibration), self.decoder, VOCABULARY).write(path)


class ExportedCnn:
    def __init__(self, folder):
        self.encoder = build_encoder(resnet_weights(), pixels(range(16)))
        self.decoder = random_decoder(channels=64)
        self.float, self.int8 = folder / "float.cap", folder / "int8.cap"
        files = {
            self.float: float_encoder_file(self.encoder),
            self.int8: int8_encoder_file(self.encoder, pixels(range(32))),
        }
        for path, file in files.items():
            file.header["name"] = f"tiny-{path.stem}"
            add_decoder(file, self.decoder, VOCABULARY).write(path)

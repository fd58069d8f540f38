"""Tiny random models, made by the real exporter."""

import numpy as np
import torch

from tests.helpers import picture
from tools.backbone import build_encoder
from tools.decoder import Decoder, Widths
from tools.export import add_decoder
from tools.export_encoder import float_encoder_file, int8_encoder_file
from tools.vocabulary import Vocabulary

TEXT = "a dog cat bus man red sits runs on the with and grass table café über don't t-shirt sky two"
VOCABULARY = Vocabulary.build([TEXT], styles=1, min_count=1)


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


def random_decoder(channels):
    """With widths that fill no vector, and weights large enough for photos to differ."""
    torch.manual_seed(1)
    decoder = Decoder(
        len(VOCABULARY.words), channels, Widths(embedding=13, hidden=21, attention=10)
    )
    for parameter in decoder.requires_grad_(False).parameters():
        parameter *= 3
    decoder.embedding *= 2
    return decoder


class Tiny:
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

"""Seeded random layers, written into a model file as docs/model-format.md says, with no PyTorch."""

import numpy as np

from tools.capfile.model_file import ModelFile


def round_rows(weight, span):
    """Whole weights whose lanes cannot overflow, and a scale a row."""
    weight = np.pad(weight, ((0, 0), (0, -weight.shape[1] % (4 * span))))
    lanes = weight.reshape(len(weight), -1, span, 2, 2)
    loads = np.maximum(lanes.clip(min=0).sum((2, 4)), -lanes.clip(max=0).sum((2, 4)))
    scale = loads.max((1, 2)).clip(min=1e-9) / (128 - span)  # rounding adds at most `span`
    return np.rint(weight / scale[:, None]), scale


class RandomFile(ModelFile):
    """One seed gives the same network in either precision."""

    def __init__(self, precision, seed=0):
        super().__init__()
        self.is_int8, self.rng = precision == "int8", np.random.default_rng(seed)
        self.header.update(name=f"tiny-{precision}", encoder={"precision": precision})

    def normal(self, *shape, spread=1.0):
        return (spread * self.rng.normal(size=shape)).astype(np.float32)

    def add_layer(self, name, weight, bias, span=1):
        if self.is_int8:
            rounded, scale = round_rows(weight, span)
            self.add_int8_layer(name, rounded, span, scale=scale, bias=bias)
        else:
            self.add_float_layer(name, weight, bias)

    def add_linear(self, name, inputs, outputs, gain=1.0, span=1):
        weight = self.normal(outputs, inputs, spread=gain * inputs**-0.5)
        self.add_layer(name, weight, self.normal(outputs, spread=0.1), span)

    def add_norm(self, name, width):
        self.add_float_layer(
            name, 1 + self.normal(width, spread=0.1), self.normal(width, spread=0.1)
        )

    def add_block(self, name, width, hidden_width, span=1):
        """The self-attention and the MLP that a ViT and a decoder both have."""
        self.add_norm(f"{name}.attention_norm", width)
        self.add_norm(f"{name}.mlp_norm", width)
        self.add_linear(f"{name}.qkv", width, 3 * width, 0.6, span)
        self.add_linear(f"{name}.project", width, width, 1, span)
        self.add_linear(f"{name}.widen", width, hidden_width, 1, span)
        self.add_linear(f"{name}.narrow", hidden_width, width, 1, span)

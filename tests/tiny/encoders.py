"""Each function adds an encoder to a RandomFile."""

import numpy as np

from tests.tiny.layers import round_rows

MEAN, DEVIATION = 120, 60
GRID_WIDTH = 64
# A byte stands for (byte - zero) * step.
PIXELS, UNSIGNED, SIGNED, FLOAT = (1 / DEVIATION, MEAN), (1 / 24, 0), (1 / 12, 128), (1, 0)


def add_image(file, side, mean=MEAN, deviation=DEVIATION):
    size = {"width": side, "height": side}
    file.header["image"] = {**size, "mean": [mean] * 3, "deviation": [deviation] * 3}


def add_int8_conv(file, name, weight, bias, source, output, residual):
    """`weight` is [outputs, window rows, a row's values]; the rest are steps and zeros."""
    span = 1 if source == PIXELS else 4
    padded = np.pad(weight, ((0, 0), (0, 0), (0, -weight.shape[2] % (4 * span))))
    rounded, scale = round_rows(padded.reshape(len(weight), -1) * source[0], span)
    bias = bias - rounded.sum(1) * scale * source[1]
    vectors = {"scale": scale / output[0]}
    if residual:
        bias -= residual[0] * residual[1]
        vectors["residual_scale"] = np.full(len(weight), residual[0] / output[0])
    file.add_int8_layer(name, rounded, span, bias=bias / output[0] + output[1], **vectors)


def add_cnn(file, side=224):
    """A stem, a residual block, and two stages joined at a stride of 16."""
    operations, tensors = [], [(3, PIXELS)]

    def conv(name, source, outputs, size, stride=1, coding=UNSIGNED, residual=None):
        inputs, source_coding = tensors[source]
        weight = file.normal(outputs, size, size * inputs, spread=(2 / inputs) ** 0.5 / size)
        bias = file.normal(outputs, spread=0.1)
        operation = {"op": "conv", "layer": name, "input": source, "size": size, "stride": stride}
        operation["relu"] = coding == UNSIGNED
        if residual:
            operation["residual"] = residual
        if file.is_int8:
            operation["float_output"] = coding == FLOAT
            added = tensors[residual][1] if residual else None
            add_int8_conv(file, name, weight, bias, source_coding, coding, added)
        else:
            file.add_float_layer(name, weight.reshape(outputs, -1), bias)
        operations.append(operation)
        tensors.append((outputs, coding))
        return len(operations)

    conv("stem", 0, 16, 7, stride=2)
    operations.append({"op": "max_pool", "input": 1, "size": 3, "stride": 2})
    tensors.append(tensors[1])
    narrow = conv("block.spread", conv("block.narrow", 2, 16, 1), 16, 3, stride=2)
    shortcut = conv("block.shortcut", 2, 32, 1, stride=2, coding=SIGNED)
    block = conv("block.widen", narrow, 32, 1, residual=shortcut)
    stage = conv("stage", block, 16, 3, stride=2)
    fine = conv("fine", stage, GRID_WIDTH // 2, 1, coding=FLOAT)
    coarse = conv("coarse", stage, GRID_WIDTH // 2, 3, stride=2, coding=FLOAT)
    operations.append({"op": "join", "fine": fine, "coarse": coarse})
    add_image(file, side)
    file.header["encoder"]["operations"] = operations
    return file


def add_vit(file, side=56, patch=8):
    sizes = {"blocks": 2, "width": GRID_WIDTH, "heads": 4, "hidden_width": 96, "epsilon": 1e-5}
    add_image(file, side)
    file.header["encoder"].update(kind="vit", patch=patch, **sizes)
    file.add_tensor("vit.positions.weight", file.normal(1 + (side // patch) ** 2, GRID_WIDTH))
    file.add_linear("vit.embed", 3 * patch * patch, GRID_WIDTH)
    for block in range(sizes["blocks"]):
        file.add_block(f"vit.blocks.{block}", GRID_WIDTH, sizes["hidden_width"], span=4)
    file.add_norm("vit.last_norm", GRID_WIDTH)
    return file


def add_mirror(file, side):
    """Its grid is the resized photo's own pixels."""
    add_image(file, side, mean=0, deviation=1)
    file.header["encoder"]["operations"] = [{"op": "max_pool", "input": 0, "size": 1, "stride": 1}]
    return file


def add_bilstm(file, language, embedding_width=13, hidden_width=11):
    file.header["encoder"].update(kind="bilstm", hidden_width=hidden_width)
    file.header["source_language"] = language
    embedding = file.normal(len(language["vocabulary"]), embedding_width)
    file.add_tensor("source.embedding.weight", embedding.astype(np.float16))
    for direction in ("forward", "backward"):
        file.add_linear(f"source.{direction}", embedding_width + hidden_width, 4 * hidden_width, 2)
    return file

"""Turns a pretrained bottleneck ResNet into an encoder with a 14x14 grid."""

import torch
from torch import Tensor

from tools.errors import TrainingError
from tools.networks.cnn import Cnn, Conv, Join, MaxPool

BATCH_NORM_EPSILON = 1e-5
FINE_CHANNELS = 128
COARSE_CHANNELS = 384


def resnet_weights(backbone: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """A ResNet's tensors under torchvision's names."""
    landmark = "layer1.0.conv3.weight"
    prefix = next((k.removesuffix(landmark) for k in tensors if k.endswith(landmark)), None)
    if prefix is None:
        raise TrainingError(
            f"{backbone}: holds no bottleneck ResNet with torchvision's tensor names, nor DINOv2"
        )
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def fold_batch_norm(weights: dict[str, Tensor], conv: str, norm: str) -> tuple[Tensor, Tensor]:
    gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + BATCH_NORM_EPSILON).sqrt()
    weight = weights[f"{conv}.weight"] * gain[:, None, None, None]
    bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
    return weight.contiguous(memory_format=torch.channels_last), bias


def add_block(
    encoder: Cnn, weights: dict[str, Tensor], block: str, source: int, stride: int
) -> int:
    def conv(name: str, norm: str, source: int, stride: int = 1) -> Conv:
        folded = fold_batch_norm(weights, f"{block}.{name}", f"{block}.{norm}")
        return Conv(f"{block}.{name}", source, *folded, stride)

    narrow = encoder.add(conv("conv1", "bn1", source))
    narrow = encoder.add(conv("conv2", "bn2", narrow, stride))
    widen = conv("conv3", "bn3", narrow)
    widen.residual = source
    if f"{block}.downsample.0.weight" in weights:
        shortcut = conv("downsample.0", "downsample.1", source, stride)
        shortcut.relu = False
        widen.residual = encoder.add(shortcut)
    return encoder.add(widen)


def principal_projection(name: str, source: int, cells: Tensor, channels: int) -> Conv:
    """A 1x1 convolution onto the main components of `cells`, with unit variance overall."""
    channels = min(channels, cells.shape[1])
    variances, directions = torch.linalg.eigh(torch.cov(cells.T).double())
    variances = variances.flip(0)[:channels].clamp_min(variances[-1] * 1e-6)
    # Whitening half way lifts the rarer components without drowning the first ones.
    gains = variances**-0.25 / variances.sqrt().mean().sqrt()
    weight = (directions.flip(1)[:, :channels] * gains).T.float().contiguous()
    return Conv(name, source, weight[:, :, None, None], -weight @ cells.mean(0), relu=False)


def resnet_trunk(weights: dict[str, Tensor]) -> tuple[Cnn, list[int]]:
    """With the numbers of the tensors that end its stages."""
    encoder = Cnn([])
    tensor = encoder.add(Conv("stem", 0, *fold_batch_norm(weights, "conv1", "bn1"), stride=2))
    tensor = encoder.add(MaxPool(tensor, size=3, stride=2))
    stage_ends = []
    for stage in range(1, 5):
        block = 0
        while f"layer{stage}.{block}.conv1.weight" in weights:
            stride = 2 if stage > 1 and block == 0 else 1
            tensor = add_block(encoder, weights, f"layer{stage}.{block}", tensor, stride)
            block += 1
        stage_ends.append(tensor)
    return encoder, stage_ends


@torch.no_grad()
def build_encoder(weights: dict[str, Tensor], pixels: Tensor) -> Cnn:
    """The stride-16 stage joined with the last one, each narrowed to suit the given photos."""
    encoder, stage_ends = resnet_trunk(weights)
    fine, coarse = stage_ends[-2:]
    cells: dict[int, list[Tensor]] = {fine: [], coarse: []}
    for batch in pixels.split(4):
        for number, (_, _, output) in enumerate(encoder.trace(batch), start=1):
            if number in cells:
                cells[number].append(output.permute(0, 2, 3, 1).flatten(0, 2))
    narrowed = [
        encoder.add(principal_projection(name, number, torch.cat(cells[number]), channels))
        for name, number, channels in [
            ("project.fine", fine, FINE_CHANNELS),
            ("project.coarse", coarse, COARSE_CHANNELS),
        ]
    ]
    encoder.add(Join(*narrowed))
    return encoder

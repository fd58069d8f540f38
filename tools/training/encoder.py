"""Makes a run's int8 encoder, and checks it before any grid is cached."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from caption import Captioner, CaptionError
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from tools.capfile.cnn import int8_encoder_file
from tools.capfile.vit import vit_file
from tools.data.corpus import Photo
from tools.data.grid_cache import grid_array
from tools.data.views import View, to_image
from tools.errors import TrainingError
from tools.networks.cnn import Cnn
from tools.networks.dinov2 import build_dinov2, is_dinov2, standardise
from tools.networks.resnet import build_encoder, resnet_weights
from tools.networks.vit import Vit
from tools.training.workspace import Workspace

PROJECTION_PHOTOS = 768
CALIBRATION_PHOTOS = 96
CHECKED_PHOTOS = 50
LEAST_COSINE = 0.95


def readable_pixels(photos: Sequence[Photo], count: int, side: int) -> Tensor:
    found = []
    for photo in photos:
        try:
            found.append(View(photo).pixels(side))
        except CaptionError as error:
            last_error = error
        if len(found) == count:
            break
    if not found:
        raise TrainingError(f"no photo can be read (is --images missing?); for one, {last_error}")
    return torch.from_numpy(np.stack(found))


@torch.no_grad()
def int8_cosine(encoder: Cnn | Vit, engine: Captioner, pixels: Tensor) -> float:
    """The mean cosine between the engine's grids and PyTorch's."""
    cosines = []
    for photo in pixels:
        actual = torch.tensor(grid_array(engine.encode(to_image(photo.numpy()))))
        cosines.append(torch.cosine_similarity(actual.flatten(), encoder(photo[None]).flatten(), 0))
    return torch.stack(cosines).mean().item()


def prepare_encoder(
    work: Workspace, backbone: str, training: Sequence[Photo], validation: Sequence[Photo]
) -> None:
    if work.has("encoder"):
        return
    print(f"Fitting {backbone} to these photos and to int8; this takes a few minutes.", flush=True)
    shuffled = list(training)
    random.Random(0).shuffle(shuffled)
    encoder: Cnn | Vit
    if is_dinov2(tensors := load_tensors(backbone)):
        encoder = build_dinov2(tensors)
        pixels = readable_pixels(shuffled, CALIBRATION_PHOTOS, encoder.side)
        standardise(encoder, pixels)
        file = vit_file(encoder, pixels)
    else:
        pixels = readable_pixels(shuffled, PROJECTION_PHOTOS, Cnn.side)
        encoder = build_encoder(resnet_weights(backbone, tensors), pixels)
        file = int8_encoder_file(encoder, pixels[:CALIBRATION_PHOTOS])
    file.write(work.encoder_file)
    checked = readable_pixels(validation, CHECKED_PHOTOS, encoder.side)
    cosine = int8_cosine(encoder, Captioner(work.encoder_file), checked)
    print(f"Int8 grids have a cosine of {cosine:.3f} with float ones on {len(checked)} photos.")
    if not cosine >= LEAST_COSINE:
        raise TrainingError(f"{backbone} does not survive int8 here; try another --backbone")
    work.save_encoder(encoder)


def load_tensors(backbone: str) -> dict[str, Tensor]:
    """From a hub name or a safetensors file."""
    path = backbone if Path(backbone).is_file() else hf_hub_download(backbone, "model.safetensors")
    return {name: values.float() for name, values in load_file(path).items()}

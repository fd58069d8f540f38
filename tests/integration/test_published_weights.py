"""The int8 encoders in the box, against the published float weights that they were made from."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file

from tests.helpers import DEFAULT, SAMPLES, SHIPPED
from tests.parity.exported import engine_tensor
from tools.bench.unmerged import unmerged
from tools.capfile.restore import restore
from tools.networks.dinov2 import DEVIATION, MEAN
from tools.networks.resnet import resnet_trunk

pytestmark = pytest.mark.plain_build


def download(name):
    try:
        hf_hub_download(name, "config.json")
        return Path(hf_hub_download(name, "model.safetensors")).parent
    except OSError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"{name} cannot be downloaded: {error}")


def samples(side):
    return [
        Image.open(p).convert("RGB").resize((side, side)) for p in sorted(SAMPLES.glob("*.jpg"))
    ]


@torch.no_grad()
def test_the_default_encoder_follows_dinov2(tmp_path):
    model, photos = (
        transformers.Dinov2Model.from_pretrained(download("facebook/dinov2-small")),
        samples(196),
    )
    values = (torch.tensor(np.stack(photos)) - torch.tensor(MEAN)) / torch.tensor(DEVIATION)
    expected = model(values.permute(0, 3, 1, 2)).last_hidden_state[:, 1:].flatten(0, 1)
    whole = unmerged(DEFAULT, tmp_path)
    grids = torch.stack([engine_tensor(whole, photo) for photo in photos])
    actual = grids.flatten(0, 2)[:, : expected.shape[1]]
    # The file standardises each channel, which leaves its correlation as it is.
    correlations = torch.cosine_similarity(actual - actual.mean(0), expected - expected.mean(0), 0)
    assert correlations.mean() > 0.995 and correlations.min() > 0.985


@torch.no_grad()
def test_the_cnn_follows_resnet_50():
    folder = download("timm/resnet50.a1_in1k")
    reference, _ = resnet_trunk(load_file(f"{folder}/model.safetensors"))
    # Only the projections to the grid are ours, and so come from the file.
    reference.operations += restore(SHIPPED)[0].operations[len(reference.operations) :]
    for photo in samples(224):
        expected = reference(torch.tensor(np.array(photo))[None]).flatten()
        assert torch.cosine_similarity(engine_tensor(SHIPPED, photo).flatten(), expected, 0) > 0.97

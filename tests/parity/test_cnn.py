import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional

from tests.helpers import CAT, SHIPPED, picture
from tests.parity.exported import engine_tensor, pixels, resnet_weights
from tools.bench.traces import relative_error
from tools.capfile.cnn import float_encoder_file
from tools.capfile.decoders import add_decoder
from tools.capfile.restore import restore


def plain_resnet(weights, x):
    """Straight from the paper, with nothing folded."""

    def layer(conv, norm, x, stride=1):
        weight = weights[f"{conv}.weight"]
        x = functional.conv2d(x, weight, None, stride, weight.shape[-1] // 2)
        names = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(weights[f"{norm}.{name}"] for name in names))

    x = functional.max_pool2d(layer("conv1", "bn1", x, 2).relu(), 3, 2, 1)
    for name, stride in {"1.0": 1, "1.1": 1, "2.0": 2, "3.0": 2, "4.0": 2}.items():
        b = f"layer{name}"
        y = layer(
            f"{b}.conv2", f"{b}.bn2", layer(f"{b}.conv1", f"{b}.bn1", x).relu(), stride
        ).relu()
        if name.endswith("0"):
            x = layer(f"{b}.downsample.0", f"{b}.downsample.1", x, stride)
        x = (x + layer(f"{b}.conv3", f"{b}.bn3", y)).relu()
    return x


def test_folding_batch_norm_changes_nothing(exported_cnn):
    photos = pixels([100])
    last_stage = [output for _, _, output in exported_cnn.encoder.trace(photos)][-4]
    expected = plain_resnet(resnet_weights(), exported_cnn.encoder.normalise(photos))
    assert relative_error(last_stage, expected) < 1e-5


@pytest.mark.parametrize("seed", [100, 101])
def test_grids_match_pytorch(exported_cnn, seed):
    expected, image = exported_cnn.encoder(pixels([seed]))[0], picture(seed, (224, 224))
    assert expected.shape == (14, 14, 64)
    assert relative_error(engine_tensor(exported_cnn.float, image), expected) < 1e-4
    assert (engine_tensor(exported_cnn.int8, image) - expected).norm() < 0.1 * expected.norm()


def test_arithmetic_at_the_shipped_size_follows_the_files_own_weights(tmp_path):
    encoder, decoder, vocabulary = restore(SHIPPED)
    add_decoder(float_encoder_file(encoder), decoder, vocabulary).write(tmp_path / "float.cap")
    image = Image.open(CAT)
    expected = encoder(torch.from_numpy(np.array(image.resize((224, 224))))[None])[0]
    assert relative_error(engine_tensor("./float.cap", image), expected) < 1e-3
    assert (
        torch.cosine_similarity(engine_tensor(SHIPPED, image).flatten(), expected.flatten(), 0)
        > 0.97
    )

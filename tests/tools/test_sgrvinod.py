"""The importer against a PyTorch model with the structure of that tutorial's."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from tests.helpers import Command, picture, run_tool, words_of
from tools.capfile.import_sgrvinod import convert
from tools.errors import ModelError

WORDS = ["<pad>", *"a dog cat on the red runs sits grass sky".split(), "<unk>", "<start>", "<end>"]


def photo(seed):
    colour = tuple(255 * (seed >> bit & 1) for bit in range(3))
    return Image.blend(Image.new("RGB", (300, 200), colour), picture(seed, (300, 200)), 0.3)


class Bottleneck(nn.Module):
    def __init__(self, inputs, stride):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, 6, 1, bias=False), nn.BatchNorm2d(6)
        self.conv2, self.bn2 = nn.Conv2d(6, 6, 3, stride, 1, bias=False), nn.BatchNorm2d(6)
        self.conv3, self.bn3 = nn.Conv2d(6, 24, 1, bias=False), nn.BatchNorm2d(24)
        shortcut = nn.Sequential(nn.Conv2d(inputs, 24, 1, stride, bias=False), nn.BatchNorm2d(24))
        self.downsample = shortcut if stride > 1 or inputs != 24 else None

    def forward(self, x):
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())).relu()
        return (self.bn3(self.conv3(y)) + (self.downsample(x) if self.downsample else x)).relu()


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.enc_image_size = 14
        stem = [
            nn.Conv2d(3, 8, 7, 2, 3, bias=False),
            nn.BatchNorm2d(8),
            nn.ReLU(),
            nn.MaxPool2d(3, 2, 1),
        ]
        firsts = [Bottleneck(8, 1), *(Bottleneck(24, 2) for _ in range(3))]
        self.resnet = nn.Sequential(*stem, *(nn.Sequential(b, Bottleneck(24, 1)) for b in firsts))
        self.adaptive_pool = nn.AdaptiveAvgPool2d(14)

    def forward(self, images):
        resized = np.stack([i.resize((256, 256), Image.Resampling.BILINEAR) for i in images]) / 255
        values = torch.tensor((resized - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).float()
        return self.adaptive_pool(self.resnet(values.permute(0, 3, 1, 2))).flatten(2).mT


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        sizes = {"encoder_att": (24, 11), "decoder_att": (18, 11), "full_att": (11, 1)}
        self.attention = nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})
        self.embedding, self.decode_step = nn.Embedding(len(WORDS), 9), nn.LSTMCell(9 + 24, 18)
        self.init_h, self.init_c = nn.Linear(24, 18), nn.Linear(24, 18)
        self.f_beta, self.fc = nn.Linear(18, 24), nn.Linear(18, len(WORDS))

    def step(self, cells, token, h, c):
        both = self.attention.encoder_att(cells) + self.attention.decoder_att(h)
        alpha = self.attention.full_att(both.relu())[:, 0].softmax(0)
        context = self.f_beta(h).sigmoid() * (alpha @ cells)
        h, c = self.decode_step(torch.cat([self.embedding.weight[token], context]), (h, c))
        return self.fc(h).log_softmax(0), alpha, h, c

    def search(self, cells, beam):
        """The beam narrows as captions end, and the highest plain sum wins."""
        mean, done = cells.mean(0), []
        live = [(0, [WORDS.index("<start>")], [], self.init_h(mean), self.init_c(mean))]
        while live and len(live[0][1]) <= 51:
            grown = []
            for total, tokens, maps, h, c in live:
                scores, alpha, h, c = self.step(cells, tokens[-1], h, c)
                grown += [
                    (total + s, [*tokens, t], [*maps, alpha], h, c)
                    for t, s in enumerate(scores.tolist())
                ]
            best = sorted(grown, key=lambda own: -own[0])[: beam - len(done)]
            done += [own for own in best if WORDS[own[1][-1]] == "<end>"]
            live = [own for own in best if WORDS[own[1][-1]] != "<end>"]
        _, tokens, maps, *_ = max(done, key=lambda own: own[0])
        return [WORDS[token] for token in tokens[1:-1]], maps[:-1]


@pytest.fixture(scope="module")
def network():
    """Taught a different sentence for each of six photos, so that its captions end."""
    torch.manual_seed(0)
    encoder, decoder = Encoder(), Decoder()
    for layer in encoder.modules():
        layer.momentum = 1  # one batch sets a norm's running statistics
    grids = encoder([photo(seed) for seed in range(6)]).detach()
    sentences = [[12, *torch.randint(1, 11, (3 + n % 3,)).tolist(), 13] for n in range(6)]
    optimiser = torch.optim.Adam(decoder.parameters(), 0.03)
    for _ in range(30):
        loss = 0
        for cells, tokens in zip(grids, sentences, strict=True):
            h, c = decoder.init_h(cells.mean(0)), decoder.init_c(cells.mean(0))
            for at in range(len(tokens) - 1):
                scores, _, h, c = decoder.step(cells, tokens[at], h, c)
                loss -= scores[tokens[at + 1]]
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return {
        "epoch": 3,
        "encoder": encoder.eval(),
        "decoder": decoder,
        "decoder_optimizer": optimiser,
    }


@pytest.fixture(autouse=True)
def word_map(in_empty_folder):
    Path("map.json").write_text(json.dumps({w: t for t, w in reversed(list(enumerate(WORDS)))}))


@pytest.mark.parametrize("as_zip", [False, True])
@torch.no_grad()
def test_captions_and_maps_match(network, as_zip):
    torch.save(network, "best.pth.tar", _use_new_zipfile_serialization=as_zip)
    run_tool("importers.sgrvinod", "best.pth.tar", "map.json", "-o", "theirs.cap")
    images = [photo(seed) for seed in range(10)]
    for index, image in enumerate(images):
        image.save(f"{index}.png")
    records = Command("theirs.cap").records(".", "--attention")
    assert len({record["caption"] for record in records}) > 2
    for record, cells in zip(records, network["encoder"](images), strict=True):
        words, maps = network["decoder"].search(cells, beam=3)
        assert words_of(record) == words
        for word, expected in zip(record["words"], maps, strict=True):
            assert np.allclose(word["attention"], expected.view(14, 14), rtol=0.01, atol=1e-6)


@pytest.mark.parametrize("as_zip", [False, True])
def test_nothing_in_the_pickle_is_run(network, as_zip):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    torch.save({**network, "trap": Trap()}, "best.pth", _use_new_zipfile_serialization=as_zip)
    assert convert(Path("best.pth"), Path("map.json")).header["decoder"]["hidden_width"] == 18
    assert not Path("sprung").exists()
    Path("best.pth").write_bytes(Path("best.pth").read_bytes()[:-99])
    with pytest.raises(ModelError, match="not a whole"):
        convert(Path("best.pth"), Path("map.json"))


def test_the_wrong_files_are_named(network):
    torch.save(network["decoder"].state_dict(), "weights.pth")
    with pytest.raises(ModelError, match="not of that tutorial's structure"):
        convert(Path("weights.pth"), Path("map.json"))
    torch.save(network, "best.pth")
    Path("map.json").write_text(json.dumps({w: t for t, w in enumerate([*WORDS, "more"])}))
    with pytest.raises(ModelError, match="has 15 words, but the checkpoint was made for 14"):
        convert(Path("best.pth"), Path("map.json"))

"""The recipe of siglip-transformer, in parts. Nothing here trains a real model."""

import copy
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from tests.helpers import ROOT
from tests.parity.exported_siglip import VOCABULARY
from tests.tiny.siglip import ENTRIES, WIDTH
from tools.capfile.model_file import ModelFile
from tools.data import wordnet
from tools.data.colours import palette_of
from tools.data.corpus import Box, Photo
from tools.data.entries import Entry
from tools.data.grammar import article_of, plural_of
from tools.data.vocabulary import Vocabulary
from tools.networks.memory import SLOTS
from tools.training.naming import critic
from tools.training.naming import recipe as naming_recipe
from tools.training.naming.grids import Pool, as_bytes, cells_of
from tools.training.naming.names import is_offensive
from tools.training.naming.objective import Item, NamingLoss, NamingObjective
from tools.training.naming.spelling import Slot, spell
from tools.training.trainer import Recipe

pytestmark = pytest.mark.plain_build
BEAGLE = Entry("beagle", "animal", wordnet.sense("beagle").offset, plural="beagles")
OKAPI = Entry("okapi", "animal", wordnet.sense("okapi").offset, plural="okapis", article="an")
HYDRANT = Entry("fire hydrant", "object", plural="fire hydrants")


@pytest.mark.parametrize(
    ("text", "share", "expected"),
    [
        ("a dog sits on a fire hydrant", 0.9, "a <0> sits on a <2>"),
        ("two dogs by a hydrant", 0.9, "two <1> by a <2>"),
        ("a dog by a fire hydrant", 0.01, "a dog by a <2>"),
        ("a hot dog on a dog bed", 0.9, "a hot dog on a dog bed"),
        ("a dog and a dog", 0.9, "a <0> and a dog"),
        ("a ruminant", 0.9, "an <4>"),
    ],
)
def test_a_retrieved_name_takes_the_place_of_its_noun(text, share, expected):
    known = Vocabulary.build([f"{text} an"], styles=1, min_count=1)
    vocabulary = replace(known, words=known.words + [f"<{index}>" for index in range(6)])
    slots = [Slot(entry, share) for entry in (BEAGLE, HYDRANT, OKAPI)]
    tokens = spell(vocabulary, text.split(), slots, narrowing=True).tokens
    assert " ".join(vocabulary.words[token] for token in tokens) == expected


def test_plurals_and_articles():
    plurals = {"wolf": "wolves", "daisy": "daisies", "coat of arms": "coats of arms"}
    assert {name: plural_of(name) for name in plurals} == plurals
    names = ("okapi", "hourglass", "ukulele", "unicycle", "umbrella", "yak")
    assert [article_of(name) for name in names] == ["an", "an", "a", "a", "an", "a"]


def test_colours_come_from_the_pixels():
    picture = Image.new("RGB", (100, 100), "white")
    picture.paste("blue", (20, 20, 80, 80))
    picture.save("a.png")
    palette = palette_of(Photo(Path("a.png"), ()))
    assert (palette.background, palette.colours, palette.is_gray) == ("white", ("blue",), False)


def test_the_shipped_memory_is_large_and_does_not_label_people():
    header = ModelFile.read(ROOT / "models/siglip-transformer.kit").header
    names, language = header["memory"]["names"], header["language"]
    assert language["vocabulary"].index("asian") in language["not_words"]
    assert len(set(names)) >= 8000 and {"warthog", "wedding", "bar chart"} <= set(names)
    assert is_offensive("squaw grass") and [name for name in names if is_offensive(name)] == []
    telling = "muslim|jewish|christian$|hindu|hijab|burqa|yarmulke|nun$|priest$|asian$|patient$"
    telling += r"|homo\b|neanderthal|rhodesian man"
    assert [name for name in names if re.match(telling, name)] == []


@pytest.fixture
def criterion(exported_siglip):
    network = copy.deepcopy(exported_siglip.network).requires_grad_(True)
    return NamingLoss(network, VOCABULARY, exported_siglip.memory, frozenset({"cat", "bus"}))


@pytest.fixture
def items(exported_siglip):
    pool, found = Pool(ModelFile.read(exported_siglip.model)), []
    for grid in np.random.default_rng(0).normal(size=(24, 4, 4, WIDTH)).astype(np.float32):
        record = as_bytes(grid)
        vectors = pool(cells_of(record[None]))
        retrieved = exported_siglip.memory.retrieve(vectors)[0]
        name = ENTRIES[retrieved.entries[1]].name
        photo = Photo(Path(), (f"the {name} sits", f"red {name}"), (Box("cat", 0, 0, 1, 1),))
        found.append(Item(photo, record, vectors[0], retrieved))
    return found


def test_gradients_teach_the_decoder_to_point_at_the_first_thing(criterion, items):
    objective, recipe = NamingObjective(criterion, items), Recipe(48, 0, 0, dropout=0)
    optimiser = torch.optim.Adam(criterion.network.parameters(), 3e-3)
    first_thing = len(VOCABULARY.words) - 2 * SLOTS + 2
    assert (
        criterion.sentence(items[0], items[0].photo.captions[0].split(), True).tokens[2]
        == first_thing
    )
    for step in range(40):
        count, loss, gradients = objective.gradients(recipe, objective.items, step)
        for parameter, gradient in zip(criterion.network.parameters(), gradients, strict=True):
            parameter.grad = gradient
        optimiser.step()
    assert loss / count < 0.35  # the first word is a toss-up, which alone costs 0.2


def test_the_critic_charges_for_a_thing_that_has_no_box(exported_siglip, criterion, items):
    objective = critic.SelfCritical(criterion, items, items, lambda: exported_siglip.model)
    cat, bus = objective.rewards(0, [["a", "cat"], ["a", "bus"]])
    assert cat - bus == pytest.approx(critic.INVENTION_COST)
    objective.sampler.before_step(0)
    _, _, gradients = objective.gradients(critic.RECIPE, [0, 1, 2], 0)
    assert all(gradient.isfinite().all() and gradient.any() for gradient in gradients)


def test_a_new_decoder_starts_at_the_captions_word_frequencies(criterion, items):
    new = naming_recipe.new_criterion(criterion.memory, items, styles=1)
    bias, tokens = new.network.decoder.output_bias, new.vocabulary.tokens
    assert bias[tokens["<end>"]] > bias[tokens["<unknown>"]]
    assert bias.mean().item() == pytest.approx(0, abs=1e-5)

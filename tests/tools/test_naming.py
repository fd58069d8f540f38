"""The recipe of siglip2-transformer, in parts. Nothing here trains a real model."""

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
from tools.data.corpus import Box, Photo
from tools.data.entries import Entry
from tools.data.grammar import article_of, plural_of
from tools.data.views import View
from tools.data.vocabulary import Vocabulary
from tools.networks.memory import SLOTS
from tools.training.naming import inherit, matching
from tools.training.naming.examples import Speller, Style
from tools.training.naming.export import MATCH
from tools.training.naming.grids import Encoded, Pool, as_bytes, cells_of
from tools.training.naming.names import is_offensive
from tools.training.naming.objective import NamingObjective
from tools.training.naming.pictures import LABELS, LEFT_OUT
from tools.training.naming.spelling import Slot, slots_of, spell
from tools.training.naming.views import SiglipView
from tools.training.trainer import Recipe

pytestmark = pytest.mark.plain_build
BEAGLE = Entry("beagle", "animal", wordnet.sense("beagle").offset, plural="beagles")
OKAPI = Entry("okapi", "animal", wordnet.sense("okapi").offset, plural="okapis", article="an")
HYDRANT = Entry("fire hydrant", "object", plural="fire hydrants")


@pytest.mark.parametrize(
    ("text", "share", "expected"),
    [
        ("a dog sits on a fire hydrant", 0.9, "a <0> sits on a <2>"),
        ("two dogs by a hydrant", 0.9, "two <1> by a hydrant"),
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
    tokens = spell(vocabulary, text.split(), slots).tokens
    assert " ".join(vocabulary.words[token] for token in tokens) == expected


def test_plurals_and_articles():
    plurals = {"wolf": "wolves", "daisy": "daisies", "coat of arms": "coats of arms"}
    assert {name: plural_of(name) for name in plurals} == plurals
    names = ("okapi", "hourglass", "ukulele", "unicycle", "umbrella", "yak")
    assert [article_of(name) for name in names] == ["an", "an", "a", "a", "an", "a"]


def test_wear_is_repeatable_and_touches_about_its_share_of_pictures():
    noise = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)
    worn = 0
    for index in range(40):
        Image.fromarray(noise).save(f"{index}.png")
        photo = Photo(Path(f"{index}.png"), ())
        pixels = SiglipView(photo, wear=0.5).pixels(32)
        assert np.array_equal(pixels, SiglipView(photo, wear=0.5).pixels(32))
        worn += not np.array_equal(pixels, SiglipView(photo).pixels(32))
    assert 12 <= worn <= 28


def test_the_labels_are_plain_sentences_with_one_line_for_each_picture():
    rows = [line.split("\t") for line in LABELS.read_text().splitlines()]
    assert len({key for key, _ in rows}) == len(rows)
    texts = [text for _, text in rows if text != LEFT_OUT]
    assert len(texts) >= 20000
    assert [text for text in texts if not re.fullmatch(r"[a-z0-9' -]+", text)] == []


def test_the_rule_for_captions_doubts_the_stated_share_of_peoples():
    logits = torch.randn(4000, generator=torch.Generator().manual_seed(0)) * 3 - 1
    rule = matching.caption_rule(logits)
    matches = (rule["gain"] * logits + rule["shift"]).sigmoid()
    doubted = (matches < MATCH["mismatch"]).float().mean()
    assert doubted == pytest.approx(matching.FALSE_ALARMS, abs=1e-3)
    assert matches.median() == pytest.approx(matching.USUAL_MATCH, abs=1e-3)


def test_the_rule_for_tags_finds_the_true_weights_and_keeps_its_precision():
    generator = torch.Generator().manual_seed(0)
    evidence = torch.randn(20000, 2, generator=generator)
    has_box = (evidence @ torch.tensor([1.5, 0.5]) - 1).sigmoid().bernoulli(generator=generator)
    rule = matching.tag_rule(torch.cat([evidence, has_box[:, None]], 1))
    weights = torch.tensor([rule["tag_word"], rule["tag_score"]])
    assert weights.tolist() == pytest.approx([1.5, 0.5], abs=0.1)
    is_shown = evidence @ weights + rule["tag_shift"] >= 0
    assert has_box[is_shown].mean() == pytest.approx(matching.TAG_PRECISION, abs=0.01)


@pytest.mark.parametrize("model", ["siglip-transformer", "siglip2-transformer"])
def test_the_shipped_memory_is_large_and_does_not_label_people(model):
    header = ModelFile.read(ROOT / f"models/{model}.kit").header
    names, language = header["memory"]["names"], header["language"]
    assert language["vocabulary"].index("asian") in language["not_words"]
    assert len(set(names)) >= 8000 and {"warthog", "wedding", "bar chart"} <= set(names)
    assert is_offensive("squaw grass") and [name for name in names if is_offensive(name)] == []
    telling = "muslim|jewish|christian$|hindu|hijab|burqa|yarmulke|nun$|priest$|asian$|patient$"
    telling += r"|homo\b|neanderthal|rhodesian man"
    assert [name for name in names if re.match(telling, name)] == []


@pytest.fixture
def speller():
    return Speller(VOCABULARY, frozenset({"cat", "bus"}))


@pytest.fixture
def examples(exported_siglip, speller):
    pool, memory, made = Pool(ModelFile.read(exported_siglip.model)), exported_siglip.memory, []
    for grid in np.random.default_rng(0).normal(size=(24, 4, 4, WIDTH)).astype(np.float32):
        record = as_bytes(grid)
        vectors = pool(cells_of(record[None]))
        found = memory.retrieve(vectors)
        name = ENTRIES[found.entries[0, 1]].name
        photo = Photo(Path(), (f"the {name} sits", f"red {name}"), (Box("cat", 0, 0, 1, 1),))
        encoded, (slots,) = Encoded(View(photo), record, vectors[0]), slots_of(memory, found)
        made.append(speller.example(encoded, found[0], slots, Style.LABEL, photo.captions))
    return made


def test_gradients_teach_the_decoder_to_point_at_the_first_thing(
    exported_siglip, speller, examples
):
    network = copy.deepcopy(exported_siglip.network).requires_grad_(True)
    objective = NamingObjective(network, exported_siglip.memory, speller.watched, examples)
    recipe, optimiser = Recipe(48, 0, 0, dropout=0), torch.optim.Adam(network.parameters(), 3e-3)
    assert examples[0].sentences[0].tokens[2] == len(VOCABULARY.words) - 2 * SLOTS + 2
    for step in range(40):
        _, _, gradients = objective.gradients(recipe, objective.items, step)
        for parameter, gradient in zip(network.parameters(), gradients, strict=True):
            parameter.grad = gradient
        optimiser.step()
    assert objective.mean_loss(examples) < 0.35  # the first word is a toss-up, which costs 0.2


def test_a_thing_is_absent_only_if_boxes_and_captions_both_lack_it(speller):
    cat, bus = VOCABULARY.encode(["cat", "bus"])
    boxed = Photo(Path(), (), (Box("cat", 0, 0, 1, 1),))
    absent = speller.absent_tokens(boxed, ["an animal"], [])
    assert bus in absent and cat not in absent
    assert bus not in speller.absent_tokens(boxed, ["a bus"], [])
    assert speller.absent_tokens(Photo(Path(), ()), ["an animal"], []) == set()


def test_an_inherited_decoder_is_the_old_one_if_the_encoder_is_the_same(
    exported_siglip, speller, examples, monkeypatch
):
    monkeypatch.setattr(
        inherit, "linear_map", lambda new, _: (torch.eye(WIDTH), torch.zeros(WIDTH))
    )
    file, memory = ModelFile.read(exported_siglip.model), exported_siglip.memory
    cells, vectors = (torch.ones(1, 1, WIDTH),) * 2, (torch.ones(1, WIDTH),) * 2
    networks = (
        exported_siglip.network,
        inherit.inherited(file, VOCABULARY, memory, cells, vectors),
    )
    old, new = (NamingObjective(own, memory, [], examples).mean_loss(examples) for own in networks)
    assert new == pytest.approx(old, rel=0.02)


def test_a_linear_map_between_two_encoders_is_found():
    generator = torch.Generator().manual_seed(0)
    new, turn = torch.randn(500, 8, generator=generator), torch.randn(8, 8, generator=generator)
    weight, bias = inherit.linear_map(new, new @ turn.T + 2)
    assert torch.allclose(weight * (1 + inherit.RIDGE), turn, atol=0.05)
    assert torch.allclose(bias, torch.tensor(2.0), atol=0.05)

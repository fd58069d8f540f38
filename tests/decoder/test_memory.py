"""A decoder with a memory: under every rule of the search."""

import itertools
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import CAT, Command, save_grids, words_of
from tests.tiny.siglip import ENTRIES, VOCABULARY, WIDTH
from tools.capfile.model_file import ModelFile
from tools.data.vocabulary import FUNCTION_WORDS

NAMES = {text for entry in ENTRIES for text in (entry.name, entry.plural)}


@pytest.fixture
def grids():
    return save_grids(np.random.default_rng(0).normal(size=(40, 4, 4, WIDTH)))


@pytest.fixture
def records(tiny_siglip, grids):
    return lambda *flags: Command(tiny_siglip.model).records("--features", ".", *flags)


@pytest.mark.parametrize(("beagle", "said"), [(6, "beagle"), (3, "dog")])
def test_a_breed_is_said_only_when_it_is_sure(tiny_siglip, beagle, said):
    priors = np.zeros(len(ENTRIES), np.float32)
    priors[4], priors[5] = beagle, 3
    file, nothing = ModelFile.read(tiny_siglip.model), np.zeros((len(ENTRIES), WIDTH))
    file.add_int8_layer("memory.vectors", nothing, 1, scale=np.ones(len(ENTRIES)), bias=priors)
    file.write(Path("dogs.cap"))
    record = Command("dogs.cap").record(CAT, "--explain", "beagle", "--tags", "--min-tag", 0)
    assert ("unknown" not in record["words"][0]) == (said == "beagle")
    shares = np.exp(priors[3:]) / np.exp(priors[3:]).sum()  # the dog, its two breeds, and the rest
    tags = {tag["tag"]: tag["probability"] for tag in record["tags"]}
    assert [tags["dog"], tags["beagle"]] == pytest.approx([shares[:3].sum(), shares[1]], abs=1e-3)


def test_names_are_written_whole_with_one_map_and_the_right_article(records):
    seen = set()
    for record in records("--attention", "-b", 8, "--top", 8):
        texts = [" ".join(words_of(candidate)) for candidate in record["candidates"]]
        assert not re.search(r"\ba (okapi|ice)|\ban (beagle|coat)|\ban? luggage", "|".join(texts))
        seen |= {name for name in NAMES if any(re.search(rf"\b{name}\b", t) for t in texts)}
        for word, after in itertools.pairwise(record["words"]):
            if word["word"] in ("border", "ice", "street"):
                assert f"{word['word']} {after['word']}" in NAMES
                assert after["attention"] == word["attention"] and after["probability"] == 1
    assert len(seen - set(VOCABULARY.words)) >= 8


def test_an_article_that_the_search_chose_is_mended(tiny_siglip, grids):
    file, seen = ModelFile.read(tiny_siglip.model), ""
    words = file.header["language"]["vocabulary"]
    others = [word for word in words if word.isalpha() and word not in ("a", "an")]
    for name in ("a", "an"):
        flags = ("--ban", ",".join([*others, name]), "-b", 32, "--top", 32, "--min-words", 6)
        found = Command(tiny_siglip.model).records("--features", ".", "--raw", *flags)
        seen += "|".join(own["caption"] for record in found for own in record["candidates"])
    after = set(re.findall(r"\b(an?) (okapi|ice|beagle|border|coat|sheep|luggage)(s?)\b", seen))
    assert len(after) > 3 and all(plural == "" and noun != "luggage" for _, noun, plural in after)
    assert all((article == "an") == (noun in ("okapi", "ice")) for article, noun, _ in after)


@pytest.mark.parametrize("count", [1, 2, 5, 100])
def test_limits_count_a_names_words(records, count):
    found = records("--min-words", count, "--max-words", count)
    assert {len(record["words"]) for record in found} == {count}
    assert all(len(record["caption"].split()) == count for record in found)


def test_no_word_echoes_the_one_before_last(tiny_siglip, records):
    def echoes(found):
        triples = (zip(own, own[2:], strict=False) for own in map(words_of, found))
        return {one for own in triples for one, other in own if one == other} - FUNCTION_WORDS

    file = ModelFile.read(tiny_siglip.model)
    del file.header["language"]["no_echoes"]
    file.write(Path("echoing.cap"))
    assert echoes(Command("echoing.cap").records("--features", ".", "--min-words", 12))
    assert not echoes(records("--min-words", 12)) & set(VOCABULARY.words)


def test_only_repeatable_words_come_twice(tiny_siglip, records):
    def repeats(found):
        said = (Counter(word.removesuffix("s") for word in words_of(own)) for own in found)
        twice = {word for own in said for word in own if own[word] > 1}
        return (twice - FUNCTION_WORDS) & set(VOCABULARY.words)

    def with_list(words):
        file = ModelFile.read(tiny_siglip.model)
        file.header["language"]["repeatable"] = VOCABULARY.encode(words)
        file.write(Path("once.cap"))
        return repeats(Command("once.cap").records("--features", ".", "--min-words", 12))

    free = repeats(records("--min-words", 12))
    assert free and not with_list([])
    assert with_list(sorted(free)) & free


def test_a_ban_reaches_inside_names_and_tags(records):
    def said(*flags):
        found = records("--tags", "--min-tag", 0, "--min-words", 8, *flags)
        tags = [tag["tag"] for record in found for tag in record["tags"]]
        return {word for text in tags for word in text.split()}.union(*map(words_of, found))

    banned = {"arms", "dog", "okapi"}
    assert banned <= said() and not banned & said("--ban", ",".join(banned))


def test_explaining_its_own_caption_gives_the_same_words(tiny_siglip, records):
    with_names = 0
    for record in records("--attention", "--ban", "a,an", "--min-words", 4)[:12]:
        flags = ("--features", record["file"], "--attention", "--explain", record["caption"])
        assert Command(tiny_siglip.model).record(*flags)["words"] == record["words"]
        with_names += any(name in record["caption"] for name in NAMES if " " in name)
    assert with_names > 2


def test_a_region_hides_the_other_cells_from_the_memory_too(tiny_siglip, grids):
    found = []
    for other in grids[1:3]:
        np.save("grid.npy", np.concatenate([grids[0, :2], other[2:]]))
        for flags in ((), ("--region", "0,0,1,0.5")):
            found += Command(tiny_siglip.model).records("--features", "grid.npy", "--tags", *flags)
    assert found[1] == found[3] and found[0]["tags"] != found[2]["tags"]


def test_results_do_not_depend_on_kernels_threads_or_batch(tiny_siglip, records):
    flags = ("--features", ".", "--tags", "--attention", "-j", 3)
    other = Command(tiny_siglip.model).records(*flags, env={"CAPTION_KERNELS": "portable"})
    assert records("--tags", "--attention", "-j1") == other
    assert Command(tiny_siglip.model).records(*flags[2:], "--features", "./07.npy")[0] == {
        **other[7],
        "file": "./07.npy",
    }


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("names", ["two  spaces"] * len(ENTRIES), "a name must be"),
        ("plurals", ["one"], "lacks a plural"),
        ("kinds", 4, "wrong parent"),
        ("slots", 9, "too few names"),
    ],
)
def test_a_faulty_memory_is_refused(tiny_siglip, key, value, cause):
    file = ModelFile.read(tiny_siglip.model)
    file.header["memory"][key] = value
    file.write(Path("faulty.cap"))
    assert cause in Command("faulty.cap").refusal(CAT, status=2)

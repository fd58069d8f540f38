"""The importer and the engine against `transformers`, on a small random BLIP."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

from tests.helpers import BUILD, CAT, SAMPLES, Command, picture, run_tool, words_of
from tests.parity.exported import engine_tensor
from tests.parity.published import PIECES, save_random_blip
from tests.tools.hub import hub_serving
from tools.bench.traces import engine_trace, relative_error
from tools.capfile.import_blip import convert
from tools.capfile.layers import read_tensor
from tools.capfile.model_file import ModelFile
from tools.errors import ModelError
from tools.networks.grids import unpack_grids


@pytest.fixture(scope="module")
def blip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blip")
    model = save_random_blip(folder)
    with torch.no_grad():
        convert(folder, None).write(folder / "float.cap")
    processor = transformers.BlipImageProcessorPil.from_pretrained(folder)
    return SimpleNamespace(
        folder=folder,
        model=model,
        file=folder / "float.cap",
        pixels=lambda image: processor(image, return_tensors="pt").pixel_values,
        tokenizer=transformers.BertTokenizer.from_pretrained(folder),
    )


def their_trace(blip, image, tokens):
    """Logits, and the last block's attention to the cells."""
    seen, found = blip.model.vision_model(blip.pixels(image))[0], []
    last = blip.model.text_decoder.bert.encoder.layer[-1].crossattention.self
    hook = last.register_forward_hook(lambda module, inputs, outputs: found.append(outputs[1]))
    logits = blip.model.text_decoder(torch.tensor([tokens]), encoder_hidden_states=seen).logits
    hook.remove()
    maps = found[0][0].sum(0)[:, 1:]
    return logits[0], maps / maps.sum(1, keepdim=True)


def test_grids_logits_and_maps_match(blip):
    image, tokens = picture(0, (70, 50)), [len(PIECES), 9, 17, 19, 13, 13, 11]
    grid, expected = engine_tensor(blip.file, image), blip.model.vision_model(blip.pixels(image))[0]
    cells, summary = unpack_grids(grid[None], 64)
    assert relative_error(torch.cat([summary[:, None], cells], 1), expected) < 1e-4
    actual = engine_trace(BUILD / "tests/decoder/trace", blip.file, grid, tokens)
    assert max(map(relative_error, actual, their_trace(blip, image, tokens))) < 5e-3


def test_greedy_captions_match_on_200_photos(blip):
    images = [picture(seed) for seed in range(200)]
    for index, image in enumerate(images):
        image.save(f"{index:03}.png")
    records = Command(blip.file).records(".", "-b", 1, "--max-words", 8)
    # Neither may end at once, or start inside a word.
    inner = [token for token, piece in enumerate(PIECES) if piece.startswith("##")]
    written = blip.model.generate(
        blip.pixels(images), max_new_tokens=127, begin_suppress_tokens=[3, *inner]
    )
    theirs = [
        text.split()[:8]
        for text in blip.tokenizer.batch_decode(written[:, 1:], skip_special_tokens=True)
    ]
    assert len({tuple(words) for words in theirs}) > 20
    assert any(word not in PIECES for words in theirs for word in words)
    pairs = zip(map(words_of, records), theirs, strict=True)
    different = [pair for pair in pairs if pair[0] != pair[1]]
    assert len(different) <= 4, different[:3]


def test_a_sentence_is_split_as_bert_does_and_its_pieces_are_merged(blip):
    image, text = picture(3), "A man's Café surfboards t-shirt zebra"
    image.save("photo.png")
    record = Command(blip.file).record("photo.png", "--explain", text, "--attention")
    split = [blip.tokenizer.encode(word, add_special_tokens=False) for word in text.split()]
    tokens = [token for own in split for token in own]
    logits, maps = their_trace(blip, image, [len(PIECES), *tokens[:-1]])
    chances, sizes = logits.softmax(1)[range(len(tokens)), tokens], list(map(len, split))
    assert sizes == [1, 3, 1, 3, 3, 1] and words_of(record) == text.lower().split()
    for word, own, rows in zip(
        record["words"], chances.split(sizes), maps.split(sizes), strict=True
    ):
        assert word["probability"] == pytest.approx(own.prod().item(), rel=0.03, abs=1e-18)
        assert np.allclose(word["attention"], rows.mean(0).view(6, 6), rtol=0.02, atol=1e-5)
        assert word.get("unknown", False) == (word["word"] == "zebra")


def rewired(blip, sentence):
    """A model that wants to write these pieces, by their positions alone, and else "red"."""
    file = ModelFile.read(blip.file)
    for name, entry in list(file.header["tensors"].items()):
        values = read_tensor(file, name)
        if not name.startswith("vit") and entry["type"] == "float32":
            file.add_tensor(name, torch.full_like(values, name.endswith("norm.weight")))
    file.add_tensor("embedding.weight", torch.zeros(len(PIECES) + 2, 48).half())
    file.add_tensor("positions.weight", torch.eye(128, 48))
    file.add_tensor("transform.weight", torch.eye(48))
    output = torch.zeros(len(PIECES) + 2, 48)
    for position, piece in enumerate([*sentence.split(), "[SEP]", "[SEP]"]):
        output[[PIECES.index(piece), PIECES.index("red")], position] = torch.tensor([2.0, 1])
    file.add_tensor("output.weight", output)
    file.write(Path("rewired.cap"))
    return Command("rewired.cap")


@pytest.mark.parametrize(
    ("pieces", "flags", "caption"),
    [
        ("a man ' s t - shirt", [], "A man's t-shirt."),
        ("the dog ##s ' table", [], "The dogs' table."),
        ("a dog , two cat ##s ,", [], "A dog, two cats."),
        ("a - a - a - a - a - a", [], "A-a-a-a-a red a."),
        ("##s dog", [], "Red dog."),
        ("a surf ##board ##er on", ["--max-words", 2], "A surfboarder."),
        ("a surf ##board", ["--min-words", 3, "--max-words", 3], "A surfboard red."),
        ("a surf ##board", ["--ban", "surfboard"], "A surf red."),
        ("a do ##g", ["--ban", "dog"], "A do red."),
        ("a t - shirt", ["--ban", "shirt"], "A t-shirt."),
        ("a dog ##s run", ["--prompt", "a dog"], "A dog red run."),
    ],
)
def test_pieces_become_words_under_every_option(blip, pieces, flags, caption):
    record = rewired(blip, pieces).record(CAT, "-b", 1, *flags)
    assert record["caption"] == caption
    assert words_of(record) == caption.lower().replace(",", "").rstrip(".").split()


def test_limits_count_words_and_pieces(blip):
    cli = Command(blip.file)
    assert len(cli.record(CAT, "--min-words", 100)["words"]) == 100
    assert "127 word pieces" in cli.refusal(CAT, "--prompt", "surfboards " * 43, status=2)


@pytest.mark.plain_build
def test_one_command_puts_it_in_the_cache(blip):
    shutil.copytree(blip.folder, "my-blip")
    Path("my-blip/model.safetensors").unlink()
    torch.save(blip.model.state_dict(), "my-blip/pytorch_model.bin")
    env = {"XDG_CACHE_HOME": str(Path("cache").absolute())}
    assert "caption -m my-blip " in run_tool("importers.blip", "my-blip", env=env).stdout
    flags = ("--explain", "a red dog on the table", "--heatmaps", "maps", "--html", "page")
    small, exact = (
        Command("my-blip").record(CAT, *flags, env=env),
        Command(blip.file).record(CAT, *flags),
    )
    assert small["model"] == "my-blip" and Path("maps/cat.jpg/03-dog.png").exists()
    assert small["confidence"] == pytest.approx(exact["confidence"], rel=0.2)

    boxes = [[label, 0, 0, 0.5, 0.5] for label in PIECES]
    photos = [{"file": str(path), "caption": "x", "boxes": boxes} for path in SAMPLES.glob("*.jpg")]
    Path("boxes.json").write_text(json.dumps(photos))
    stored = Path("cache/caption/models/my-blip.cap")
    done = run_tool("heatmap_heads", stored, "boxes.json")
    assert done.stdout.startswith(str(ModelFile.read(stored).header["decoder"]["heatmap"]))


@pytest.mark.plain_build
def test_a_download_takes_only_the_weights_that_it_needs(blip):
    served, flags = Path("served"), ("someone/blip", "--float", "-o", "float.cap")
    shutil.copytree(blip.folder, served)
    torch.save(blip.model.state_dict(), served / "pytorch_model.bin")
    with hub_serving(served) as (env, downloaded):
        run_tool("importers.blip", *flags, env=env)
    assert "model.safetensors" in downloaded and "pytorch_model.bin" not in downloaded
    assert Command("float.cap").record(CAT)["words"] == Command(blip.file).record(CAT)["words"]

    (served / "config.json").write_text('{"architectures": ["GitForCausalLM"]}')
    with hub_serving(served) as (env, downloaded):
        done = run_tool("importers.blip", "someone/git", env=env, status=1)
    assert "not a BLIP captioner" in done.stderr and "model.safetensors" not in downloaded


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", b'{"architectures": ["GitForCausalLM"]}', "not a BLIP captioner"),
        ("config.json", b"{", "damaged"),
        ("config.json", b"[]", "an unnamed model"),
        ("model.safetensors", b"short", "damaged"),
        ("preprocessor_config.json", b"{}", "lacks 'image_mean'"),
    ],
)
def test_a_wrong_folder_is_named(blip, name, content, cause):
    shutil.copytree(blip.folder, "copy")
    Path("copy", name).write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        convert(Path("copy"), None)

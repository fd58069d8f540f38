import json
import random
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.helpers import CAT, PROGRAM, ROOT, Command, run
from tools.capfile.model_file import ModelFile


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: b"", "empty"),
        (lambda whole: whole[:5], "truncated"),
        (lambda whole: whole[:-1], "truncated"),
        (lambda whole: whole + b"x", "corrupt"),
        (lambda whole: flipped(whole, 100), "corrupt"),
        (lambda whole: flipped(whole, len(whole) - 9), "corrupt"),
        (lambda whole: whole[:8] + struct.pack("<I", 3) + whole[12:], "version 3 is newer"),
        (lambda whole: CAT.read_bytes(), "not a caption model"),
    ],
)
def test_a_damaged_model_is_named(tiny, damage, cause):
    Path("bad.cap").write_bytes(damage(tiny.int8.read_bytes()))
    line = Command("bad.cap").refusal(CAT, status=2)
    assert line.startswith("caption: bad.cap: ") and cause in line


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda h: h["tensors"]["lstm.weight"].update(offset=1 << 40), "runs past the end"),
        (lambda h: h["tensors"]["lstm.weight"].update(offset=8), "misaligned"),
        (lambda h: h["tensors"].pop("stem.scale"), "stem.scale is missing"),
        (lambda h: h["encoder"]["operations"][2].update(input=9), "input must be"),
        (lambda h: h["encoder"]["operations"][5].update(residual=1), "does not match"),
        (lambda h: h["decoder"].update(kind="diffusion"), "unknown to this version"),
        (lambda h: h["language"].update(dangling=[999]), "dangling must be"),
        (lambda h: h.pop("decoder"), "no decoder"),
    ],
)
def test_a_wrong_header_is_named(tiny, edit, cause):
    file = ModelFile.read(tiny.int8)
    edit(file.header)
    file.write(Path("bad.cap"))
    assert cause in Command("bad.cap").refusal(CAT, status=2)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda h: h["encoder"].update(heads=5), "heads must divide"),
        (lambda h: h["encoder"].update(patch=60), "patches"),
        (lambda h: h["encoder"].update(blocks=3), "vit.blocks.2.attention_norm.weight is missing"),
        (lambda h: h["image"].update(width=64), "vit.positions must be 57 rows"),
        (lambda h: h["decoder"].update(width=40), "multiples of 16"),
        (lambda h: h["decoder"].update(heatmap=[]), "at least one head"),
        (lambda h: h["decoder"].update(heatmap=[{"block": 2, "head": 0}]), "block must be"),
    ],
)
def test_a_wrong_transformer_is_named(tiny_vit, edit, cause):
    file = ModelFile.read(tiny_vit.int8)
    edit(file.header)
    file.write(Path("bad.cap"))
    assert cause in Command("bad.cap").refusal(CAT, status=2)


@pytest.mark.parametrize("seed", range(6))
def test_garbage_weights_never_crash(tiny, seed):
    file, rng = ModelFile.read([tiny.int8, tiny.float][seed % 2]), random.Random(seed)
    start = file.header["tensors"][["stem.bias", "lstm.bias", "output.bias"][seed // 2]]["offset"]
    file.data[start : start + 64] = rng.randbytes(56) + struct.pack(
        "<2f", float("nan"), float("inf")
    )
    file.write(Path("garbage.cap"))
    done = subprocess.run([PROGRAM, "-m", "garbage.cap", CAT, "--json"], capture_output=True)
    assert done.returncode in (0, 1) and done.stdout.endswith(b"]\n")
    assert b"Sanitizer" not in done.stderr and b"runtime error" not in done.stderr


@pytest.mark.parametrize(("layer", "places"), [("lstm", [0, 1]), ("block.narrow", [0, 64])])
@pytest.mark.parametrize("sign", [1, -1])
def test_weights_over_the_overflow_budget_are_refused(tiny, layer, places, sign):
    file = ModelFile.read(tiny.int8)
    start = file.header["tensors"][f"{layer}.weight"]["offset"]
    file.data[start : start + 256] = bytes(256)
    for weight, status in ((64, 0), (65, 2)):
        for place in places:
            file.data[start + place] = sign * weight % 256
        file.write(Path("edge.cap"))
        done = Command("edge.cap")(CAT, status=status)
    assert f"{layer}.weight is over the int8 overflow budget" in done.stderr


def test_models_are_found_by_name_from_any_folder(tiny):
    assert run(PROGRAM, CAT).stdout == Command("dinov2-transformer")(CAT).stdout
    found = Command("int8").record(CAT, env={"CAPTION_MODELS": str(tiny.int8.parent)})
    assert found["model"] == "tiny-int8"
    assert "nothing: no such file" in Command("nothing").refusal(CAT, status=2)


def test_the_list_shows_what_each_name_leads_to(tiny):
    env = {"CAPTION_MODELS": str(Path("own").absolute()), "HOME": str(Path.cwd())}
    env["LOCALAPPDATA"] = str(Path(".cache").absolute())
    files = {
        "own/resnet50-lstm.cap": tiny.int8.read_bytes(),
        "own/broken.cap": b"text",
        ".cache/caption/models/mine.cap": tiny.int8.read_bytes(),
        ".cache/caption/models/notes.txt": b"",
    }
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    listed = json.loads(run(PROGRAM, "--list-models", "--json", env=env).stdout)
    assert [(entry["name"], entry["kind"], entry["default"]) for entry in listed] == [
        ("broken", "unusable", False),
        ("resnet50-lstm", "captioner", False),
        ("dinov2-transformer", "captioner", True),
        ("en-de", "translator", False),
        ("mine", "captioner", False),
        ("siglip-transformer", "pullable", False),
        ("siglip2-transformer", "pullable", False),
        ("smolvlm-256m", "pullable", False),
        ("smolvlm-500m", "pullable", False),
    ]
    assert listed[1]["bytes"] == tiny.int8.stat().st_size
    assert Command("mine").record(CAT, env=env)["model"] == "tiny-int8"
    done = run(PROGRAM, "--list-models", env=env)
    assert "dinov2-transformer\tdefault\t" in done.stdout and "not a caption model" in done.stderr


def test_the_documented_exporter_writes_a_working_model():
    run(sys.executable, ROOT / "docs/examples/exporter.py", "colours.cap")
    for colour in ("red", "green", "blue"):
        photo = Image.new("RGB", (40, 40), "gray")
        photo.paste(colour, (20, 0, 40, 20))
        photo.save("photo.png")
        record = Command("colours.cap").record("photo.png")
        assert record["caption"] == f"{colour.title()}."
        assert record["words"][0]["focus"][0] > 0.5 > record["words"][0]["focus"][1]

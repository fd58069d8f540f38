"""On Windows, a program that has a file open may forbid others to replace it."""

import _winapi
import json
import msvcrt
import os
from pathlib import Path

import pytest

from tests.helpers import CAT, PROGRAM, add_photos, run
from tests.serve.serving import Server

SHARE_EVERYTHING = 7


@pytest.fixture(autouse=True)
def photos(in_empty_folder):
    add_photos("p", "a.jpg", "b.jpg")


def open_politely(path):
    """As editors and indexers do. Python's own open forbids replacing, as Excel does."""
    access, how = _winapi.GENERIC_READ, _winapi.OPEN_EXISTING
    handle = _winapi.CreateFile(path, access, SHARE_EVERYTHING, 0, how, 0, 0)
    return open(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb")


def test_an_output_that_is_open_is_replaced_if_its_reader_allows(cli):
    Path("out.json").write_text("earlier")
    with open_politely("out.json") as reader:
        cli("p", "-o", "out.json")
        assert reader.read() == b"earlier"
        assert json.loads(Path("out.json").read_text()) == cli.records("p")
    assert sorted(os.listdir()) == [".out.json.resume", "out.json", "p"]


def test_an_output_that_is_held_costs_no_work(cli):
    Path("out.csv").write_text("earlier")
    with open("out.csv"):
        assert "another program" in cli("p", "-o", "out.csv", status=1).stderr
    assert Path("out.csv").read_text() == "earlier" and not list(Path().glob(".caption-*"))
    assert "2 already done" in cli("p", "-o", "out.csv", "--resume").stderr
    assert Path("out.csv").read_bytes() == cli("p", "--format", "csv").stdout.encode()


def test_a_sidecar_that_is_held_fails_alone(cli):
    Path("p/a.txt").write_text("mine")
    with open("p/a.txt"):
        assert "another program" in cli("p", "--sidecars", "--overwrite", status=1).stderr
    assert Path("p/a.txt").read_text() == "mine"
    assert sorted(os.listdir("p")) == ["a.jpg", "a.txt", "b.jpg", "b.txt"]


def test_a_model_can_be_pulled_anew_while_a_server_has_the_old_one(tiny, tiny_siglip):
    env = {"CAPTION_MODELS": str(tiny_siglip.kits), "LOCALAPPDATA": os.getcwd()}
    model = Path("caption/models/tiny.cap")
    model.parent.mkdir(parents=True)
    model.write_bytes(tiny.int8.read_bytes())
    with Server("-m", model) as server:
        before = server.json("/caption", CAT.read_bytes())
        run(PROGRAM, "--pull", "tiny", "--from", tiny_siglip.published, env=env)
        assert model.read_bytes() == tiny_siglip.model.read_bytes()
        assert server.json("/caption", CAT.read_bytes()) == before

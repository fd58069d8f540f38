from pathlib import Path

import pytest

from tests.helpers import add_photos, read_lines


@pytest.mark.plain_build
def test_hugging_face_metadata_loads_in_datasets(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from datasets import load_dataset

    add_photos("set", "a.png", "sub/é b.png")
    Path("set/broken.png").touch()
    cli(tmp_path / "set", "-o", "set/metadata.jsonl", "--prefix", "ohwx", "--raw", status=1)
    texts = [
        "ohwx, " + record["caption"] for record in cli.records("set/a.png", "set/sub", "--raw")
    ]
    assert [row["file_name"] for row in read_lines("set/metadata.jsonl")] == [
        "a.png",
        "sub/é b.png",
    ]
    rows = load_dataset("imagefolder", data_dir="set", cache_dir="cache", split="train")
    assert [(row["image"].size, row["text"]) for row in rows] == [((48, 36), t) for t in texts]


@pytest.mark.parametrize(
    "name", ["train/a.png", "my_val2/a.png", "train-station.png", "trains.png", "contest/a.png"]
)
def test_a_name_that_costs_the_captions_in_datasets_is_warned_of(cli, monkeypatch, name):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from datasets import load_dataset

    add_photos("set", name, "b.png")
    warned = "data_files=" in cli("set", "-o", "set/metadata.jsonl").stderr
    splits = load_dataset("imagefolder", data_dir="set", cache_dir="cache")
    assert warned == all("text" not in rows.features for rows in splits.values())
    rows = load_dataset("imagefolder", data_files="set/**", cache_dir="cache", split="train")
    assert len(rows["text"]) == 2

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

import csv
import json
from pathlib import Path

from pycocotools.coco import COCO

from tests.helpers import CAT, add_photos, read_lines
from tests.systems import WINDOWS, needs_links


def test_json_and_json_lines_hold_the_same_records(cli):
    add_photos("p", "a.jpg", "b.jpg")
    Path("p/c.jpg").touch()
    for output in ("new/out.json", "out.jsonl"):
        assert cli("p", "-o", output, status=1).stdout == ""
    records = json.loads(Path("new/out.json").read_text())
    assert records == read_lines("out.jsonl") == cli.records("p", status=1)
    assert records[2] == {"file": "p/c.jpg", "error": "the file is empty"}


def test_csv_keeps_names_as_text(cli):
    names = ["a,b.jpg" if WINDOWS else 'a,"b"\nc.jpg', "=1+1.jpg", "broken.jpg"]
    add_photos(".", *names[:2])
    cli(*names, "-o", "out.csv", status=1)
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    record = cli.record(names[0])
    assert [row["file"] for row in rows] == [names[0], "./=1+1.jpg", "broken.jpg"]
    assert (rows[0]["caption"], float(rows[0]["confidence"])) == (
        record["caption"],
        record["confidence"],
    )
    assert rows[2]["caption"] == "" and "No such file" in rows[2]["error"]


def test_coco_results_load_in_pycocotools(cli):
    add_photos("p", "COCO_val2014_000000000042.jpg", "000000000139.jpg", "000.jpg")
    Path("p/7.jpg").touch()
    cli("p", "--format", "coco", "-o", "results.json", status=1)
    images = [{"id": number} for number in (0, 42, 139)]
    Path("truth.json").write_text(json.dumps({"info": {}, "images": images, "annotations": []}))
    assert sorted(COCO("truth.json").loadRes("results.json").imgToAnns) == [0, 42, 139]


def test_coco_ids_fall_back_to_paths(cli):
    add_photos(".", "a/1.jpg", "b/01.jpg", "dog.jpg")
    rows = json.loads(cli("a", "b", "dog.jpg", "--format", "coco").stdout)
    assert [row["image_id"] for row in rows] == ["a/1.jpg", "b/01.jpg", "dog.jpg"]


@needs_links
def test_an_output_is_written_through_a_link_and_keeps_its_mode(cli):
    Path("real.json").touch(0o600)
    Path("link.json").symlink_to("real.json")
    cli(CAT, "-o", "link.json")
    assert Path("link.json").is_symlink()
    assert WINDOWS or Path("real.json").stat().st_mode & 0o777 == 0o600
    assert json.loads(Path("real.json").read_text()) == cli.records(CAT)

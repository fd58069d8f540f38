import json
import random
from pathlib import Path

import pytest

from tests.helpers import run
from tests.score.scoring import SCORE, score, write_lines
from tools.bench.grounding import pointing
from tools.data.corpus import read_photos

TEXTS = {7: ["A dog runs on grass.", "A brown dog."], 42: ["A red bus on a road.", "A bus."]}
NAMES = {number: f"COCO_val2014_{number:012}.jpg" for number in TEXTS}
REFERENCES = {
    "coco": [
        {
            "images": [{"id": number, "file_name": name} for number, name in NAMES.items()],
            "annotations": [{"image_id": n, "caption": text} for n in TEXTS for text in TEXTS[n]],
        }
    ],
    "karpathy": [
        {
            "images": [
                {
                    "filepath": "val",
                    "filename": NAMES[n],
                    "imgid": 0,
                    "cocoid": n,
                    "sentences": [{"raw": t} for t in TEXTS[n]],
                }
                for n in TEXTS
            ]
        }
    ],
    "lines": [
        {"file_name": f"val/{number:012}.jpg", "captions": TEXTS[number]} for number in TEXTS
    ],
    "repeated": [{"file": f"val\\{NAMES[n]}", "text": TEXTS[n][i]} for i in (0, 1) for n in TEXTS],
}
RESULTS = {
    "array": [[{"file": f"/data/val/{NAMES[n]}", "caption": TEXTS[n][0]} for n in TEXTS]],
    "grids": [{"file": f"out/{NAMES[n]}.npy", "caption": TEXTS[n][0]} for n in TEXTS],
    "coco": [[{"image_id": number, "caption": TEXTS[number][0]} for number in TEXTS]],
}


@pytest.mark.parametrize("results", RESULTS)
@pytest.mark.parametrize("references", REFERENCES)
def test_every_format_matches_every_other(results, references):
    found = score(RESULTS[results], REFERENCES[references])
    assert found == score(RESULTS["coco"], REFERENCES["coco"])
    assert (found["matched"], found["Bleu_4"], found["ROUGE_L"]) == (2, 1, 1)


def test_what_cannot_be_matched_is_counted():
    references = [{"file": name, "caption": "A dog."} for name in ("a/1.jpg", "b/1.jpg", "c/2.jpg")]
    results = [
        {"file": name, "caption": "A dog."} for name in ("x/b/1.jpg", "1.jpg", "3.jpg", "b/1.jpg")
    ]
    found = score([*results, {"file": "c/2.jpg", "error": "broken"}, 5], references)
    assert list(found.values())[6:] == [1, 2, 2, 1, 2]
    done = run(SCORE, "results.json", "references.json")
    assert "2 results with no reference" in done.stderr and "\nCIDEr  " in done.stdout


def test_pointing_agrees_with_the_python_tool():
    rng, labels = random.Random(0), ["person", "hot dog", "dining table", "bus"]
    words = "man women dogs hotdog table desk buses a bush".split()
    references, results = [], []
    for index in range(50):
        boxes = [
            [label, rng.random() / 2, rng.random() / 1.5, 0.8, 0.9]
            for label in rng.choices(labels, k=3)
        ]
        references.append({"file": f"{index}.jpg", "caption": "x", "boxes": boxes})
        own = [
            {"word": word, "focus": [rng.random(), rng.random()]} for word in rng.sample(words, 4)
        ]
        results.append({"file": f"{index}.jpg", "caption": "x", "words": own})
    found, expected = (
        score(results, references),
        pointing(results, read_photos(Path("references.json"))),
    )
    for name in ("named_words", "focus_in_box", "centre_in_box"):
        assert found[name] == pytest.approx(expected[name], abs=1e-6)


def test_a_file_from_windows_scores_the_same():
    expected = score(RESULTS["grids"], REFERENCES["lines"])
    Path("references.json").write_text(
        Path("references.json").read_text() + "\n", "utf-8-sig", newline="\r\n"
    )
    done = run(SCORE, "--json", "-", "references.json", input=Path("results.json").read_bytes())
    assert json.loads(done.stdout) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no photo with a caption"),
        (b'{"images": [1, null], "annotations": [[]]}', "no photo with a caption"),
        (b'{}\n{"file": ', "not JSON at line 2"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b'{"file": "a", "caption": "caf\xe9"}', "not UTF-8"),
        (b'{"file": "other.jpg", "caption": "A dog."}', "0 photos matched"),
        (b'{"id": 7, "caption": "%s"}' % (b"a " * 1001), "limit of 1000 words"),
    ],
)
def test_bad_references_are_named(content, cause):
    write_lines("results.json", RESULTS["coco"])
    Path("bad.json").write_bytes(content)
    done = run(SCORE, "results.json", "bad.json", status=1)
    assert done.stdout == "" and done.stderr.startswith("caption-score: ") and cause in done.stderr

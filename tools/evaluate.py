"""Scores `caption` on a list of photos: COCO's metrics, pointing, inventions, confidence."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from tools.corpus import Photo, Record, read_photos
from tools.nouns import mentioned_labels, named_boxes


def run_engine(program: Path, paths: Sequence[Path], flags: Sequence[str]) -> list[Record]:
    command = [str(program), "--files-from", "-", "-0", "--json", "-q", *flags]
    listing = b"\0".join(map(os.fsencode, paths))
    records: list[Record] = json.loads(subprocess.check_output(command, input=listing))
    return records


def tokenise(texts: Sequence[Sequence[str]]) -> Any:
    """Each photo's texts, by its index. The tokeniser needs Java."""
    listed = {index: [{"caption": text} for text in own] for index, own in enumerate(texts)}
    return PTBTokenizer().tokenize(listed)


def coco_scores(captions: Sequence[str], photos: Sequence[Photo]) -> tuple[dict[str, float], Any]:
    """By pycocoevalcap. Also gives each photo's CIDEr."""
    wanted, given = tokenise([p.captions for p in photos]), tokenise([[text] for text in captions])
    with redirect_stdout(sys.stderr):
        scores = {f"Bleu_{n}": s for n, s in enumerate(Bleu().compute_score(wanted, given)[0], 1)}
    cider, each = Cider().compute_score(wanted, given)
    return {**scores, "ROUGE_L": Rouge().compute_score(wanted, given)[0], "CIDEr": cider}, each


def pointing(records: Sequence[Record], photos: Sequence[Photo]) -> dict[str, float]:
    """Among words that name something with a box, how often a point falls in one of its boxes."""
    trials = []
    for record, photo in zip(records, photos, strict=True):
        words = record["words"]
        for position, boxes in named_boxes([word["word"] for word in words], photo.boxes).items():
            points = (words[position]["focus"], (0.5, 0.5))
            trials.append([any(box.holds(*point) for box in boxes) for point in points])
    if not trials:
        return {}
    focus, centre = np.array(trials).T
    return {
        "named_words": len(trials),
        "focus_in_box": focus.mean(),
        "centre_in_box": centre.mean(),
        "off_centre_words": int((~centre).sum()),
        "focus_in_off_centre_box": focus[~centre].sum() / max(1, (~centre).sum()),
    }


def invention(records: Sequence[Record], photos: Sequence[Photo]) -> dict[str, float]:
    """Among photos with boxes, how many captions name a labelled thing that has none there."""
    labels, invents = {box.label for photo in photos for box in photo.boxes}, []
    for record, photo in zip(records, photos, strict=True):
        if present := {box.label for box in photo.boxes}:
            words = [word["word"] for word in record["words"]]
            mentions = (mentioned_labels(words, at, labels) for at in range(len(words)))
            invents.append(any(named and not named & present for named in mentions))
    return {"names_absent_object": float(np.mean(invents))} if invents else {}


def evaluate(records: Sequence[Record], photos: Sequence[Photo]) -> dict[str, Any]:
    scores, each = coco_scores([record["caption"] for record in records], photos)
    confidences = np.array([record["confidence"] for record in records])
    quartiles = [
        {"confidence_from": confidences[part].min(), "CIDEr": each[part].mean()}
        for part in np.array_split(confidences.argsort(), min(4, len(records)))
    ]
    error = each.std() / np.sqrt(len(each))
    boxed = {**pointing(records, photos), **invention(records, photos)}
    doubted = np.mean(["doubt" in record for record in records])
    return {**scores, "CIDEr_error": error, **boxed, "doubted": doubted, "quartiles": quartiles}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags go to the program.", allow_abbrev=False
    )
    parser.add_argument("photos", type=Path, help="a list in any format that training reads")
    parser.add_argument("--program", type=Path, default=Path("build/caption"))
    arguments, flags = parser.parse_known_args()
    photos = read_photos(arguments.photos)
    records = run_engine(arguments.program, [photo.path for photo in photos], flags)
    print(json.dumps(evaluate(records, photos), indent=1))


if __name__ == "__main__":
    main()

"""BLEU, ROUGE-L and CIDEr by pycocoevalcap, and the report that is built on them."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from tools.bench.grounding import invention, pointing, tag_precision
from tools.data.corpus import Photo, Record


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


def evaluate(records: Sequence[Record], photos: Sequence[Photo]) -> dict[str, Any]:
    scores, each = coco_scores([record["caption"] for record in records], photos)
    confidences = np.array([record["confidence"] for record in records])
    quartiles = [
        {"confidence_from": confidences[part].min(), "CIDEr": each[part].mean()}
        for part in np.array_split(confidences.argsort(), min(4, len(records)))
    ]
    error = each.std() / np.sqrt(len(each))
    boxed = pointing(records, photos) | invention(records, photos) | tag_precision(records, photos)
    doubted = np.mean(["doubt" in record for record in records])
    return {**scores, "CIDEr_error": error, **boxed, "doubted": doubted, "quartiles": quartiles}

"""Chooses a header's `query`, which turns cosines into a search's scores, on photos with boxes."""

import argparse
import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from caption import Captioner
from numpy.typing import NDArray
from safetensors import safe_open

from tools.data.corpus import Photo, read_photos

LARGE = 0.05  # of a photo's area; a smaller thing counts neither as shown nor as absent
EVERYWHERE = "person"  # which nobody searches for, and which makes no two photos alike
NEWTON_STEPS = 25
Floats = NDArray[np.float64]
Truths = NDArray[np.bool_]


def labels_of(photos: Sequence[Photo]) -> list[str]:
    return sorted({box.label for photo in photos for box in photo.boxes} - {EVERYWHERE})


def areas_of(photos: Sequence[Photo]) -> Floats:
    """[labels, photos]"""
    areas = {label: np.zeros(len(photos)) for label in labels_of(photos)}
    for column, photo in enumerate(photos):
        for box in photo.boxes:
            if box.label in areas:
                areas[box.label][column] += (box.right - box.left) * (box.bottom - box.top)
    return np.array(list(areas.values()))


def logistic(values: Floats, truths: Truths) -> tuple[float, float]:
    """The slope and intercept of the log-odds."""
    inputs, weights = np.stack([values, np.ones_like(values)], 1), np.zeros(2)
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * chance * (1 - chance)) @ inputs
        weights += np.linalg.solve(curvature, inputs.T @ (truths - chance))
    return float(weights[0]), float(weights[1])


def best_threshold(values: Floats, truths: Truths) -> float:
    """By the F1 measure."""
    order = np.argsort(-values)
    f1 = 2 * truths[order].cumsum() / (np.arange(1, len(order) + 1) + truths.sum())
    return float(values[order[f1.argmax()]])


def fit(logits: Floats, pictures: Floats, areas: Floats) -> dict[str, float]:
    """A label is a query, and two photos are alike if a large thing of one is in the other."""
    is_large, is_there = areas >= LARGE, areas > 0
    is_clear = is_large | ~is_there
    gain, _ = logistic(logits[is_clear], is_large[is_clear])
    shift = -gain * best_threshold(logits[is_clear], is_large[is_clear])

    has_subject = is_large.any(0)
    pairs = np.triu(np.outer(has_subject, has_subject), 1)
    shares = is_large.T @ is_there
    slope, intercept = logistic((pictures @ pictures.T)[pairs], (shares | shares.T)[pairs])
    return {"gain": round(gain, 2), "shift": round(shift, 2), "alike": round(-intercept / slope, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.fit_query", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("photos", type=Path, help="a list of training photos with boxes")
    parser.add_argument("published", type=Path, help="the model.safetensors that it was made of")
    arguments = parser.parse_args()
    photos, captioner = read_photos(arguments.photos), Captioner(arguments.model)
    pictures = np.array([captioner.embed_image(photo.path) for photo in photos])
    texts = np.array([captioner.embed_text(label) for label in labels_of(photos)])
    with safe_open(arguments.published, "numpy") as file:
        scale, bias = (file.get_tensor(f"logit_{name}").item() for name in ("scale", "bias"))
    print(json.dumps(fit(math.exp(scale) * texts @ pictures.T + bias, pictures, areas_of(photos))))


if __name__ == "__main__":
    main()

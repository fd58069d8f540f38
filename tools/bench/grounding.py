"""Checks captions against photos' boxes: where words point, and what they invent."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from tools.data.corpus import Box, Photo, Record
from tools.data.nouns import mentioned_labels, named_boxes


def pointing(records: Sequence[Record], photos: Sequence[Photo]) -> dict[str, float]:
    """Among words that name something with a box, how often a point falls in one of its boxes."""
    trials = []
    for record, photo in zip(records, photos, strict=True):
        words = record["words"]
        for position, boxes in named_boxes([word["word"] for word in words], photo.boxes).items():
            trials.append((words[position]["focus"], boxes))
    return point_shares(trials)


def point_shares(trials: Sequence[tuple[Sequence[float], Sequence[Box]]]) -> dict[str, float]:
    """A trial is a word's focus, and the boxes of what it names."""
    if not trials:
        return {}
    focus, centre = np.array(
        [
            [any(box.holds(*point) for box in boxes) for point in (own, (0.5, 0.5))]
            for own, boxes in trials
        ]
    ).T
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


def tag_precision(records: Sequence[Record], photos: Sequence[Photo]) -> dict[str, float]:
    """Among tags that name a labelled thing, how many have a box in their photo."""
    labels, has_box = {box.label for photo in photos for box in photo.boxes}, []
    for record, photo in zip(records, photos, strict=True):
        present = {box.label for box in photo.boxes}
        for words in (tag["tag"].split() for tag in record.get("tags", []) if present):
            if named := mentioned_labels(words, len(words) - 1, labels):
                has_box.append(bool(named & present))
    return {"judged_tags": len(has_box), "tags_with_box": fmean(has_box)} if has_box else {}

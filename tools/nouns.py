"""Which words of a caption name which of a photo's boxes."""

from collections.abc import Iterable, Sequence
from functools import cache

from tools.corpus import Box

# Beyond the last word of the label itself, and regular plurals.
SYNONYMS = {
    "person": """people man men woman women boy girl child children kid lady ladies guy player
        skier snowboarder surfer skateboarder rider baby toddler batter catcher pitcher""",
    "airplane": "plane jet airliner aircraft jetliner",
    "bicycle": "bike",
    "motorcycle": "motorbike bike scooter",
    "car": "taxi van suv",
    "train": "locomotive trolley",
    "boat": "ship sailboat",
    "bird": "duck seagull parrot pigeon goose geese swan owl",
    "cat": "kitten",
    "dog": "puppy",
    "horse": "pony",
    "cow": "cattle bull calf",
    "sheep": "lamb",
    "couch": "sofa",
    "dining table": "desk",
    "tv": "television monitor",
    "laptop": "computer",
    "cell phone": "cellphone smartphone",
    "refrigerator": "fridge",
    "oven": "stove",
    "donut": "doughnut",
    "hot dog": "hotdog",
    "suitcase": "luggage",
    "handbag": "purse",
    "tennis racket": "racquet",
    "cup": "mug",
    "knife": "knives",
}


@cache
def names_of(label: str) -> frozenset[str]:
    names = label.lower().split()[-1:] + SYNONYMS.get(label, "").split()
    return frozenset(name + ending for name in names for ending in ("", "s", "es"))


def named_boxes(words: Sequence[str], boxes: Iterable[Box]) -> dict[int, list[Box]]:
    """For each position whose word names something that has boxes, those boxes."""
    named: dict[int, list[Box]] = {}
    for box in boxes:
        for position, word in enumerate(words):
            if word in names_of(box.label):
                named.setdefault(position, []).append(box)
    return named

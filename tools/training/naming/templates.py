"""Model-labelled captions for pictures that have none.

The memory gives the kind and the subject, SigLIP chooses among the phrases below, and the pixels
give the colours. What is unsure is left unsaid.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from tools.data.colours import Palette
from tools.data.entries import Entry
from tools.networks.memory import SHARPNESS
from tools.training.naming.pretrained import Pretrained

SURE_PHRASE, SURE_SUBJECT = 0.3, 0.3
# The first part stands for the subject when SigLIP is asked, and "_" is where the subject goes.
SETTINGS = {
    "animal": """an animal|_ in the grass|_ on a branch|_ in a tree|_ in the water
        |_ swimming underwater|_ on a rock|_ on a leaf|_ on a flower|_ in the snow
        |_ on the sand|_ on the ground|_ in a field|_ in the woods|_ flying in the sky
        |_ in a cage|_ lying on the floor|_ on a couch|_ on a log|a person holding _
        |a close up of _|_ looking at the camera|_ on a coral reef|_ on a wall""",
    "plant": """a plant|a close up of _|_ in a garden|_ in a field|_ in a pot|_ in a vase
        |_ in the woods|_ growing on the ground|_ on a branch|_ against the sky
        |_ in the water|_ on a table|_ on display at a market|a person holding _""",
    "food": """food|_ on a plate|_ in a bowl|_ in a pan|_ in a glass|_ in a cup
        |_ on a cutting board|_ on a table|_ on a tray|_ in a jar|_ in a basket
        |_ on display at a market|a close up of _|a person holding _|_ on a tree""",
    "object": """an object|a close up of _|_ on a table|_ on a wooden table|_ on a desk
        |_ on the floor|_ on a wall|_ on a shelf|_ in a room|_ in a kitchen
        |_ in a workshop|_ in a store|_ in a museum|_ in the grass|_ on a street
        |_ on a road|_ on the water|_ against the sky|_ in a field
        |_ in front of a building|_ on a stage|_ on a bed|_ in the snow|_ on a beach
        |_ among trees|a person holding _|a man with _|a woman with _|a child with _
        |people with _""",
    "place": """a place|a view of _|the inside of _|an aerial view of _|_ under a blue sky
        |_ under a cloudy sky|_ at night|_ at sunset|_ by the water|_ among trees
        |_ in the snow|_ with people in it""",
    "depiction": """a picture of|a woman|a man|a child|a man and a woman|a group of people
        |two women|a landscape|a city|a building|trees|flowers|boats on the water
        |an animal|an object|a cartoon character|a face|abstract shapes|fruit on a table""",
}
# What a depiction of one person, of several or of anything else may add.
DETAILS = {
    "person": """a picture of a person|with a beard|wearing a hat|in a long dress|in a suit
        |in a uniform|in a robe|with long hair|with glasses|sitting in a chair|lying down
        |in a garden|on a horse
        |looking to the side|in a dark coat|reading a book|in a white shirt""",
    "people": """a picture of people|in a room|sitting at a table|in a field|on a street|on horses
        |by the water|in front of a building|under a tree|in long robes|dancing|in a boat""",
    "scene": """a picture of something|with trees in the background|with mountains in the background
        |by a river|by the sea|at night|under a cloudy sky|under a blue sky|in a field|in the snow
        |in the water|on a table|in a vase|on a branch""",
}
SUBJECT_DETAILS = dict.fromkeys(("a woman", "a man", "a child"), "person")
SUBJECT_DETAILS |= dict.fromkeys(("a man and a woman", "a group of people", "two women"), "people")
VAGUE_SUBJECTS = ("an animal", "an object")


def settings_of(category: str) -> tuple[str, list[str]]:
    stand_in, *phrases = (part.strip() for part in (SETTINGS | DETAILS)[category].split("|"))
    return stand_in, phrases


def choose_phrases(models: Pretrained, pictures: Tensor) -> dict[str, list[str]]:
    """For each category, each picture's phrase; empty where none is sure."""
    chosen = {}
    for category in SETTINGS | DETAILS:
        stand_in, phrases = settings_of(category)
        if category == "depiction" or category in DETAILS:
            prompts = [f"{stand_in} {phrase}" for phrase in phrases]
        else:
            prompts = [f"a photo of {phrase.replace('_', stand_in)}" for phrase in phrases]
        scores = SHARPNESS * pictures @ models.vectors(prompts).T
        # Some wordings match everything a little better than others do.
        shares, best = torch.softmax(scores - scores.mean(0) / 2, 1).max(1)
        rows = zip(best.tolist(), shares.tolist(), strict=True)
        chosen[category] = [phrases[at] if share > SURE_PHRASE else "" for at, share in rows]
    return chosen


@dataclass(frozen=True)
class Evidence:
    kind: Entry
    subject: Entry
    share: float  # of the subject
    phrases: dict[str, str]
    palette: Palette


def with_article(entry: Entry) -> str:
    return f"{entry.article} {entry.name}" if entry.number == "count" else entry.name


def described(adjectives: Sequence[str], entry: Entry) -> str:
    if not adjectives:
        return with_article(entry)
    article = "an" if adjectives[0][0] in "aeiou" else "a"
    return f"{article} {' and '.join(adjectives)} {entry.name}"


def caption_of(seen: Evidence) -> str:
    palette, subject = seen.palette, with_article(seen.subject)
    is_plain = palette.background in ("white", "black")
    backdrop = f" on a {palette.background} background" if is_plain else ""
    tones = ("black", "white") if palette.is_gray else ()
    colours = " and ".join(palette.colours)
    if seen.kind.category == "graphic":
        if "icon" in seen.kind.name or seen.kind.name in ("logo", "emblem", "symbol"):
            has_subject = seen.share > SURE_SUBJECT and seen.subject.category == "animal"
            return described(palette.colours, seen.kind) + (
                f" with {subject}" * has_subject or backdrop
            )
        if palette.is_gray:
            return with_article(seen.kind) + (backdrop or " in black and white")
        return f"{with_article(seen.kind)}{f' in {colours}' if colours else ''}{backdrop}"
    if seen.kind.category == "depiction":
        phrase = seen.phrases["depiction"]
        is_named = seen.share > SURE_SUBJECT and seen.subject.category not in ("event", "place")
        if is_named or not phrase or phrase in VAGUE_SUBJECTS:
            phrase = subject if seen.share > SURE_SUBJECT / 2 else ""
        if not phrase:
            return (
                f"{described(tones, seen.kind)}{f' in {colours}' if colours and not tones else ''}"
            )
        detail = seen.phrases[SUBJECT_DETAILS.get(phrase, "scene")]
        if detail and phrase not in ("a cartoon character", "abstract shapes", "a face"):
            backdrop = backdrop or f" {detail}"
        return f"{described(tones, seen.kind)} of {phrase}{backdrop}"
    if backdrop:
        has_colours = seen.subject.category == "object" and seen.subject.number == "count"
        return described(palette.colours if has_colours else (), seen.subject) + backdrop
    phrase = seen.phrases.get(seen.subject.category) or "a photo of _"
    if palette.is_gray:
        return f"a black and white photo of {subject}"
    return phrase.replace("_", subject)

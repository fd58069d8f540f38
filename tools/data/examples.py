"""Turns photos' captions into what the decoder is trained on."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from tools.data.corpus import Box
from tools.data.nouns import named_boxes
from tools.data.views import View
from tools.data.vocabulary import END, FIRST_START, Vocabulary, split_words

MOST_WORDS = 17  # a longer caption is cut, and teaches no ending


@dataclass
class Example:
    photo: int  # within the batch
    tokens: list[int]  # from the start token on
    boxes: dict[int, list[Box]] = field(default_factory=dict)  # by the position of their word
    weight: float = 1.0


def make_examples(vocabulary: Vocabulary, views: Sequence[View], seed: int) -> list[Example]:
    """Every caption of a photo in the first style, and one of each other photo."""
    chooser, examples = random.Random(seed), []
    for photo, view in enumerate(views):
        style, captions = view.photo.style, view.photo.captions
        for words in map(split_words, [chooser.choice(captions)] if style > 0 else captions):
            tokens = [FIRST_START + style, *vocabulary.encode(words), END][: MOST_WORDS + 2]
            examples.append(Example(photo, tokens, named_boxes(words[:MOST_WORDS], view.boxes())))
    return examples

"""Turns a picture's captions into the sentences that the decoder is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from tools.data.corpus import Box, Photo
from tools.data.examples import MOST_WORDS
from tools.data.nouns import mentioned_labels, named_boxes
from tools.data.vocabulary import END, FIRST_START, Vocabulary, split_words
from tools.networks.copy_decoder import NAME_TOKENS
from tools.networks.memory import Retrieval
from tools.training.naming.grids import Encoded
from tools.training.naming.spelling import Slot, name_tokens, spell


class Style(IntEnum):
    """Who wrote a caption. Each has a start token, so the decoder need not guess by the picture."""

    LABEL = 0
    COCO = 1


@dataclass
class Sentence:
    tokens: list[int]  # from the start token on
    boxes: dict[int, list[Box]]  # by the position of the token that names them


@dataclass
class Example:
    encoded: Encoded
    found: Retrieval
    sentences: list[Sentence]
    is_absent: list[bool]  # for each of the speller's `watched` tokens


@dataclass
class Speller:
    vocabulary: Vocabulary
    labels: frozenset[str]  # of the things that have a box wherever they are seen

    @cached_property
    def naming_tokens(self) -> dict[int, set[str]]:
        """The labels that each word may mean, if any."""
        words = enumerate(self.vocabulary.words)
        named = {token: mentioned_labels([word], 0, self.labels) for token, word in words}
        return {token: labels for token, labels in named.items() if labels}

    @cached_property
    def watched(self) -> list[int]:
        """The tokens that may name something absent."""
        size = len(self.vocabulary.words)
        return [*self.naming_tokens, *range(size - NAME_TOKENS, size)]

    def absent_tokens(self, photo: Photo, texts: Sequence[str], slots: Sequence[Slot]) -> set[int]:
        """Those that name a thing which neither the photo's boxes nor its captions have."""
        present = {box.label for box in photo.boxes}
        if not present:
            return set()
        said = {word for caption in (*photo.captions, *texts) for word in split_words(caption)}
        absent = {
            token
            for token, labels in self.naming_tokens.items()
            if not labels & present and self.vocabulary.words[token] not in said
        }
        names = name_tokens(self.vocabulary, slots).items()
        return absent | {
            token for name, token in names if absent & set(self.vocabulary.encode(name.split()))
        }

    def example(
        self,
        encoded: Encoded,
        found: Retrieval,
        slots: Sequence[Slot],
        style: int,
        captions: Sequence[str],
    ) -> Example:
        absent, sentences = self.absent_tokens(encoded.view.photo, captions, slots), []
        for words in map(split_words, captions):
            spelt = spell(self.vocabulary, words, slots)
            tokens = [FIRST_START + style, *spelt.tokens, END][: MOST_WORDS + 2]
            named = named_boxes(words[:MOST_WORDS], encoded.view.boxes())
            sentences.append(Sentence(tokens, {spelt.places[at]: named[at] for at in named}))
        return Example(encoded, found, sentences, [token in absent for token in self.watched])

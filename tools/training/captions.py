"""What every captioner's recipe does with its captions' text."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from pycocoevalcap.cider.cider import Cider
from torch import Tensor

from tools.data.corpus import Photo
from tools.data.vocabulary import END, Vocabulary, split_words


def token_counts(vocabulary: Vocabulary, captions: Iterable[str]) -> Tensor:
    """With one added to each."""
    counts = Counter(t for text in captions for t in [*vocabulary.encode(split_words(text)), END])
    return torch.tensor([counts[token] + 1.0 for token in range(len(vocabulary.words))])


def unigram_bias(counts: Tensor) -> Tensor:
    """The output bias with which an untrained decoder says each token as often as people do."""
    return counts.log() - counts.log().mean()


def validation_cider(captions: Sequence[str], photos: Sequence[Photo]) -> float:
    """On the engine's own words, so that it needs no Java."""

    def spaced(text: str) -> str:
        return " ".join(split_words(text))

    given = {index: [spaced(text)] for index, text in enumerate(captions)}
    wanted = {index: list(map(spaced, photo.captions)) for index, photo in enumerate(photos)}
    return float(Cider().compute_score(wanted, given)[0])

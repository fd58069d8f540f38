"""CIDEr-D (Vedantam et al. 2015) on lists of words, with n-gram rarities that are counted once."""

import math
from collections import Counter
from collections.abc import Sequence

Words = Sequence[str]
Vector = dict[tuple[str, ...], float]
ORDERS = range(1, 5)
LENGTH_SIGMA = 6


def ngrams(words: Words, order: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + order]) for start in range(len(words) - order + 1)]


class Cider:
    def __init__(self, references: Sequence[Sequence[Words]]) -> None:
        """`references` holds each photo's captions."""
        self.photo_count = len(references)
        self.photos_with: Counter[tuple[str, ...]] = Counter()
        for captions in references:
            self.photos_with.update({g for c in captions for n in ORDERS for g in ngrams(c, n)})

    def _vectors(self, words: Words) -> list[tuple[Vector, float]]:
        vectors = [
            {
                gram: count * math.log(self.photo_count / self.photos_with.get(gram, 1))
                for gram, count in Counter(ngrams(words, order)).items()
            }
            for order in ORDERS
        ]
        return [(vector, math.hypot(*vector.values()) or 1) for vector in vectors]

    def scores(self, candidates: Sequence[Words], references: Sequence[Words]) -> list[float]:
        """Each candidate's score against one photo's references."""
        wanted = [(len(words), self._vectors(words)) for words in references]
        scores = []
        for words in candidates:
            own, total = self._vectors(words), 0.0
            for length, vectors in wanted:
                closeness = math.exp(-((len(words) - length) ** 2) / (2 * LENGTH_SIGMA**2))
                for (ours, our_norm), (theirs, their_norm) in zip(own, vectors, strict=True):
                    shared = sum(
                        min(v, theirs[g]) * theirs[g] for g, v in ours.items() if g in theirs
                    )
                    total += closeness * shared / (our_norm * their_norm)
            scores.append(10 * total / len(ORDERS) / len(references))
        return scores

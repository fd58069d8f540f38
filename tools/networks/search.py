"""The engine's beam search, in NumPy: the reference for its tests, and what its peers run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# From [photos * beam] tokens, and the rows of the last step that they continue, to the next
# tokens' log probabilities, [photos * beam, vocabulary].
Step = Callable[[NDArray[np.int64], NDArray[np.int64]], NDArray[np.float32]]


@dataclass
class Hypothesis:
    tokens: list[int]
    total: float = 0
    parent: int = 0


class Rules:
    def __init__(self, language: dict[str, Any]) -> None:
        self.language = language
        self.not_words, self.dangling = set(language["not_words"]), set(language["dangling"])
        self.function_words = set(language["function_words"])

    def loops(self, tokens: list[int]) -> bool:
        def said_before(length: int) -> bool:
            return any(
                tokens[i : i + length] == tokens[-length:] for i in range(len(tokens) - length)
            )

        stutters = tokens[-2:-1] == tokens[-1:] or tokens[-4:-2] == tokens[-2:]
        return stutters or said_before(3 if tokens[-1] in self.function_words else 2)

    def allow(self, tokens: list[int], token: int) -> bool:
        left = self.language["max_words"] - len(tokens)
        if token == self.language["end"]:
            return len(tokens) >= self.language["min_words"] and tokens[-1] not in self.dangling
        if left == 0 or token in self.not_words or (left == 1 and token in self.dangling):
            return False
        return not self.loops([*tokens, token])

    def score(self, finished: Hypothesis) -> float:
        return float(finished.total / len(finished.tokens) ** self.language["length_power"])


def extend(
    rules: Rules,
    live: Sequence[Hypothesis],
    scores: NDArray[np.float32],
    first_row: int,
    count: int,
) -> list[Hypothesis]:
    totals = scores[first_row : first_row + len(live)] + np.array([[h.total] for h in live], "f")
    best: list[Hypothesis] = []
    while len(best) < count:
        row, token = divmod(int(totals.argmax()), totals.shape[1])
        if totals[row, token] == -np.inf:
            break
        if rules.allow(live[row].tokens, token):
            best.append(Hypothesis([*live[row].tokens, token], totals[row, token], first_row + row))
        totals[row, token] = -np.inf
    return best


def beam_search(step: Step, rules: Rules, photos: int, beam: int) -> list[list[list[str]]]:
    """Each photo's candidates, best first."""
    live = [[Hypothesis([])] for _ in range(photos)]
    finished: list[list[Hypothesis]] = [[] for _ in range(photos)]
    tokens = np.full(photos * beam, rules.language["start"])
    parents = np.arange(photos).repeat(beam)
    while any(live):
        scores = step(tokens, parents)
        for photo in (photo for photo in range(photos) if live[photo]):
            best = extend(rules, live[photo], scores, photo * beam, beam - len(finished[photo]))
            finished[photo] += [h for h in best if h.tokens[-1] == rules.language["end"]]
            live[photo] = [h for h in best if h.tokens[-1] != rules.language["end"]]
            for row, hypothesis in enumerate(live[photo], start=photo * beam):
                tokens[row], parents[row] = hypothesis.tokens[-1], hypothesis.parent
    words = rules.language["vocabulary"]
    ranked = [sorted(own, key=rules.score, reverse=True) for own in finished]
    return [[[words[token] for token in h.tokens[:-1]] for h in own] for own in ranked]

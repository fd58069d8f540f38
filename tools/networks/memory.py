"""The memory of names, and how a photo reads it: the reference for src/decoder/memory.c."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from tools.data.entries import KINDS, Entry

PLAIN_PHOTO = 0  # the first entry
SLOTS = 7  # the kind of picture, and then things
SHARPNESS = 117.33  # from a cosine to a logit; about what both SigLIPs learnt


@dataclass
class Retrieval:
    """Each is [photos, slots], or [slots] for one photo."""

    entries: Tensor
    shares: Tensor  # of the probability, with all that falls back on the entry
    scores: Tensor

    def __getitem__(self, photo: int) -> "Retrieval":
        return Retrieval(self.entries[photo], self.shares[photo], self.scores[photo])

    @staticmethod
    def stack(photos: "list[Retrieval]") -> "Retrieval":
        parts = zip(*((own.entries, own.shares, own.scores) for own in photos), strict=True)
        return Retrieval(*map(torch.stack, parts))


@dataclass
class Memory:
    entries: list[Entry]  # the kinds of picture come first
    vectors: Tensor  # [entries, width]: a text's unit vector less the mean of all
    priors: Tensor  # [entries]
    sure: float = 0.65  # the share of its parent's probability at which a narrower name is said

    @cached_property
    def kinds(self) -> int:
        return sum(entry.category in KINDS for entry in self.entries)

    @cached_property
    def parents(self) -> Tensor:
        return torch.tensor([entry.parent for entry in self.entries])

    @cached_property
    def traits(self) -> Tensor:
        return torch.tensor([entry.traits for entry in self.entries]).float()

    @property
    def vector_gain(self) -> float:
        return float(self.vectors.shape[1] ** 0.5 / 3)

    def scores(self, photos: Tensor) -> Tensor:
        """From the photos' unit vectors."""
        return SHARPNESS * photos @ self.vectors.T + self.priors

    def shares(self, scores: Tensor) -> Tensor:
        own = torch.cat([scores[:, : self.kinds].softmax(1), scores[:, self.kinds :].softmax(1)], 1)
        shares, above = own.clone(), self.parents
        while (found := above >= 0).any():
            shares.index_add_(1, above[found], own[:, found])
            above = torch.where(found, self.parents[above], above)
        return shares

    def narrowed(self, shares: Tensor, entries: Tensor) -> Tensor:
        """Goes down from each entry for as long as one child is `sure`."""
        shares_below = functional.pad(shares, (0, 1), value=-1)
        while True:
            children = self.children[entries]
            best, place = shares_below.gather(1, children.flatten(1)).view_as(children).max(2)
            goes_down = best >= self.sure * shares.gather(1, entries)
            if not goes_down.any():
                return entries
            entries = torch.where(goes_down, children.gather(2, place[..., None])[..., 0], entries)

    @cached_property
    def children(self) -> Tensor:
        """Padded with the number of entries."""
        lists: list[list[int]] = [[] for _ in self.entries]
        for index, entry in enumerate(self.entries):
            if entry.parent >= 0:
                lists[entry.parent].append(index)
        longest = max(1, *map(len, lists))
        return torch.tensor([own + [len(lists)] * (longest - len(own)) for own in lists])

    def retrieve(self, photos: Tensor) -> Retrieval:
        parts = []
        for batch in photos.split(512):
            scores = self.scores(batch)
            shares = self.shares(scores)
            roots = shares.masked_fill(self.parents >= 0, -1)
            kind = roots[:, : self.kinds].argmax(1, keepdim=True)
            things = roots[:, self.kinds :].topk(SLOTS - 1).indices + self.kinds
            entries = self.narrowed(shares, torch.cat([kind, things], 1))
            parts.append((entries, shares.gather(1, entries), scores.gather(1, entries)))
        return Retrieval(*map(torch.cat, zip(*parts, strict=True)))

    def features(self, found: Retrieval) -> Tensor:
        """What the decoder is told of each slot: [photos, slots, width + TRAITS + 3]."""
        numbers = (found.shares, (found.shares + 1e-4).log() / 4, found.scores / 10)
        vectors = self.vectors[found.entries] * self.vector_gain
        return torch.cat([vectors, self.traits[found.entries], torch.stack(numbers, 2)], 2)

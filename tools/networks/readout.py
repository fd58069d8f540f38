"""A language model's heatmap for a word: the reference for src/decoder/readout.c."""

import torch
from torch import Tensor, nn
from torch.nn import functional

RANK = 64
FAINTEST = 1e-4


class Readout(nn.Module):
    """Starts from the model's own attention, finds the patches that resemble those it attended
    to, and adds those that match the decoder's state."""

    def __init__(self, heads: int, width: int, patch_width: int) -> None:
        super().__init__()
        self.head_logits = nn.Parameter(torch.zeros(heads))
        self.keys = nn.Linear(patch_width, 2 * RANK)
        self.query = nn.Linear(width, RANK)
        self.prior_gain = nn.Parameter(torch.tensor(1.0))
        self.likeness_gain = nn.Parameter(torch.tensor(5.0))
        nn.init.zeros_(self.query.weight)

    def forward(self, patches: Tensor, attention: Tensor, states: Tensor) -> Tensor:
        """[side², patch width], [words, heads, coarse side²] and [words, width] to the scores of
        [words, side²]. A state has a root mean square of one."""
        side, coarse = round(len(patches) ** 0.5), round(attention.shape[-1] ** 0.5)
        prior = torch.einsum("h,whc->wc", self.head_logits.softmax(0), attention)
        enlarged = functional.interpolate(prior.view(-1, 1, coarse, coarse), side, mode="bilinear")
        prior = functional.normalize(enlarged.flatten(1), p=1, dim=1, eps=1e-30)
        features, keys = self.keys(patches).float().split(RANK, 1)
        features = functional.normalize(features, dim=1)
        likeness = functional.normalize(prior @ features, dim=1) @ features.T
        # Dropped for half of the words, so that the rest serves for things that have no boxes.
        kept = torch.rand(len(states), 1) < 0.5 if self.training else 1.0
        match: Tensor = (self.query(states).float() * kept) @ keys.T / RANK
        scores: Tensor = self.prior_gain * (prior + FAINTEST).log() + self.likeness_gain * likeness
        return scores + match

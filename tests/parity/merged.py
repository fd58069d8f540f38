"""Merging, done the slow way: every token keeps a row, and costs are measured before each join."""

import itertools

import torch
from torch.nn import functional


def join(groups, features, kept, spared):
    def cost(pair):
        a, b = (groups[at] for at in pair)
        distance = (features[a].mean(0) - features[b].mean(0)).square().sum()
        return torch.inf if spared in a + b else distance * len(a) * len(b) / len(a + b)

    while len(groups) > kept:
        first, second = min(itertools.combinations(range(len(groups)), 2), key=cost)
        groups[first] += groups.pop(second)


def run_merging(blocks, tokens, kept, spared, size_power, by_direction=False):
    """Each block takes the tokens, and a bias for attention's scores."""
    groups = [[token] for token in range(len(tokens))]
    for block, most in zip(blocks, kept, strict=True):
        join(groups, functional.normalize(tokens) if by_direction else tokens, most, spared)
        bias = torch.zeros(len(tokens))
        for group in groups:
            length = tokens[group].norm(dim=1).mean()
            tokens[group] = functional.normalize(tokens[group].mean(0), dim=0) * length
            bias[group] = (size_power - 1) * torch.tensor(len(group)).log()  # each copy adds weight
        tokens = block(tokens[None], bias[None, None, None])[0]
    return tokens

"""Merging, done the slow way: every pair's cost is measured afresh before each join."""

import itertools

import torch
from torch.nn import functional


def merged(tokens, groups, kept, spared, by_direction=False):
    """Joins `groups` in place, and gives each token its group's mean. The copies then weigh in
    attention as the engine's bias makes one token do."""
    features = functional.normalize(tokens) if by_direction else tokens

    def cost(pair):
        a, b = (groups[at] for at in pair)
        distance = (features[a].mean(0) - features[b].mean(0)).square().sum()
        return torch.inf if spared in a + b else distance * len(a) * len(b) / len(a + b)

    while len(groups) > kept:
        first, second = min(itertools.combinations(range(len(groups)), 2), key=cost)
        groups[first] += groups.pop(second)
    means = tokens.clone()
    for group in groups:
        means[group] = tokens[group].mean(0)
    return means


def run_merging(blocks, tokens, kept, spared, by_direction=False):
    groups = [[token] for token in range(len(tokens))]
    for block, most in zip(blocks, kept, strict=True):
        tokens = block(merged(tokens, groups, most, spared, by_direction)[None])[0]
    return tokens

"""The Transformer's loss and gradients under teacher forcing, arranged to be quick on one core."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from tools.data.examples import Example
from tools.networks.dropout import Dropout, read_grids
from tools.networks.transformer import Block, Transformer
from tools.networks.vit import join_heads, split_heads
from tools.training.box_loss import box_loss


class PrefixTree:
    """Captions of a photo that start alike share nodes. Each photo's nodes are consecutive."""

    def __init__(self, examples: Sequence[Example]) -> None:
        numbers: dict[tuple[int, ...], int] = {}
        paths = [
            [
                numbers.setdefault((example.photo, *example.tokens[:length]), len(numbers))
                for length in range(1, len(example.tokens))
            ]
            for example in examples
        ]
        self.paths = paths
        self.photos, self.tokens, self.positions = torch.tensor(
            [(key[0], key[-1], len(key) - 2) for key in numbers]
        ).T
        self.node_counts = Counter(key[0] for key in numbers)
        # Self-attention runs on whole captions, and a node takes its result from one of them.
        self.padded = pad_sequence([torch.tensor(path) for path in paths], batch_first=True)
        longest = self.padded.shape[1]
        places = {n: row * longest + i for row, p in enumerate(paths) for i, n in enumerate(p)}
        self.places = torch.tensor([places[node] for node in range(len(numbers))])


def self_attention(tree: PrefixTree, heads: int, qkv: Tensor) -> Tensor:
    captions = qkv.index_select(0, tree.padded.flatten()).unflatten(0, tree.padded.shape)
    query, key, value = split_heads(captions, 3 * heads).chunk(3, 1)
    found = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
    return join_heads(found).flatten(0, 1).index_select(0, tree.places)


def cross_attention(
    block: Block, tree: PrefixTree, seen: Tensor, bias: Tensor, maps: list[Tensor], queries: Tensor
) -> Tensor:
    """A photo has far more cells than words, so the queries are projected in place of the cells.

    The keys' bias adds the same to every score, and drops out.
    """
    shape, photos = block.shape, list(tree.node_counts)
    to_keys, to_values = block.memory.weight.view(2, shape.heads, -1, seen.shape[2])
    queries = queries.unflatten(1, (shape.heads, -1)).transpose(0, 1) * shape.score_scale
    probes = (queries @ to_keys).transpose(0, 1).flatten(0, 1)
    counts = [count * shape.heads for count in tree.node_counts.values()]
    parts = zip(photos, probes.split(counts), strict=True)
    weights = torch.cat([torch.addmm(bias[p], own, seen[p].T) for p, own in parts]).softmax(1)
    maps.append(weights.unflatten(0, (-1, shape.heads)))
    mixed = torch.cat([own @ seen[p] for p, own in zip(photos, weights.split(counts), strict=True)])
    found: Tensor = mixed.unflatten(0, (-1, shape.heads)).transpose(0, 1) @ to_values.mT
    return found.transpose(0, 1).flatten(1) + block.memory.bias[shape.width :]


def transformer_gradients(
    decoder: Transformer,
    grids: Tensor,
    examples: Sequence[Example],
    dropout: Dropout,
    guidance: float = 1,
) -> tuple[float, list[Tensor]]:
    """As `lstm_gradients`. Examples come in the order of their photos."""
    tree, (rows, columns) = PrefixTree(examples), grids.shape[1:3]
    seen, pooled, hidden = read_grids(grids, decoder.grid_width, dropout)
    bias = torch.zeros(seen.shape[:2])
    if seen.shape[1] > rows * columns:
        bias[hidden, -1] = -1e4
    own_pooled = decoder.gist(dropout(pooled))[tree.photos] if decoder.gist else 0.0
    states = dropout(decoder.embed(tree.tokens, tree.positions, own_pooled), 0.5)
    maps: list[Tensor] = []
    for block in decoder.stack:
        attentions = (
            partial(self_attention, tree, decoder.shape.heads),
            partial(cross_attention, block, tree, seen, bias, maps),
        )
        states = block(states, *attentions, partial(dropout, share=0.5))

    nodes = [node for path in tree.paths for node in path]
    targets = [token for example in examples for token in example.tokens[1:]]
    weights = torch.tensor([example.weight for example in examples for _ in example.tokens[1:]])
    word_loss = -(decoder.logits(states).log_softmax(1)[nodes, targets] * weights).sum()
    named = [
        (path[position], boxes)
        for path, example in zip(tree.paths, examples, strict=True)
        for position, boxes in example.boxes.items()
    ]
    guided = torch.stack(
        [maps[block][:, head, : rows * columns] for block, head in decoder.heatmap]
    )
    loss = word_loss + guidance * box_loss(guided.mean(0), named, rows, columns)
    return word_loss.item(), list(torch.autograd.grad(loss, list(decoder.parameters())))

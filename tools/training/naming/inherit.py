"""Starts a decoder from siglip-transformer's, which has read far more captions than a CPU can here.

The two encoders' features differ, so a linear map from the new to the old is folded into each layer
that reads them.
"""

import torch
from torch import Tensor, nn

from tools.capfile.model_file import ModelFile
from tools.capfile.restore import read_layer, restore_transformer
from tools.data.vocabulary import FIRST_START, Vocabulary
from tools.networks.copy_decoder import POOLED_GAIN, CopyDecoder
from tools.networks.memory import Memory

RIDGE = 0.1  # of the features' mean variance
LEAST_GAIN = 0.3  # of the cells' map in any direction, so that it can be undone


def linear_map(new: Tensor, old: Tensor) -> tuple[Tensor, Tensor]:
    """The weight and bias that best give each row of `old` from that of `new`."""
    centred = new - new.mean(0)
    gram = centred.T @ centred
    gram += RIDGE * gram.diag().mean() * torch.eye(len(gram))
    weight = torch.linalg.solve(gram, centred.T @ old).T
    return weight, old.mean(0) - weight @ new.mean(0)


def fold(layer: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    """Puts the map before the layer's first inputs."""
    own = layer.weight.data[:, : len(weight)]
    layer.bias.data += own @ bias
    own.copy_(own @ weight)


def restored(file: ModelFile, vocabulary: Vocabulary) -> CopyDecoder:
    """With the words of `vocabulary`. Every style starts as the file's own."""
    old = restore_transformer(file)
    assert old.gist
    old.gist.weight.data /= POOLED_GAIN
    tokens = {word: at for at, word in enumerate(file.header["language"]["vocabulary"])}
    tokens |= dict.fromkeys(vocabulary.words[FIRST_START:][: vocabulary.styles], FIRST_START)
    network = CopyDecoder(len(vocabulary.words), old.grid_width, old.shape)
    rows = torch.tensor([tokens.get(word, -1) for word in vocabulary.words])
    weights, rarest = old.state_dict(), old.embedding[len(tokens) // 2 :].mean(0)
    unknown = rarest + network.decoder.embedding.data / 2
    weights["embedding"] = torch.where(rows[:, None] < 0, unknown, old.embedding[rows])
    biases = old.output_bias[: len(old.embedding)]
    weights["output_bias"] = torch.where(rows < 0, biases.quantile(0.2), biases[rows])
    network.decoder.load_state_dict(weights)
    for name in ("hidden", "cell", "tokens"):
        layer, (weight, bias) = getattr(network, name), read_layer(file, f"slots.{name}")
        layer.load_state_dict({"weight": weight[:, : layer.in_features], "bias": bias})
    return network


@torch.no_grad()
def inherited(
    file: ModelFile,
    vocabulary: Vocabulary,
    memory: Memory,
    cells: tuple[Tensor, Tensor],
    vectors: tuple[Tensor, Tensor],
) -> CopyDecoder:
    """`cells` and `vectors` are of the same pictures, by the new encoder and by the file's."""
    network, section = restored(file, vocabulary), file.header["memory"]
    assert network.decoder.gist
    fold(network.decoder.gist, *linear_map(*(own * POOLED_GAIN for own in vectors)))

    names = {name: at for at, name in enumerate(section["names"])}
    shared = [at for at, entry in enumerate(memory.entries) if entry.name in names]
    old = read_layer(file, "memory.vectors")[0] * section["vector_gain"]
    old = old[[names[memory.entries[at].name] for at in shared]]
    fold(network.hidden, *linear_map(memory.vectors[shared] * memory.vector_gain, old))

    weight, bias = linear_map(*(own.flatten(0, 1) for own in cells))
    left, gains, right = torch.linalg.svd(weight)
    weight = left * gains.clamp_min(LEAST_GAIN) @ right
    for block in network.decoder.stack:
        fold(block.memory, weight, bias)
    # The names pass through those same layers, and must arrive as before.
    network.cell.weight.copy_(torch.linalg.solve(weight, network.cell.weight))
    network.cell.bias.copy_(torch.linalg.solve(weight, network.cell.bias - bias))
    return network

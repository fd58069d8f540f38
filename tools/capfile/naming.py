"""Adds the memory and the naming decoder to a kit, or to the model that a kit has made."""

import copy

import torch

from tools.capfile.layers import add_linear, add_weights
from tools.capfile.model_file import ModelFile
from tools.capfile.transformer import add_transformer
from tools.data.entries import TRAITS
from tools.data.vocabulary import Vocabulary
from tools.networks.copy_decoder import NAME_TOKENS, POOLED_GAIN, CopyDecoder
from tools.networks.memory import SHARPNESS, SLOTS, Memory

LENGTH_POWER = 0.3  # a higher one pads captions with inventions
# People's captions guess at origin, faith and health. This model does not.
GUESSES = frozenset(
    """african african-american american arab arabic asian asians caucasian chinese eastern ethnic
    hispanic indian japanese korean latino mexican middle-eastern native oriental dark-skinned
    light-skinned buddhist christian hindu jewish monk monks muslim nun nuns priest blind disabled
    handicapped homeless fat obese overweight pregnant sick""".split()
)


def with_name_tokens(vocabulary: Vocabulary) -> Vocabulary:
    added = [f"<name {index}>" for index in range(NAME_TOKENS)]
    return Vocabulary([*vocabulary.words, *added], vocabulary.styles, vocabulary.dangling)


def add_memory(file: ModelFile, memory: Memory) -> ModelFile:
    classes, members = memory.traits.unique(dim=0, return_inverse=True)
    file.header["memory"] = {
        "names": [entry.name for entry in memory.entries],
        "plurals": [entry.plural for entry in memory.entries],
        "kinds": memory.kinds,
        "slots": SLOTS,
        "classes": len(classes),
        "traits": TRAITS,
        "sure": memory.sure,
        "vector_gain": memory.vector_gain / SHARPNESS,
    }
    file.add_tensor("memory.traits.weight", classes)
    file.add_tensor("memory.links.weight", torch.stack([memory.parents, members], 1).float())
    add_weights(file, "memory.vectors", SHARPNESS * memory.vectors, memory.priors)
    return file


@torch.no_grad()
def add_copy_decoder(file: ModelFile, network: CopyDecoder, vocabulary: Vocabulary) -> ModelFile:
    language = vocabulary.language()
    language["not_words"] += range(network.first_name, len(vocabulary.words))
    language["not_words"] += [at for at, word in enumerate(vocabulary.words) if word in GUESSES]
    language["length_power"] = LENGTH_POWER
    file.header["language"] = {**language, "first_name": network.first_name, "no_echoes": True}
    decoder = copy.deepcopy(network.decoder)
    assert decoder.gist
    decoder.gist.weight *= POOLED_GAIN
    add_transformer(file, decoder)
    for name in ("hidden", "cell", "tokens"):
        add_linear(file, f"slots.{name}", getattr(network, name))
    return file

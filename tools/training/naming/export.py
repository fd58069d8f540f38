"""Makes the kit of a trained decoder."""

import copy

import torch

from tools.capfile.model_file import ModelFile
from tools.capfile.naming import add_copy_decoder, add_memory, with_name_tokens
from tools.data.entries import Entry
from tools.data.vocabulary import Vocabulary
from tools.networks.copy_decoder import CopyDecoder
from tools.networks.memory import SLOTS, Memory
from tools.networks.vit import StackShape

# docs/model-format.md explains each. matching.py fits the gain, the shift and those for tags.
# `poor` and `quick_bonus` were chosen on 48 held-out pictures; the two for pruning are untuned.
MATCH = {
    "gain": 1,
    "shift": 0,
    "mismatch": 0.5,
    "poor": 0.8,
    "quick_bonus": 0.5,
    "sentence_loss": 1,
    "unsure_word": 0.1,
    "tag_word": 1,
    "tag_score": 0,
    "tag_shift": 4.7,
}
# Chosen for how little it changes the decoder's probabilities on held-out pictures.
MERGING = {"cells": [196] * 4 + [172] * 2 + [144] * 2 + [120] * 4, "text": [64] + [12] * 11}
QUERY = {"gain": 0.73, "shift": 5.01, "alike": 0.71}  # from tools.fit_query
REPEATABLE = "black white grey gray dark red orange yellow green blue purple pink brown".split()


def finished_kit(
    towers: ModelFile, memory: Memory, decoder: CopyDecoder, vocabulary: Vocabulary
) -> ModelFile:
    kit = add_memory(copy.deepcopy(towers), memory)
    kit.header |= {"match": dict(MATCH), "query": QUERY}
    add_copy_decoder(kit, decoder, vocabulary)
    repeatable = [word for word in REPEATABLE if word in vocabulary.tokens]
    kit.header["language"]["repeatable"] = vocabulary.encode(repeatable)
    return kit


def encoding_kit(towers: ModelFile) -> ModelFile:
    """The engine opens only whole models, so this one has a decoder, which is never run."""
    width = towers.header["encoder"]["width"]
    entries = [
        Entry("photo", "photo", plural="photos"),
        *[Entry("thing", "object", plural="things")] * SLOTS,
    ]
    memory = Memory(entries, torch.eye(len(entries), width), torch.zeros(len(entries)))
    vocabulary = with_name_tokens(Vocabulary.build(["a thing"], 1, 1))
    decoder = CopyDecoder(len(vocabulary.words), width, StackShape(1, 64, 1, 64))
    return finished_kit(towers, memory, decoder, vocabulary)

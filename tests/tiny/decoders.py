"""Each function adds a decoder to a RandomFile, with weights large enough for photos to differ."""

import numpy as np

from tests.tiny.encoders import GRID_WIDTH
from tools.data.vocabulary import Vocabulary

TEXT = "a dog cat bus man red sits runs on the with and grass table café über don't t-shirt sky two"
VOCABULARY = Vocabulary.build([TEXT], styles=1, min_count=1)
RULES = ("additive", "hard", "dot", "general", "none")
WIDTH, HIDDEN_WIDTH = 48, 80  # of a Transformer


def add_words(file, language, width):
    file.header["language"] = language or VOCABULARY.language()
    count = len(file.header["language"]["vocabulary"])
    file.add_tensor("embedding.weight", file.normal(count, width).astype(np.float16))
    file.add_linear("output", width, count, 1.5)


def add_lstm(file, channels=GRID_WIDTH, rule="additive", attends_first=False, language=None):
    """With widths that fill no vector."""
    embedding, hidden, attention = 13, channels if rule == "dot" else 21, 10
    file.header["decoder"] = {
        "kind": "lstm",
        "attention": rule,
        "attends_first": attends_first,
        "hidden_width": hidden,
        "attention_width": attention,
    }
    joined = embedding + channels + hidden
    layers = {"start": (channels, 2 * hidden), "lstm": (joined, 4 * hidden)}
    layers["mix"] = (joined, embedding)
    if rule in ("additive", "hard"):
        layers |= {"key": (channels, attention), "query": (hidden, attention)}
        file.add_tensor("score.weight", file.normal(attention))
    if rule == "general":
        layers["query"] = (hidden, channels)
    if rule != "none":
        layers["gate"] = (hidden, channels)
    for name, sizes in layers.items():
        file.add_linear(name, *sizes, 1.7)
    add_words(file, language, embedding)
    return file


def add_transformer(file, norm_first=True, gist=True, transform=False, language=None):
    file.header["decoder"] = {
        "kind": "transformer",
        "blocks": 2,
        "width": WIDTH,
        "heads": 4,
        "hidden_width": HIDDEN_WIDTH,
        "epsilon": 1e-5,
        "norm_first": norm_first,
        "gist": gist,
        "transform": transform,
        "heatmap": [{"block": 0, "head": 3}, {"block": 1, "head": 1}],
    }
    add_words(file, language, WIDTH)
    file.add_tensor("positions.weight", file.normal(128, WIDTH, spread=0.5))
    for name in ("blocks.0", "blocks.1"):
        file.add_block(name, WIDTH, HIDDEN_WIDTH)
        file.add_norm(f"{name}.look_norm", WIDTH)
        file.add_linear(f"{name}.memory", GRID_WIDTH, 2 * WIDTH)
        file.add_linear(f"{name}.query", WIDTH, WIDTH, 0.4)
        file.add_linear(f"{name}.look", WIDTH, WIDTH)
    file.add_norm("outer_norm", WIDTH)
    if gist:
        file.add_linear("gist", GRID_WIDTH, WIDTH)
    if transform:
        file.add_linear("transform", WIDTH, WIDTH)
        file.add_norm("transform_norm", WIDTH)
    return file

"""SmolVLM's kit: where its files are, how it is asked, and the read-out of its heatmaps."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tools.capfile.model_file import PANEL, ModelFile, Values, as_array, pack

GROUP, WEIGHT_RAISE = 32, 64
LONGEST_LANE = 126  # rounding adds at most 2
PUBLISHED = {
    "smolvlm-256m": (
        "HuggingFaceTB/SmolVLM-256M-Instruct",
        "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    ),
    "smolvlm-500m": (
        "HuggingFaceTB/SmolVLM-500M-Instruct",
        "753c1752602b5e739af7a7fa6947a635051897a3",
    ),
}
TEMPLATE = Path(__file__).parents[2] / "src/generate/smolvlm_template.json"
SHORT_REQUEST = "Write a short caption for this image."
DANGLING = """a an the and or but of in on at to for with by from as that which who whose its their
    his her is are was were has have while into onto near against between featuring including"""
FUNCTION_WORDS = f"""{DANGLING} it he she they them this these those there be been being also can
    could may might not no some any other such very more most all both each over under up down out
    off so than where what image picture photo appears seems shows depicts visible overall likely
    possibly"""


def spaced(words: str) -> str:
    return f" {' '.join(words.split())} "


CHAT = {
    "template": json.loads(TEMPLATE.read_text()),
    "short": {"request": SHORT_REQUEST, "max_words": 40, "phrase_tokens": 3},
    "long": {
        "request": "Describe this image in detail.",
        "lead": " The image shows",
        "max_words": 150,
        "phrase_tokens": 6,
    },
    "answer": {"max_words": 300, "phrase_tokens": 12},
    "quotation": {"lead": ', with the text "', "least_in_lead": 0.002, "least_quoted": 0.4},
    "preambles": spaced("in on at as this the here there i it we image picture title"),
    "function_words": spaced(FUNCTION_WORDS),
    "dangling": spaced(DANGLING),
}


def file_entry(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"file": path.name, "bytes": path.stat().st_size, "sha256": digest}


def round_groups(weight: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Whole numbers as [rows][groups][GROUP], and each group's scale."""
    groups = weight.reshape(len(weight), -1, GROUP)
    lanes = groups.reshape(*groups.shape[:2], -1, 2, 2)
    length = np.sqrt(np.square(lanes).sum((2, 4))).max(2)
    scale = np.maximum(np.abs(groups).max(2) / (WEIGHT_RAISE - 1), length / LONGEST_LANE)
    scale = scale.clip(1e-20).astype(np.float32)
    return np.round(groups / scale[..., None]), scale


def add_grouped_layer(kit: ModelFile, name: str, weight: NDArray[Any], bias: Values) -> None:
    """`weight` has whole panels and whole groups."""
    levels, scale = round_groups(weight)
    rounded = levels.reshape(weight.shape) + WEIGHT_RAISE
    kit.add_tensor(f"{name}.weight", pack(rounded), shape=list(weight.shape), group=GROUP)
    panels = scale.reshape(-1, PANEL, scale.shape[1]).transpose(0, 2, 1)
    kit.add_tensor(f"{name}.scale", panels.reshape(len(panels), -1))
    kit.add_tensor(f"{name}.bias", as_array(bias).astype(np.float32))


def smolvlm_kit(
    name: str, folder: Path, readout: dict[str, Values], blocks: int, state_block: int
) -> ModelFile:
    """`folder` has the published files, and `readout` the weights of tools.networks.readout."""
    weights = {key: as_array(value) for key, value in readout.items()}
    repository, revision = PUBLISHED[name]
    rank, width = weights["query.weight"].shape
    shares = np.exp(weights["head_logits"] - weights["head_logits"].max()).reshape(blocks, -1)
    kit = ModelFile()
    kit.header["source"] = {
        "family": "smolvlm",
        "repository": repository,
        "revision": revision,
        "licence": "Apache-2.0",
        **file_entry(folder / "model.safetensors"),
        "config": file_entry(folder / "config.json"),
        "tokenizer": file_entry(folder / "tokenizer.json"),
    }
    kit.header["image"] = {"mean": [127.5] * 3, "deviation": [127.5] * 3, "filter": "lanczos"}
    kit.header["encoder"] = {"kind": "vit", "cells_only": True, "tanh_gelu": True}
    kit.header["decoder"] = {"kind": "llama"}
    kit.header["chat"] = dict(CHAT)
    sizes = {
        "hidden_size": width,
        "num_hidden_layers": blocks,
        "num_attention_heads": shares.shape[1],
    }
    kit.header["readout"] = {
        "rank": rank,
        "state_block": state_block,
        "prior_gain": float(weights["prior_gain"]),
        "likeness_gain": float(weights["likeness_gain"]),
        "fits": {"text_config": sizes, "patch_width": weights["keys.weight"].shape[1]},
    }
    kit.add_tensor("readout.heads.weight", (shares / shares.sum()).astype(np.float32))
    add_grouped_layer(kit, "readout.keys", weights["keys.weight"], weights["keys.bias"])
    add_grouped_layer(
        kit, "readout.query", weights["query.weight"] / rank, weights["query.bias"] / rank
    )
    return kit


def add_openings(kit: ModelFile, openings: list[str], weight: Values, bias: Values) -> None:
    """The probe's first row is for a picture that gets none of the `openings`."""
    kit.header["chat"]["openings"] = openings
    kit.add_tensor("openings.weight", np.column_stack([as_array(weight), as_array(bias)]))

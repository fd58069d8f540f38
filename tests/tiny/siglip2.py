"""A tiny random SigLIP 2 checkpoint, a kit for it, and the model that the engine makes of them."""

import hashlib
import json

import numpy as np
from safetensors.numpy import save_file

from tests.helpers import BUILD, PROGRAM, run
from tests.tiny import siglip
from tests.tiny.layers import RandomFile
from tests.tiny.siglip import BLOCKS, HIDDEN_WIDTH, WEIGHTS, WIDTH

POSITIONS, HEADS, LOGIT_SCALE, LOGIT_BIAS = 64, 4, 100, -16
CONTROLS, WHOLE = ["<pad>", "<eos>", "<unk>"], ["<b>", "<b>>", "\u2581\u2581"]
WORDS = "a the dog dogs cat runs table caf\u00e9 aaaa \u043a\u043e\u0442".split()
MATCH = {"gain": 0.1, "shift": 1.5, "mismatch": 0, "poor": 0, "quick_bonus": 0}
MATCH |= {"sentence_loss": 1000, "unsure_word": 0, "tag_word": 1, "tag_score": 0.1, "tag_shift": 0}
EMBED = BUILD / "tests/text/embed"


def tokenizer():
    vocabulary = [*CONTROLS, *WHOLE, *(f"<0x{byte:02X}>" for byte in range(256))]
    vocabulary += sorted({*"\u2581".join(WORDS), *"<>."})
    merges = [["\u2581", "\u2581"]]
    for word in [*(f"\u2581{word}" for word in WORDS), *WORDS]:
        for end in range(2, len(word) + 1):
            if word[:end] not in vocabulary:
                vocabulary.append(word[:end])
                merges.append([word[: end - 1], word[end - 1]])
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    ended = [{"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": "e", "type_id": 0}}]
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": index, "content": text, "special": text in CONTROLS, **flags}
            for index, text in enumerate(CONTROLS + WHOLE)
        ],
        "normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "\u2581"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": ended,
            "pair": ended,
            "special_tokens": {"e": {"id": "e", "ids": [1], "tokens": ["<eos>"]}},
        },
        "model": {
            "type": "BPE",
            "byte_fallback": True,
            "vocab": {text: index for index, text in enumerate(vocabulary)},
            "merges": merges,
        },
    }


TOKENIZER = tokenizer()
VOCABULARY = TOKENIZER["model"]["vocab"]


def published_tensors():
    """The text tower's blocks are the vision tower's, in the other order."""
    normal, tensors = RandomFile("float32", seed=2).normal, siglip.published_tensors()
    text = {
        "embeddings.token_embedding.weight": normal(len(VOCABULARY), WIDTH),
        "embeddings.position_embedding.weight": normal(POSITIONS, WIDTH, spread=0.3),
        "final_layer_norm.weight": 1 + normal(WIDTH, spread=0.05),
        "final_layer_norm.bias": normal(WIDTH, spread=0.05),
        "head.weight": normal(WIDTH, WIDTH, spread=WIDTH**-0.5),
        "head.bias": normal(WIDTH, spread=0.05),
    }
    for name, values in tensors.items():
        if ".layers." in name:
            block, rest = name.split(".layers.")[1].split(".", 1)
            text[f"encoder.layers.{BLOCKS - 1 - int(block)}.{rest}"] = values.copy()
    tensors |= {f"text_model.{name}": values for name, values in text.items()}
    tensors["logit_scale"] = np.log(np.float32([LOGIT_SCALE]))
    tensors["logit_bias"] = np.float32([LOGIT_BIAS])
    return tensors


def kit_for(folder):
    kit = siglip.add_copy_decoder(siglip.add_memory(siglip.encoder_kit(folder / WEIGHTS)))
    content = (folder / "tokenizer.json").read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    pinned = {"file": "tokenizer.json", "bytes": len(content), "sha256": digest}
    kit.header["source"].update(family="siglip2", tokenizer=pinned)
    kit.header["text"] = {
        "blocks": BLOCKS,
        "width": WIDTH,
        "heads": HEADS,
        "hidden_width": HIDDEN_WIDTH,
        "epsilon": 1e-6,
        "positions": POSITIONS,
        "vocabulary_size": len(VOCABULARY),
    }
    kit.header["match"] = MATCH
    layers = ("qkv", "project", "widen")
    smoothed = [f"blocks.{block}.{layer}" for block in range(BLOCKS) for layer in layers]
    for name in [*smoothed, "head"]:
        kit.add_tensor(f"calibration.text.{name}.shift", kit.normal(WIDTH, spread=0.1))
        kit.add_tensor(f"calibration.text.{name}.gain", 1 + kit.normal(WIDTH, spread=0.1))
    return kit


def embed(model, texts, mode=1, **options):
    """Runs tests/text/embed.c. `mode` is the number of threads, "tokens" or "quickly"."""
    listing = "".join(f"{text}\0" for text in texts).encode(errors="surrogateescape")
    return run(EMBED, model, mode, input=listing, **options)


def rows_of(done):
    return np.array([line.split() for line in done.stdout.splitlines()], float)


class TinySiglip2:
    def __init__(self, folder, tensors=None, tokenizer=TOKENIZER, status=0):
        self.published, self.kits = folder / "hub", folder / "kits"
        self.published.mkdir()
        save_file(tensors or published_tensors(), self.published / WEIGHTS)
        (self.published / "tokenizer.json").write_text(json.dumps(tokenizer))
        kit_for(self.published).write(self.kits / "tiny.kit")
        self.places = {"CAPTION_MODELS": str(self.kits), "XDG_CACHE_HOME": str(folder)}
        self.model = folder / "caption/models/tiny.cap"
        self.messages = self.pull(status).stderr

    def pull(self, status=0):
        arguments = ("--pull", "tiny", "--from", self.published)
        return run(PROGRAM, *arguments, env=self.places, status=status)

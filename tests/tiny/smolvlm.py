"""A tiny random SmolVLM checkpoint, a kit for it, and the model that the engine makes of them."""

import json

import numpy as np
from safetensors.numpy import save_file

from tests.helpers import PROGRAM, run
from tests.tiny import siglip
from tests.tiny.layers import RandomFile
from tools.capfile.smolvlm_kit import add_openings, smolvlm_kit

NAME, WIDTH, BLOCKS, HEADS, KV_HEADS, HIDDEN_WIDTH, RANK = "smolvlm-256m", 96, 3, 6, 2, 64, 64
WORDS = "A The In Two a the and of with dog cat red bus sky runs table café grass St don".split()
TILES = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
CONTROLS = ["<|im_start|>", "<global-img>", *TILES, "<fake_token_around_image>", "<image>"]
CONTROLS += ["<end_of_utterance>"]
PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
UNPRINTABLE = [byte for byte in range(256) if byte not in PRINTABLE]
SPELLING = {byte: chr(byte) for byte in PRINTABLE}
SPELLING |= {byte: chr(256 + index) for index, byte in enumerate(UNPRINTABLE)}


def tokenizer():
    vocabulary, merges = [SPELLING[byte] for byte in range(256)], []
    for word in [*(f" {word}" for word in WORDS), "\n\n", "'s", "  "]:
        spelt = [SPELLING[byte] for byte in word.encode()]
        for end in range(2, len(spelt) + 1):
            if "".join(spelt[:end]) not in vocabulary:
                vocabulary.append("".join(spelt[:end]))
                merges.append(["".join(spelt[: end - 1]), spelt[end - 1]])
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    level = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": True,
        "use_regex": True,
    }
    steps = [{"type": "Digits", "individual_digits": True}, level]
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": len(vocabulary) + index, "content": text, "special": True, **flags}
            for index, text in enumerate(CONTROLS)
        ],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "decoder": level,
        "model": {
            "type": "BPE",
            "vocab": {t: i for i, t in enumerate(vocabulary)},
            "merges": merges,
        },
    }


TOKENIZER = tokenizer()
VOCABULARY = TOKENIZER["model"]["vocab"]
IDS = {token["content"]: token["id"] for token in TOKENIZER["added_tokens"]}
SIZE = len(VOCABULARY) + len(CONTROLS)
CONFIG = {
    "model_type": "idefics3",
    "scale_factor": 2,
    "image_token_id": IDS["<image>"],
    "pad_token_id": 0,
    "eos_token_id": IDS["<end_of_utterance>"],
    "vision_config": {
        "hidden_size": siglip.WIDTH,
        "num_hidden_layers": siglip.BLOCKS,
        "num_attention_heads": 4,
        "intermediate_size": siglip.HIDDEN_WIDTH,
        "image_size": siglip.SIDE,
        "patch_size": siglip.PATCH,
    },
    "text_config": {
        "model_type": "llama",
        "hidden_size": WIDTH,
        "num_hidden_layers": BLOCKS,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "intermediate_size": HIDDEN_WIDTH,
        "vocab_size": SIZE,
        "rope_theta": 500,
        "max_position_embeddings": 4096,
        "pad_token_id": 0,
        "eos_token_id": IDS["<end_of_utterance>"],
    },
}


def published_tensors(seed=5):
    """Its output layer favours whole words and a few marks, to write something like text."""
    normal, kv_width = RandomFile("float32", seed=seed).normal, WIDTH // HEADS * KV_HEADS
    layers = {"connector.modality_projection.proj": (WIDTH, 4 * siglip.WIDTH)}
    norms = ["text_model.norm"]
    for block in (f"text_model.layers.{index}" for index in range(BLOCKS)):
        norms += [f"{block}.input_layernorm", f"{block}.post_attention_layernorm"]
        for role, outputs in {"q": WIDTH, "k": kv_width, "v": kv_width, "o": WIDTH}.items():
            layers[f"{block}.self_attn.{role}_proj"] = (outputs, WIDTH)
        layers |= {f"{block}.mlp.{role}_proj": (HIDDEN_WIDTH, WIDTH) for role in ("gate", "up")}
        layers[f"{block}.mlp.down_proj"] = (WIDTH, HIDDEN_WIDTH)
    tensors = {
        f"{name}.weight": normal(*shape, spread=1.5 * shape[1] ** -0.5)
        for name, shape in layers.items()
    }
    tensors |= {f"{name}.weight": 1 + normal(WIDTH, spread=0.1) for name in norms}
    tensors["text_model.embed_tokens.weight"] = normal(SIZE, WIDTH, spread=2)
    tensors |= {
        name: own for name, own in siglip.published_tensors().items() if ".head." not in name
    }
    output = normal(SIZE, WIDTH, spread=0.05)
    for text in [*(f" {word}" for word in WORDS), *'.,"\n']:
        output[VOCABULARY["".join(SPELLING[byte] for byte in text.encode())]] *= 8
    return {f"model.{name}": own for name, own in tensors.items()} | {"lm_head.weight": output}


def readout_weights():
    normal = RandomFile("float32", seed=6).normal
    return {
        "head_logits": normal(BLOCKS * HEADS),
        "keys.weight": normal(2 * RANK, siglip.WIDTH, spread=0.2),
        "keys.bias": normal(2 * RANK, spread=0.2),
        "query.weight": normal(RANK, WIDTH, spread=0.3),
        "query.bias": normal(RANK),
        "prior_gain": np.array(0.8, np.float32),
        "likeness_gain": np.array(3, np.float32),
    }


def publish(folder, tensors):
    folder.mkdir()
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))


class TinySmolvlm:
    def __init__(self, folder):
        self.folder, self.published = folder, folder / "hub"
        publish(self.published, published_tensors())
        self.model = self.convert("usual")
        self.env = self.places("usual")

    def places(self, name):
        return {
            "CAPTION_MODELS": str(self.folder / name),
            "XDG_CACHE_HOME": str(self.folder / name),
        }

    def convert(self, name, keep_float=False, openings=None, **chat):
        kit = smolvlm_kit(NAME, self.published, readout_weights(), BLOCKS, state_block=1)
        kit.header["keep_float"] = keep_float
        chat = kit.header["chat"] | chat
        kit.header["chat"] = {key: value for key, value in chat.items() if value is not None}
        if openings:
            add_openings(kit, *openings)
        kit.write(self.folder / name / f"{NAME}.kit")
        run(PROGRAM, "--pull", NAME, "--from", self.published, env=self.places(name))
        return self.folder / name / f"caption/models/{NAME}.cap"

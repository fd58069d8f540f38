"""A tiny random SigLIP checkpoint, a kit for it, and the model that the engine makes of them."""

import hashlib

import numpy as np
from safetensors.numpy import save_file

from tests.helpers import PROGRAM, run
from tests.tiny import decoders
from tests.tiny.encoders import GRID_WIDTH, add_image
from tests.tiny.layers import RandomFile
from tools.data.entries import KINDS, TRAITS, Entry
from tools.data.vocabulary import Vocabulary

REPOSITORY, REVISION, WEIGHTS = "tests/tiny-siglip", "c0ffee00" * 5, "model.safetensors"
SIDE, PATCH, BLOCKS, WIDTH, HIDDEN_WIDTH, SLOTS = 32, 8, 2, GRID_WIDTH, 96, 7
VOCABULARY = Vocabulary.build([f"{decoders.TEXT} an"], styles=1, min_count=1)
ENTRIES = [
    Entry("photo", "photo", plural="photos"),
    Entry("map", "graphic", plural="maps"),
    Entry("street map", "graphic", parent=1, plural="street maps"),
    Entry("dog", "animal", plural="dogs"),
    Entry("beagle", "animal", parent=3, plural="beagles"),
    Entry("border collie", "animal", parent=3, plural="border collies"),
    Entry("okapi", "animal", plural="okapis", article="an"),
    Entry("sheep", "animal", plural="sheep"),
    Entry("coat of arms", "object", plural="coats of arms"),
    Entry("luggage", "object", plural="luggage", number="mass"),
    Entry("table", "object", plural="tables"),
    Entry("ice axe", "object", plural="ice axes", article="an"),
]


def published_tensors():
    """Under the names that `transformers` gives them."""
    normal = RandomFile("float32", seed=1).normal
    norms = ["post_layernorm", "head.layernorm"]
    layers = {"head.attention.in_proj_": (3 * WIDTH, WIDTH)}
    layers["head.attention.out_proj."] = (WIDTH, WIDTH)
    layers["embeddings.patch_embedding."] = (WIDTH, 3, PATCH, PATCH)
    blocks = [f"encoder.layers.{index}" for index in range(BLOCKS)]
    for block in blocks:
        norms += [f"{block}.layer_norm1", f"{block}.layer_norm2"]
        for role in ("q", "k", "v", "out"):
            layers[f"{block}.self_attn.{role}_proj."] = (WIDTH, WIDTH)
    for part in [*blocks, "head"]:
        layers[f"{part}.mlp.fc1."] = (HIDDEN_WIDTH, WIDTH)
        layers[f"{part}.mlp.fc2."] = (WIDTH, HIDDEN_WIDTH)

    tensors = {"head.probe": normal(1, 1, WIDTH)}
    tensors["embeddings.position_embedding.weight"] = normal((SIDE // PATCH) ** 2, WIDTH)
    for name, shape in layers.items():
        tensors[f"{name}weight"] = normal(*shape, spread=np.prod(shape[1:]) ** -0.5)
        tensors[f"{name}bias"] = normal(shape[0], spread=0.05)
    for name in norms:
        tensors[f"{name}.weight"] = 1 + normal(WIDTH, spread=0.05)
        tensors[f"{name}.bias"] = normal(WIDTH, spread=0.05)
    return {f"vision_model.{name}": values for name, values in tensors.items()}


def encoder_kit(weights):
    """For the checkpoint at that path."""
    kit, content = RandomFile("int8"), weights.read_bytes()
    kit.header["name"] = "tiny"
    kit.header["source"] = {
        "family": "siglip",
        "repository": REPOSITORY,
        "revision": REVISION,
        "file": WEIGHTS,
        "bytes": len(content),
        "sha256": hashlib.sha256(content).hexdigest(),
        "licence": "Apache-2.0",
    }
    add_image(kit, SIDE, 127.5, 127.5)
    sizes = {"blocks": BLOCKS, "width": WIDTH, "heads": 4, "hidden_width": HIDDEN_WIDTH}
    kit.header["encoder"].update(
        kind="vit", cells_only=True, tanh_gelu=True, patch=PATCH, epsilon=1e-6, **sizes
    )
    layers = ("qkv", "project", "widen")
    smoothed = [f"vit.blocks.{block}.{layer}" for block in range(BLOCKS) for layer in layers]
    for name in [*smoothed, "pool.widen", "vit.cells"]:
        kit.add_tensor(f"calibration.{name}.shift", kit.normal(WIDTH, spread=0.1))
        kit.add_tensor(f"calibration.{name}.gain", 1 + kit.normal(WIDTH, spread=0.1))
    return kit


def add_memory(file):
    classes = sorted({entry.traits for entry in ENTRIES})
    file.header["memory"] = {
        "names": [entry.name for entry in ENTRIES],
        "plurals": [entry.plural for entry in ENTRIES],
        "kinds": sum(entry.category in KINDS for entry in ENTRIES),
        "slots": SLOTS,
        "classes": len(classes),
        "traits": TRAITS,
        "sure": 0.65,
        "vector_gain": 0.2,
    }
    links = [(entry.parent, classes.index(entry.traits)) for entry in ENTRIES]
    file.add_tensor("memory.traits.weight", np.float32(classes))
    file.add_tensor("memory.links.weight", np.float32(links))
    file.add_linear("memory.vectors", WIDTH, len(ENTRIES), 18)
    return file


def add_copy_decoder(file):
    language, first_name = VOCABULARY.language(), len(VOCABULARY.words)
    language["vocabulary"] = [*VOCABULARY.words, *(f"<name {n}>" for n in range(2 * SLOTS))]
    language["not_words"] += range(first_name, first_name + 2 * SLOTS)
    language.update(first_name=first_name, no_echoes=True, length_power=1)
    decoders.add_transformer(file, language=language)
    file.add_linear("gist", WIDTH, decoders.WIDTH, 12)  # it reads a unit vector here
    file.add_linear("slots.hidden", WIDTH + TRAITS + 3, decoders.HIDDEN_WIDTH)
    file.add_linear("slots.cell", decoders.HIDDEN_WIDTH, WIDTH)
    file.add_linear("slots.tokens", decoders.HIDDEN_WIDTH, 4 * decoders.WIDTH, 0.5)
    return file


class TinySiglip:
    def __init__(self, folder):
        self.published, self.kits = folder / "hub", folder / "kits"
        self.published.mkdir()
        save_file(published_tensors(), self.published / WEIGHTS)
        self.kit = add_copy_decoder(add_memory(encoder_kit(self.published / WEIGHTS)))
        self.kit.write(self.kits / "tiny.kit")
        places = {"CAPTION_MODELS": str(self.kits), "XDG_CACHE_HOME": str(folder)}
        run(PROGRAM, "--pull", "tiny", "--from", self.published, env=places)
        self.model = folder / "caption/models/tiny.cap"

"""Trains the read-out of a SmolVLM's heatmaps, and writes its kit."""

import argparse
from pathlib import Path

import torch
from huggingface_hub import snapshot_download

from tools.capfile.smolvlm_kit import PUBLISHED, SHORT_REQUEST, smolvlm_kit
from tools.data.corpus import read_photos
from tools.networks.smolvlm import Reference
from tools.training.readout import choose_photos, observe_all, pointing, state_block, train_readout

HELD_OUT = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=PUBLISHED)
    parser.add_argument("corpus", type=Path, help="photos with captions and boxes")
    parser.add_argument("--work", type=Path, required=True, help="keeps 1.8 MB a photo")
    parser.add_argument("--photos", type=int, default=600)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    repository, revision = PUBLISHED[arguments.name]
    wanted = ["*.json", "model.safetensors"]
    folder = Path(snapshot_download(repository, revision=revision, allow_patterns=wanted))
    reference = Reference(folder, torch.bfloat16)
    photos = choose_photos(read_photos(arguments.corpus), arguments.photos)
    observed = observe_all(reference, photos, SHORT_REQUEST, arguments.work)
    readout = train_readout(observed[HELD_OUT:], arguments.epochs)
    print(f"held-out words that point into their box: {pointing(readout, observed[:HELD_OUT]):.3f}")
    blocks = reference.model.config.text_config.num_hidden_layers
    kit = smolvlm_kit(arguments.name, folder, readout.state_dict(), blocks, state_block(reference))
    kit.write(arguments.output)


if __name__ == "__main__":
    main()

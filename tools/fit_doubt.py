"""Fits the probes by which a model knows pictures unlike those that it was trained on.

It writes them to the model's NAME.probes.json.
"""

import argparse
from pathlib import Path

from tools.capfile.supplement import add_to_supplement
from tools.data.corpus import read_photos
from tools.training.doubt import fit_probes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path, nargs="+", help="lists that it was trained on")
    parser.add_argument("--further", type=Path, required=True, help="as for tools.train_siglip2")
    parser.add_argument("--work", type=Path, required=True, help="a folder for grids")
    parser.add_argument("--into", type=Path, default=Path("models"), help="the folder to write in")
    arguments = parser.parse_args()
    photos = [photo for source in arguments.data for photo in read_photos(source)]
    probes = fit_probes(arguments.model, photos, arguments.further, arguments.work)
    print(add_to_supplement(arguments.model, arguments.into, "doubt", {"probes": probes}))


if __name__ == "__main__":
    main()

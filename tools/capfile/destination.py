"""Where an imported model goes, and how an importer fails."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

import torch

from tools.capfile.model_file import ModelFile
from tools.errors import CorpusError, ModelError


def cache_folder() -> Path:
    """The last place in which the engine looks for a name."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (cache if cache.is_absolute() else Path.home() / ".cache") / "caption/models"


def run_importer(
    parser: argparse.ArgumentParser, convert: Callable[[argparse.Namespace], ModelFile]
) -> None:
    """`convert` gives the file with its default name."""
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--name", help="what to call it in your cache")
    where.add_argument("-o", "--output", type=Path, help="a file to write, in place of the cache")
    arguments = parser.parse_args()
    if arguments.name and ("/" in arguments.name or arguments.name.startswith(".")):
        parser.error("--name cannot be a path; give -o for that")
    try:
        with torch.no_grad():
            file = convert(arguments)
        name = arguments.output.stem if arguments.output else arguments.name or file.header["name"]
        path = arguments.output or cache_folder() / f"{name}.cap"
        file.header["name"] = name
        file.write(path)
    except (ModelError, CorpusError, OSError) as error:
        sys.exit(f"import: {error}")
    print(f"Wrote {path}. Try: caption -m {arguments.output or name} photo.jpg")

"""A copy of a model that merges no tokens, and so runs the same network as the peers do."""

import json
from pathlib import Path
from typing import Any

from tools.capfile.model_file import PREAMBLE, ModelFile


def read_header(model: Path) -> tuple[dict[str, Any], int]:
    """With the members of its supplement, and the file's checksum."""
    with model.open("rb") as file:
        _, _, size, _, checksum = PREAMBLE.unpack(file.read(PREAMBLE.size))
        header = json.loads(file.read(size))
    for folder in (model.parent, Path("models")):
        if (supplement := folder / f"{header.get('name')}.probes.json").exists():
            members = json.loads(supplement.read_text())
            if members.pop("for") == header.get("kit", f"{checksum:016x}"):
                return members | header, checksum
    return header, checksum


def unmerged(model: Path, folder: Path) -> Path:
    """The model itself, if it merges nothing."""
    header, checksum = read_header(model)
    if not header.get("merging"):
        return model
    copy = folder / f"unmerged-{checksum:016x}" / model.name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        file = ModelFile.read(model)
        file.header = header | {"merging": {}}
        file.write(copy)
    return copy

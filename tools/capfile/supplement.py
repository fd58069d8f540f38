"""The small file beside a released model that holds what was learnt about it later."""

import json
from pathlib import Path
from typing import Any

from tools.capfile.model_file import PREAMBLE, ModelFile


def add_to_supplement(model: Path, folder: Path, key: str, value: Any) -> Path:
    """Sets one member of the model's NAME.probes.json in `folder`, and keeps the others."""
    header = ModelFile.read(model).header
    checksum = PREAMBLE.unpack_from(model.read_bytes())[-1]
    members = {"for": header.get("kit", f"{checksum:016x}")}
    path = folder / f"{header['name']}.probes.json"
    if path.exists():
        earlier = json.loads(path.read_text())
        if earlier["for"] == members["for"]:
            members = earlier
    members[key] = value
    lines = [f'"{name}": {json.dumps(own, separators=(",", ":"))}' for name, own in members.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return path

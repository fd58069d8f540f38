"""Counts the greedy texts of a float SmolVLM, with no rules, that equal those of `transformers`."""

import argparse
import os
import subprocess
from pathlib import Path

from PIL import Image

from tools.bench.engine import run_engine
from tools.capfile.model_file import ModelFile
from tools.capfile.smolvlm_kit import SHORT_REQUEST
from tools.networks.smolvlm import Reference

TOKENS = 32


def convert_float(program: Path, kit: ModelFile, published: Path, work: Path, name: str) -> Path:
    kit.header["keep_float"] = True
    kit.write(work / f"{name}.kit")
    places = {"CAPTION_MODELS": str(work), "XDG_CACHE_HOME": str(work.absolute())}
    command = [str(program), "-q", "--pull", name, "--from", str(published)]
    subprocess.run(command, env=os.environ | places, check=True)
    return work / f"caption/models/{name}.cap"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path)
    parser.add_argument("published", type=Path, help="a folder with the published files")
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument(
        "--work", type=Path, required=True, help="also gets float.cap, with the rules"
    )
    parser.add_argument("--program", type=Path, default=Path("build/caption"))
    arguments = parser.parse_args()
    program, work, kit = arguments.program, arguments.work, ModelFile.read(arguments.kit)
    convert_float(program, kit, arguments.published, work, "float").rename(work / "float.cap")
    kit.header["chat"]["plain_tokens"] = TOKENS
    model = convert_float(program, kit, arguments.published, work, "plain")
    reference, same = Reference(arguments.published), 0
    for photo in arguments.photos:
        view = reference.view(Image.open(photo))
        view.save(work / "view.png", icc_profile=None)
        (ours,) = run_engine(
            program, [work / "view.png"], ["-m", str(model), "--ask", SHORT_REQUEST]
        )
        theirs = reference.greedy(view, SHORT_REQUEST, TOKENS)
        is_same = ours["caption"].split() == theirs.split()
        same += is_same
        print(f"{photo}: {'same' if is_same else ours['caption']}: {theirs!r}", flush=True)
    print(f"{same} of {len(arguments.photos)} are the same")


if __name__ == "__main__":
    main()

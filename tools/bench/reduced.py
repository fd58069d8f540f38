"""Checks that CIDEr holds when big photos are decoded reduced, or from a HEIC's thumbnail."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from caption import Captioner
from caption import Image as EngineImage
from PIL import Image

from tools.bench.coco_metrics import coco_scores
from tools.data.corpus import read_photos


def as_jpeg(photo: Image.Image, folder: Path) -> Path:
    photo.resize((3600, 2700)).save(folder / "photo.jpg", quality=90)
    return folder / "photo.jpg"


def as_heic(photo: Image.Image, folder: Path) -> Path:
    """With a 320x240 thumbnail, as iPhones have."""
    photo.resize((640, 480)).save(folder / "photo.png", compress_level=0)
    command = ["heif-enc", "-q", "50", "-t", "320", "-p", "preset=ultrafast", "photo.png"]
    subprocess.run([*command, "-o", "photo.heic"], cwd=folder, check=True, capture_output=True)
    return folder / "photo.heic"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a list in any format that training reads")
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    photos, engine = read_photos(arguments.photos)[: arguments.count], Captioner(threads=1)
    savers: list[Callable[[Image.Image, Path], Path]] = [as_jpeg, as_heic]
    for save in savers:
        whole, reduced = [], []
        with tempfile.TemporaryDirectory() as folder:
            for photo in photos:
                path = save(Image.open(photo.path).convert("RGB"), Path(folder))
                whole.append(engine.caption(EngineImage.open(path)).text)
                reduced.append(engine.caption(path).text)
        before, after = (coco_scores(captions, photos)[1] for captions in (whole, reduced))
        error = (after - before).std() / len(photos) ** 0.5
        print(f"{path.suffix}: CIDEr {before.mean():.3f} whole, {after.mean():.3f} reduced", end="")
        print(f" (the difference's standard error is {error:.3f})", flush=True)


if __name__ == "__main__":
    main()

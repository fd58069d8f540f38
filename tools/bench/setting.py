"""What the parts of the benchmark share: the models, the photos, and the peers' files."""

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tools.bench.coco_metrics import coco_scores
from tools.bench.contestants import Ours, Rival, remembered
from tools.bench.convert import convert
from tools.bench.report import Results
from tools.bench.timing import write_photos
from tools.bench.unmerged import unmerged
from tools.capfile.smolvlm_kit import PUBLISHED
from tools.data.corpus import Photo, read_photos

CAPTIONERS = ("resnet50-lstm", "dinov2-transformer", "siglip2-transformer")


@dataclass
class Bench:
    build: Path
    peers: Path
    model: Sequence[str]
    llama_cpp: Path | None
    has_pytorch: bool
    references: Path | None
    big: Sequence[Path]
    folder_size: int
    written: int
    rounds: int
    threads: int
    converted: set[Path] = field(default_factory=set)

    @property
    def scratch(self) -> Path:
        return self.build / "bench"

    @cached_property
    def models(self) -> list[Path]:
        listing = subprocess.check_output([self.build / "caption", "--list-models", "--json"])
        installed = {entry["name"]: entry["file"] for entry in json.loads(listing) if entry["file"]}
        names = self.model or [name for name in (*CAPTIONERS, *PUBLISHED) if name in installed]
        return [Path(installed.get(name, name)) for name in names]

    @property
    def captioners(self) -> list[Path]:
        return [model for model in self.models if model.stem not in PUBLISHED]

    @property
    def language_models(self) -> list[Path]:
        return [model for model in self.models if model.stem in PUBLISHED]

    @cached_property
    def captioned(self) -> list[Photo]:
        return read_photos(self.references)[: self.folder_size] if self.references else []

    @cached_property
    def sources(self) -> list[Path]:
        return [photo.path for photo in self.captioned] or sorted(Path("samples").glob("*.jpg"))

    @cached_property
    def photos(self) -> list[Path]:
        return write_photos(self.sources, self.folder_size, self.scratch)

    @property
    def engines(self) -> list[str]:
        return ["onnxruntime", "pytorch"] if self.has_pytorch else ["onnxruntime"]

    def ours(self, model: Path) -> Ours:
        return Ours(self.build, model, self.threads)

    def forms(self, model: Path) -> list[Ours]:
        """As it is, and then without any merging. Each is named for a table."""
        forms = {model: f"`{model.stem}`"}
        forms.setdefault(unmerged(model, self.peers), f"`{model.stem}` without merging")
        return [Ours(self.build, path, self.threads, name) for path, name in forms.items()]

    def rival(self, engine: str, model: Path) -> Rival:
        """Its files are made, and its batch is chosen, unless an earlier run has done that."""
        files = self.peers / model.stem
        if model not in self.converted:
            with redirect_stdout(sys.stderr):
                convert(unmerged(model, self.peers), self.sources, files)
            self.converted.add(model)

        def try_out() -> int:
            with Rival(engine, files, 1) as trial:
                return trial.best_batch(self.photos)

        return Rival(
            engine, files, self.threads, int(remembered(files / f"{engine}-batch", try_out))
        )

    def scored(self, results: Results) -> Results:
        for row in results.values() if self.captioned else []:
            count = min(len(row["captions"]), len(self.captioned))
            scores, _ = coco_scores(row["captions"][:count], self.captioned[:count])
            row["CIDEr"] = scores["CIDEr"]
        return results

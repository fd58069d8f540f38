"""The folder that holds a training run, so that it can resume and be exported."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from tools.decoder import Decoder, Widths
from tools.encoder import Conv, Encoder, Join, MaxPool
from tools.files import replacing
from tools.vocabulary import Vocabulary

OPERATIONS = {kind.__name__: kind for kind in (Conv, Join, MaxPool)}


class TrainingError(Exception):
    pass


@dataclass
class Workspace:
    folder: Path

    @property
    def encoder_file(self) -> Path:
        return self.folder / "encoder.cap"

    def claim(self, stage: str, settings: dict[str, Any]) -> None:
        """Refuse to continue a stage that was begun with other settings."""
        path = self.folder / f"{stage}.json"
        if not path.exists():
            with replacing(path) as file:
                file.write(json.dumps(settings, indent=1).encode())
        earlier = json.loads(path.read_text())
        if changed := [key for key, value in settings.items() if earlier.get(key) != value]:
            raise TrainingError(
                f"{self.folder}: was begun with different {', '.join(changed)}; "
                "choose another --work folder"
            )

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.pt").exists()

    def save(self, name: str, content: object) -> None:
        with replacing(self.folder / f"{name}.pt") as file:
            torch.save(content, file)

    def load(self, name: str) -> Any:
        return torch.load(self.folder / f"{name}.pt")

    def save_encoder(self, encoder: Encoder) -> None:
        self.save("encoder", [(type(op).__name__, vars(op)) for op in encoder.operations])

    def load_encoder(self) -> Encoder:
        return Encoder([OPERATIONS[kind](**fields) for kind, fields in self.load("encoder")])

    def save_best(self, decoder: Decoder, vocabulary: Vocabulary, provenance: object) -> None:
        best = {"weights": decoder.state_dict(), "widths": asdict(decoder.widths)}
        self.save("best", {**best, "vocabulary": asdict(vocabulary), "provenance": provenance})

    def load_best(self) -> tuple[Decoder, Vocabulary, Any]:
        best = self.load("best")
        vocabulary = Vocabulary(**best["vocabulary"])
        channels = best["weights"]["key.weight"].shape[1]
        decoder = Decoder(len(vocabulary.words), channels, Widths(**best["widths"]))
        decoder.load_state_dict(best["weights"])
        return decoder.requires_grad_(False), vocabulary, best["provenance"]

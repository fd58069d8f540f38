"""The folder that holds a training run, so that it can resume and be exported."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from tools.data.files import replacing
from tools.data.vocabulary import Vocabulary
from tools.errors import TrainingError
from tools.networks.cnn import Cnn, Conv, Join, MaxPool
from tools.networks.decoders import AnyDecoder, from_saved, to_saved
from tools.networks.vit import StackShape, Vit

OPERATIONS = {kind.__name__: kind for kind in (Conv, Join, MaxPool)}


@dataclass
class Workspace:
    folder: Path
    decoder: str = "lstm"

    def path(self, name: str, suffix: str) -> Path:
        """Every kind of decoder can train on one folder's grids, each with files of its own."""
        shared = name in ("encoder", "grids") or self.decoder == "lstm"
        return self.folder / f"{name if shared else f'{self.decoder}-{name}'}{suffix}"

    @property
    def encoder_file(self) -> Path:
        return self.folder / "encoder.cap"

    def claim(self, stage: str, settings: dict[str, Any]) -> None:
        """Refuse to continue a stage that was begun with other settings."""
        path = self.path(stage, ".json")
        if not path.exists():
            with replacing(path) as file:
                file.write(json.dumps(settings, indent=1).encode())
        earlier = json.loads(path.read_text())
        if changed := [key for key in earlier | settings if earlier.get(key) != settings.get(key)]:
            raise TrainingError(
                f"{self.folder}: was begun with different {', '.join(changed)}; "
                "choose another --work folder"
            )

    def has(self, name: str) -> bool:
        return self.path(name, ".pt").exists()

    def save(self, name: str, content: object) -> None:
        with replacing(self.path(name, ".pt")) as file:
            torch.save(content, file)

    def load(self, name: str) -> Any:
        return torch.load(self.path(name, ".pt"))

    def save_encoder(self, encoder: Cnn | Vit) -> None:
        if isinstance(encoder, Vit):
            described = {"shape": asdict(encoder.shape), "settings": encoder.settings()}
            self.save("encoder", {**described, "weights": encoder.state_dict()})
        else:
            self.save("encoder", [(type(op).__name__, vars(op)) for op in encoder.operations])

    def load_encoder(self) -> Cnn | Vit:
        saved = self.load("encoder")
        if isinstance(saved, list):
            return Cnn([OPERATIONS[kind](**fields) for kind, fields in saved])
        vit = Vit(StackShape(**saved["shape"]), **saved["settings"])
        vit.load_state_dict(saved["weights"])
        return vit.requires_grad_(False)

    def save_best(self, decoder: AnyDecoder, vocabulary: Vocabulary, provenance: object) -> None:
        described = {"vocabulary": asdict(vocabulary), "provenance": provenance}
        self.save("best", {**to_saved(decoder), **described})

    def load_best(self) -> tuple[AnyDecoder, Vocabulary, Any]:
        best = self.load("best")
        decoder = from_saved(best).requires_grad_(False)
        return decoder, Vocabulary(**best["vocabulary"]), best["provenance"]

"""A tiny random SigLIP as `transformers` publishes it, with a kit and the model that it makes."""

import torch
from safetensors.torch import save_file
from transformers import SiglipVisionConfig, SiglipVisionModel

from tests.helpers import PROGRAM
from tests.parity.exported import pixels
from tests.tiny import siglip
from tests.tiny.siglip import ENTRIES, SIDE, WIDTH
from tools.capfile.kit import WEIGHTS, assemble, encoder_kit
from tools.capfile.naming import add_copy_decoder, add_memory, with_name_tokens
from tools.networks.copy_decoder import CopyDecoder
from tools.networks.memory import Memory
from tools.networks.vit import StackShape

VOCABULARY = with_name_tokens(siglip.VOCABULARY)


class ExportedSiglip:
    def __init__(self, folder):
        torch.manual_seed(5)
        config = SiglipVisionConfig(
            hidden_size=WIDTH,
            intermediate_size=96,
            num_hidden_layers=2,
            num_attention_heads=4,
            image_size=SIDE,
            patch_size=8,
        )
        whole = SiglipVisionModel(config).requires_grad_(False).eval()
        self.tower = getattr(whole, "vision_model", whole)
        for parameter in self.tower.parameters():
            parameter += torch.randn_like(parameter) / 20
        self.published, self.kits, self.model = folder / "hub", folder / "kits", folder / "tiny.cap"
        self.published.mkdir()
        tensors = {f"vision_model.{name}": own for name, own in self.tower.state_dict().items()}
        save_file(tensors, self.published / WEIGHTS)

        count = len(ENTRIES)
        self.memory = Memory(ENTRIES, torch.randn(count, WIDTH) / 50, torch.randn(count) / 4)
        self.network = CopyDecoder(len(VOCABULARY.words), WIDTH, StackShape(2, 48, 4, 80))
        for parameter in self.network.requires_grad_(False).parameters():
            parameter.mul_(1.5).add_(torch.randn_like(parameter) / 30)
        self.kit = encoder_kit(self.tower, self.published, pixels(range(32), SIDE))
        self.kit.header["name"] = "tiny"
        add_copy_decoder(add_memory(self.kit, self.memory), self.network, VOCABULARY)
        self.kit.write(self.kits / "tiny.kit")
        assemble(self.kit, self.published, self.model, PROGRAM)

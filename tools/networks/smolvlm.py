"""SmolVLM in `transformers`, fed as the engine feeds it."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from transformers import AutoTokenizer, Idefics3ForConditionalGeneration


class Reference:
    def __init__(self, folder: Path, dtype: torch.dtype = torch.float32) -> None:
        attention = {"vision_config": "sdpa", "text_config": "eager"}
        self.model: Any = Idefics3ForConditionalGeneration.from_pretrained(
            folder, dtype=dtype, attn_implementation=attention
        ).requires_grad_(False)
        self.tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        vision: Any = self.model.config.vision_config
        self.side: int = vision.image_size
        patches = self.side // vision.patch_size
        self.image_tokens: int = (patches // self.model.config.scale_factor) ** 2

    def view(self, photo: Image.Image) -> Image.Image:
        return photo.convert("RGB").resize((self.side, self.side), Image.Resampling.LANCZOS)

    def pixels(self, *views: Image.Image) -> Tensor:
        """[views, 3, side, side]"""
        levels = torch.from_numpy(np.stack([np.asarray(view) for view in views])).permute(
            0, 3, 1, 2
        )
        return (levels / 127.5 - 1).to(self.model.dtype)

    def prompt(self, request: str) -> list[int]:
        picture = f"<global-img>{'<image>' * self.image_tokens}"
        around = "<fake_token_around_image>"
        text = f"<|im_start|>User:{around}{picture}{around}{request}<end_of_utterance>\nAssistant:"
        tokens: list[int] = self.tokenizer(text)["input_ids"]
        return tokens

    def greedy(self, view: Image.Image, request: str, most_tokens: int) -> str:
        prompt = torch.tensor([self.prompt(request)])
        tokens = self.model.generate(
            input_ids=prompt,
            attention_mask=torch.ones_like(prompt),
            pixel_values=self.pixels(view)[None],
            max_new_tokens=most_tokens,
            do_sample=False,
        )
        text: str = self.tokenizer.decode(tokens[0, prompt.shape[1] :], skip_special_tokens=True)
        return text

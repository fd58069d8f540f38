"""What published models say of words: SigLIP's text vectors, and how likely GPT-2 finds a name.

Both are slow, so every answer is kept in the work folder.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer, SiglipModel

from tools.training.workspace import Workspace

LANGUAGE_MODEL = "distilbert/distilgpt2"
TEXT_TOKENS, PADDING = 64, 1  # SigLIP reads the last place, so shorter padding ruins its vectors
BATCH, SAVED_EVERY = 32, 32


@dataclass
class Pretrained:
    work: Workspace
    folder: Path  # of SigLIP's files

    @cached_property
    def siglip(self) -> Any:
        return SiglipModel.from_pretrained(self.folder).requires_grad_(False)

    @cached_property
    def text_tower(self) -> tuple[Tokenizer, Any]:
        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        return tokenizer, self.siglip.text_model.bfloat16()

    @cached_property
    def language_model(self) -> tuple[Any, Any]:
        model: Any = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL).requires_grad_(False)
        # Logits lie near -100, where bfloat16 is too coarse. Less their mean, they do not.
        model.lm_head.weight = torch.nn.Parameter(
            model.lm_head.weight - model.lm_head.weight.mean(0), requires_grad=False
        )
        return AutoTokenizer.from_pretrained(LANGUAGE_MODEL), model.bfloat16()

    def remembered(
        self, name: str, texts: Sequence[str], compute: Callable[[list[str]], Tensor]
    ) -> Tensor:
        known = dict(zip(*self.work.load(name), strict=True)) if self.work.has(name) else {}
        missing = sorted(set(texts) - set(known), key=len)
        starts = range(0, len(missing), BATCH)
        for count, start in enumerate(tqdm(starts, name, disable=not missing), 1):
            batch = missing[start : start + BATCH]
            known.update(zip(batch, compute(batch), strict=True))
            if count % SAVED_EVERY == 0 or count == len(starts):
                self.work.save(name, (list(known), torch.stack(list(known.values()))))
        return torch.stack([known[text] for text in texts])

    def vectors(self, texts: Sequence[str]) -> Tensor:
        """Of length one."""

        def compute(batch: list[str]) -> Tensor:
            tokenizer, tower = self.text_tower
            rows = [
                (tokenizer.encode(t).ids + [PADDING] * TEXT_TOKENS)[:TEXT_TOKENS] for t in batch
            ]
            return functional.normalize(tower(torch.tensor(rows)).pooler_output.float())

        return self.remembered("prompts", texts, compute)

    def log_probabilities(self, phrases: Sequence[str]) -> Tensor:
        """Of each as what a photo is said to be of."""

        def compute(batch: list[str]) -> Tensor:
            tokenizer, model = self.language_model
            start = len(tokenizer.encode("A photo of"))
            rows = [torch.tensor(tokenizer.encode(f"A photo of {text} in")) for text in batch]
            tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
            states = model.transformer(tokens[:, :-1]).last_hidden_state[:, start - 1 :]
            wanted = tokens[:, start:]
            logits = model.lm_head(states.contiguous()).float()
            losses = functional.cross_entropy(
                logits.flatten(0, 1), wanted.flatten(), reduction="none"
            )
            return -(losses.view_as(wanted) * (wanted != 0)).sum(1)

        return self.remembered("phrases", phrases, compute)

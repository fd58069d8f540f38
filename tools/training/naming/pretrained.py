"""What published models say of words: SigLIP 2's text vectors, and how usual GPT-2 finds a name."""

import queue
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from caption import Captioner
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer

from tools.training.trainer import digest
from tools.training.workspace import Workspace

BATCH = 64
TEXTS_A_SAVE = 2000


@dataclass
class Pretrained:
    """Each answer is kept in the work folder."""

    work: Workspace
    gpt2_folder: Path
    threads: int

    @cached_property
    def known_vectors(self) -> dict[str, Tensor]:
        if not self.work.has("text-vectors"):
            return {}
        return dict(zip(*self.work.load("text-vectors"), strict=True))

    def vectors(self, texts: Sequence[str]) -> Tensor:
        """Of length one, by the engine's text tower."""
        known, idle = self.known_vectors, queue.SimpleQueue[Captioner]()
        for _ in range(self.threads):
            idle.put(Captioner(self.work.encoder_file, threads=1))

        def embed(text: str) -> Tensor:
            engine = idle.get()
            try:
                return torch.tensor(engine.embed_text(text)).half()
            finally:
                idle.put(engine)

        missing = sorted(set(texts) - known.keys())
        with ThreadPoolExecutor(self.threads) as pool:
            for start in tqdm(range(0, len(missing), TEXTS_A_SAVE), "text vectors"):
                part = missing[start : start + TEXTS_A_SAVE]
                known.update(zip(part, pool.map(embed, part), strict=True))
                self.work.save("text-vectors", (list(known), torch.stack(list(known.values()))))
        return torch.stack([known[text] for text in texts]).float()

    def log_probabilities(self, phrases: Sequence[str]) -> Tensor:
        """Of each as what a photo is said to be of."""
        name = f"phrases-{digest(phrases)[:8]}"
        if not self.work.has(name):
            self.work.save(name, self.score_phrases(phrases))
        return torch.as_tensor(self.work.load(name))

    @torch.no_grad()
    def score_phrases(self, phrases: Sequence[str]) -> Tensor:
        model: Any = AutoModelForCausalLM.from_pretrained(self.gpt2_folder, dtype=torch.bfloat16)
        tokenizer: Any = AutoTokenizer.from_pretrained(self.gpt2_folder)
        start = len(tokenizer.encode("A photo of"))
        rows = tokenizer([f"A photo of {text} in" for text in phrases])["input_ids"]
        # GPT-2's logits lie far below zero, where bfloat16 is coarse. Softmax ignores the shift.
        words = model.lm_head.weight.float()
        words = (words - words.mean(0)).bfloat16()
        scores = torch.zeros(len(rows))
        for batch in tqdm(torch.tensor(list(map(len, rows))).argsort().split(BATCH), "phrases"):
            tokens = torch.nn.utils.rnn.pad_sequence([torch.tensor(rows[at]) for at in batch], True)
            states = model.transformer(tokens[:, :-1]).last_hidden_state[:, start - 1 :]
            wanted, logits = tokens[:, start:], states.flatten(0, 1) @ words.T
            losses = functional.cross_entropy(logits.float(), wanted.flatten(), reduction="none")
            scores[batch] = -(losses.view_as(wanted) * (wanted != 0)).sum(1)
        return scores

"""A language model in our engine, in llama.cpp and in `transformers`, each writing greedily.

Run as a module, it writes once with `transformers`, so that its memory can be measured.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from caption import Captioner
from PIL import Image

SHORT = "Write a short caption for this image."
LONG = "Describe this image in detail."
MOST_TOKENS = 60


@dataclass
class Writing:
    start: float = field(default_factory=time.perf_counter)
    marks: list[tuple[float, str]] = field(default_factory=list)  # a time, and the text until then

    def add(self, piece: str) -> None:
        self.marks.append((time.perf_counter(), (self.marks[-1][1] if self.marks else "") + piece))

    def first_sentence(self) -> tuple[str, float]:
        """Its text, and the seconds from the file's name to its end."""
        ended = (mark for mark in self.marks if re.search(r"[.!?]\"?\s*$", mark[1]))
        end, text = next(ended, self.marks[-1])
        return text.strip(), end - self.start

    def words_a_second(self) -> float:
        (start, first), (end, last) = self.marks[0], self.marks[-1]
        return (len(last.split()) - len(first.split())) / (end - start)


class OurWriter:
    """At a low effort no other model checks its text, as none checks a peer's."""

    name = "caption"

    def __init__(self, program: Path, model: Path, threads: int) -> None:
        self.engine = Captioner(model, threads)
        self.command = [str(program), "--effort", "low", "-m", str(model), "-j", str(threads)]

    def write(self, photo: Path, request: str) -> Writing:
        writing = Writing()
        ask, limit = (None, 0) if request == SHORT else (request, MOST_TOKENS * 5 // 6)
        self.engine.caption(photo, ask=ask, max_words=limit, effort="low", on_text=writing.add)
        return writing

    def cold_command(self, photo: Path) -> list[str]:
        return [*self.command, str(photo)]


class LlamaWriter:
    """Its chat mode, kept running. It encodes a second view, whose time is taken off."""

    PROMPT = b"\n> "

    def __init__(self, build: Path, text: Path, vision: Path, threads: int) -> None:
        kinds = (path.stem.rsplit("-")[-1].upper() for path in (vision, text))
        self.name = "llama.cpp, {} encoder and {} decoder".format(*kinds)
        self.command = [
            *(str(build / "bin/llama-mtmd-cli"), "-m", str(text), "--mmproj", str(vision)),
            *f"--temp 0 -t {threads} -c 512 -n {MOST_TOKENS} -fa on".split(),
        ]
        self.log, pipe = tempfile.NamedTemporaryFile(), subprocess.PIPE  # noqa: SIM115
        self.process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, stderr=self.log)
        self.say("")

    def say(self, line: str, writing: Writing | None = None) -> None:
        assert self.process.stdin and self.process.stdout
        os.write(self.process.stdin.fileno(), f"{line}\n".encode() if line else b"")
        if writing:
            echo = b""
            while not echo.endswith(f"{line}\n".encode()) and self.process.poll() is None:
                echo += os.read(self.process.stdout.fileno(), 1)
        piece = b""
        while not piece.endswith(self.PROMPT):
            piece = os.read(self.process.stdout.fileno(), 4096)
            if not piece:
                raise RuntimeError(Path(self.log.name).read_text())
            if writing and (text := piece.removesuffix(self.PROMPT).strip(b"\n")):
                writing.add(text.decode(errors="replace"))

    def write(self, photo: Path, request: str) -> Writing:
        self.say("/clear")
        writing, logged = Writing(), Path(self.log.name).stat().st_size
        self.say(f"/image {photo}")
        self.say(request, writing)
        log = Path(self.log.name).read_bytes()[logged:].decode(errors="replace")
        stamps = re.findall(r"(\d+)\.(\d+)\.(\d+)\.\d+ I encoding mtmd batch", log)
        starts = [
            60 * int(minute) + int(second) + int(part) / 1e3 for minute, second, part in stamps
        ]
        writing.start += starts[-1] - starts[0]  # every view but one, encoded and read
        return writing

    def cold_command(self, photo: Path) -> list[str]:
        return [*self.command, "--image", str(photo), "-p", SHORT, "-n", "12"]

    def close(self) -> None:
        self.process.communicate()
        self.log.close()


class TransformersWriter:
    def __init__(self, folder: Path, precision: str, threads: int) -> None:
        import torch

        from tools.networks.smolvlm import Reference

        torch.set_num_threads(threads)
        self.name = f"transformers, {precision}"
        self.reference = Reference(folder, getattr(torch, precision))
        self.reference.model.set_attn_implementation("sdpa")
        self.command = [sys.executable, "-m", __spec__.name, str(folder), precision, str(threads)]

    def write(self, photo: Path, request: str) -> Writing:
        import torch

        reference, writing = self.reference, Writing()

        def note(tokens: Any, *_: Any) -> bool:
            piece = reference.tokenizer.decode(tokens[0, -1:], skip_special_tokens=True)
            writing.add(piece)
            return request == SHORT and "." in piece

        prompt = torch.tensor([reference.prompt(request)])
        reference.model.generate(
            input_ids=prompt,
            attention_mask=torch.ones_like(prompt),
            pixel_values=reference.pixels(reference.view(Image.open(photo)))[None],
            max_new_tokens=MOST_TOKENS,
            do_sample=False,
            stopping_criteria=[note],
        )
        return writing

    def cold_command(self, photo: Path) -> list[str]:
        return [*self.command, str(photo)]


if __name__ == "__main__":
    folder, precision, threads, photo = sys.argv[1:]
    TransformersWriter(Path(folder), precision, int(threads)).write(Path(photo), SHORT)

"""What a language model saves by writing four texts side by side: drafts, and clients' answers."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from time import perf_counter
from urllib.parse import urlencode

from caption import Captioner, Image
from caption._native import Handle, Job, call, library
from caption._options import new_options

from tools.bench.fairness import Server, serving
from tools.bench.report import table, times
from tools.bench.setting import Bench
from tools.bench.writers import LONG, MOST_TOKENS

OPENINGS = ("A", "The", "There is", "This is")
CLIENTS = 4


def write_drafts(
    engine: Captioner, source: dict[str, Handle], openings: Sequence[str]
) -> tuple[float, list[str]]:
    """The seconds and the texts. `source` is the jobs' one "image" or "grid"."""
    options = [new_options(engine._model, {"prompt": own, "effort": "low"}) for own in openings]
    shared = {member: handle._as_parameter_ for member, handle in source.items()}
    jobs = (Job * len(options))(*(Job(options=own._as_parameter_, **shared) for own in options))
    start = perf_counter()
    if library.caption_describe_batch(engine._context, jobs, len(jobs)):
        raise next(job.error.as_exception() for job in jobs if not job.result)
    seconds, results = perf_counter() - start, [Handle("result", job.result) for job in jobs]
    return seconds, [library.caption_result_sentence(own, 0).contents.text for own in results]


def draft_cells(bench: Bench, model: Path) -> list[str]:
    """Each opening has its turn as the single draft, since they lead to texts of unlike length."""
    engine = Captioner(model, bench.threads)
    one, four = {"image": 0.0, "grid": 0.0}, {"image": 0.0, "grid": 0.0}
    for turn, photo in enumerate(bench.photos[: len(OPENINGS)]):
        image = Image.open(photo, engine.input_side)._handle
        grid = Handle("grid", call("encode", engine._context, image))
        for member, handle in {"image": image, "grid": grid}.items():
            alone, (text,) = write_drafts(engine, {member: handle}, [OPENINGS[turn]])
            together, texts = write_drafts(engine, {member: handle}, OPENINGS)
            if texts[turn] != text:
                raise RuntimeError("a draft changed when it was written beside others")
            one[member] += alone
            four[member] += together
    return [times(four[member] / one[member]) for member in one]


def answer(server: Server, most_tokens: int, photo: Path) -> str:
    query = urlencode({"ask": LONG, "max-tokens": most_tokens, "effort": "low"})
    connection = server.send(query, photo)
    text: str = json.load(connection.getresponse())["caption"]
    connection.close()
    return text


def serve(bench: Bench, model: Path, clients: int) -> tuple[list[float], list[str]]:
    """Words a second in all, about new photos and then about the same again, and the answers."""
    rates = []
    with serving(bench.build, "-m", str(model), "-j", str(bench.threads)) as server:
        answer(server, 1, bench.photos[CLIENTS])  # to warm up
        for _ in range(2):
            start = perf_counter()
            with ThreadPoolExecutor(clients) as pool:
                texts = list(pool.map(partial(answer, server, MOST_TOKENS), bench.photos[:CLIENTS]))
            rates.append(len(" ".join(texts).split()) / (perf_counter() - start))
    return rates, texts


def client_cells(bench: Bench, model: Path) -> list[str]:
    (alone, texts), (together, shared_texts) = serve(bench, model, 1), serve(bench, model, CLIENTS)
    if texts != shared_texts:
        raise RuntimeError("an answer changed when it was written beside others")
    pairs = zip(alone, together, strict=True)
    return [f"{four:.0f} against {one:.0f} ({times(four / one)})" for one, four in pairs]


def four_beside_one(bench: Bench) -> str:
    titles = ["Model", "Four drafts' time, from the photo", "From its grid"]
    titles += ["Four clients' words/s, on new photos", "On photos that the server holds"]
    rows = (
        [f"`{model.stem}`", *draft_cells(bench, model), *client_cells(bench, model)]
        for model in bench.language_models
    )
    return table(titles, rows)

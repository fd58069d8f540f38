"""Measures how well a search finds photos by their captions, and where its heatmaps point."""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from caption import Captioner, Image, Index
from numpy.typing import NDArray

from tools.bench.grounding import point_shares
from tools.data.corpus import Photo, read_photos, read_text
from tools.data.nouns import named_boxes

GOOD_SCORE = 0.5
FLOAT_BATCH = 16
Scores = NDArray[np.float64]  # [queries, photos]; query i describes photo i


def recall(scores: Scores) -> dict[str, float]:
    """A tie counts against the right photo."""
    ranks = (scores >= scores.diagonal()[:, None]).sum(1)
    return {"queries": len(ranks), "first": np.mean(ranks == 1), "in_ten": np.mean(ranks <= 10)}


def search_scores(index: Index, photos: Sequence[Photo], queries: Sequence[str]) -> Scores:
    columns = {photo.path: column for column, photo in enumerate(photos)}
    scores = np.zeros((len(queries), len(photos)))
    for row, query in enumerate(queries):
        for found in index.find(query, limit=0, min_score=0):
            scores[row, columns[found.file]] = found.score
    return scores


def shown(scores: Scores) -> dict[str, float]:
    """What the default least score lets through."""
    is_shown = scores >= GOOD_SCORE
    return {"right_one_shown": is_shown.diagonal().mean(), "shown": np.median(is_shown.sum(1))}


def float_vectors(published: Path, photos: Sequence[Photo], queries: Sequence[str]) -> list[Any]:
    """Those of the queries, and those of the photos."""
    import PIL.Image
    import torch
    import transformers
    from torch.nn.functional import normalize

    from tools.capfile.kit import MIDDLE, text_tokens

    torch.set_grad_enabled(False)
    model: Any = transformers.SiglipModel.from_pretrained(published)
    size, bilinear = (model.config.vision_config.image_size,) * 2, PIL.Image.Resampling.BILINEAR
    resized = [PIL.Image.open(photo.path).convert("RGB").resize(size, bilinear) for photo in photos]
    pixels = torch.from_numpy(np.array(resized)).permute(0, 3, 1, 2) / MIDDLE[0] - 1
    tokens = text_tokens(published, queries, model.config.text_config.max_position_embeddings)
    vectors = (
        normalize(torch.cat([tower(batch).pooler_output for batch in inputs.split(FLOAT_BATCH)]))
        for tower, inputs in ((model.text_model, tokens), (model.vision_model, pixels))
    )
    return [own.numpy() for own in vectors]


def pointing(captioner: Captioner, photos: Sequence[Photo]) -> dict[str, float]:
    """Each word of a photo's first caption that names something with a box is a query."""
    trials = []
    for photo in photos:
        image = Image.open(photo.path, captioner.input_side)
        words = [word.strip(".,") for word in photo.captions[0].lower().split()]
        for position, boxes in named_boxes(words, photo.boxes).items():
            trials.append((captioner.locate(image, words[position]).focus, boxes))
    return point_shares(trials)


def report(name: str, figures: dict[str, float]) -> None:
    rounded = {key: round(float(value), 3) for key, value in figures.items()}
    print(name, json.dumps(rounded), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.retrieval", description=__doc__)
    add = parser.add_argument
    add("references", type=Path, help="photos with captions; the first of each is its query")
    add("--model", default="siglip2-transformer")
    add("--queries", type=Path, nargs="*", default=[], help="files of a line a photo, in order")
    add("--float", type=Path, metavar="FOLDER", help="the published model, to run in PyTorch")
    add("--pointing", action="store_true", help="test heatmaps against the photos' boxes")
    add("--threads", type=int, default=0)
    arguments = parser.parse_args()
    photos = read_photos(arguments.references)
    captions = [photo.captions[0] for photo in photos]
    sets = {"captions": captions}
    sets |= {path.name: read_text(path).splitlines() for path in arguments.queries}
    with tempfile.TemporaryDirectory() as scratch:
        paths, file = [photo.path for photo in photos], Path(scratch, "index")
        index = Index(*paths, file=file, model=arguments.model, threads=arguments.threads)
        for name, queries in sets.items():
            scores = search_scores(index, photos, queries)
            report(name, recall(scores) | shown(scores))
    if arguments.pointing:
        report("pointing", pointing(Captioner(arguments.model, arguments.threads), photos))
    if arguments.float:
        texts, pictures = float_vectors(arguments.float, photos, captions)
        report("captions, in float", recall(texts @ pictures.T))


if __name__ == "__main__":
    main()

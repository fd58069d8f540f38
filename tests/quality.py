"""Scores a model on pictures in ../shared that it was not trained on."""

from statistics import fmean

from tests.helpers import SHARED, Command
from tools.bench.grounding import invention, pointing
from tools.bench.open_world import EVERY_TAG
from tools.data.corpus import json_records, read_photos
from tools.data.vocabulary import split_words
from tools.training.cider import Cider


def cider(records, photos):
    references = [list(map(split_words, photo.captions)) for photo in photos]
    scorer, pairs = Cider(references), zip(records, references, strict=True)
    return fmean(scorer.scores([split_words(r["caption"])], own)[0] for r, own in pairs)


def wikipedia_cider(model, step):
    photos = read_photos(SHARED / "open-world/captioned.jsonl")[::step]
    return cider(Command(model).records(*(photo.path for photo in photos)), photos)


def everyday_scores(model):
    photos = read_photos(SHARED / "corpus/coco-val.jsonl")[::4]
    records = Command(model).records(*(photo.path for photo in photos))
    return {
        "cider": cider(records, photos),
        "doubted": fmean("doubt" in record for record in records),
        **pointing(records, photos),
        **invention(records, photos),
    }


def open_world(model, name, step):
    lines = list(json_records(SHARED / f"open-world/{name}.jsonl"))[::step]
    paths = [SHARED / "open-world" / line["file_name"] for line in lines]
    return list(zip(lines, Command(model).records(*paths, *EVERY_TAG), strict=True))

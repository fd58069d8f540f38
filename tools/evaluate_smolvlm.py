"""Scores any model as a language model is: naming, kind, reading, habits, CIDEr, pointing."""

import argparse
import json
import resource
from collections import Counter
from pathlib import Path
from statistics import fmean

from tools.bench.coco_metrics import coco_scores
from tools.bench.engine import run_engine
from tools.bench.grounding import pointing
from tools.bench.open_world import has_bad_habit, kind_scores, names, reads
from tools.data.corpus import Record, json_records, read_photos


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags go to the program.", allow_abbrev=False
    )
    parser.add_argument("folder", type=Path, help="with things, kinds and text .jsonl")
    parser.add_argument("everyday", type=Path, help="coco-val.jsonl")
    parser.add_argument(
        "--photos", type=int, default=200, help="of those that it marks as held out"
    )
    parser.add_argument("--every", type=int, default=1, help="take only each Nth thing")
    parser.add_argument("--records", type=Path, help="also keep them in this file, to read")
    parser.add_argument("--program", type=Path, default=Path("build/caption"))
    arguments, flags = parser.parse_known_args()
    lists = {
        name: list(json_records(arguments.folder / f"{name}.jsonl"))
        for name in ("text", "kinds", "things")
    }
    lists["things"] = lists["things"][:: arguments.every]
    marked = zip(read_photos(arguments.everyday), json_records(arguments.everyday), strict=True)
    photos = [photo for photo, line in marked if line.get("karpathy_heldout")][: arguments.photos]

    def caption(paths: list[Path]) -> list[Record]:
        return run_engine(arguments.program, paths, flags) if paths else []

    found = {
        name: caption([arguments.folder / line["file_name"] for line in lines])
        for name, lines in lists.items()
    }
    found["everyday"] = caption([photo.path for photo in photos])
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    if arguments.records:
        arguments.records.write_text(json.dumps(found))
    pairs = {name: list(zip(lines, found[name], strict=True)) for name, lines in lists.items()}
    scores = {
        "naming": fmean(names(line, record["caption"]) for line, record in pairs["things"]),
        "kind": kind_scores(pairs["kinds"])["kind"],
        "reading": fmean(reads(line, record["caption"]) for line, record in pairs["text"]),
        "preamble_or_loop": fmean(
            has_bad_habit(r["caption"]) for own in found.values() for r in own
        ),
        "models": {name: Counter(record["model"] for record in own) for name, own in found.items()},
        "cpu_seconds": used.ru_utime + used.ru_stime,
    }
    if photos:
        cider = coco_scores([record["caption"] for record in found["everyday"]], photos)[0]["CIDEr"]
        scores |= {"CIDEr": cider, **pointing(found["everyday"], photos)}
    print(json.dumps(scores, indent=1))


if __name__ == "__main__":
    main()

import json
from pathlib import Path

from tests.helpers import BUILD, run

SCORE = BUILD / "caption-score"


def write_lines(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def score(results, references, **options):
    write_lines("results.json", results)
    write_lines("references.json", references)
    return json.loads(run(SCORE, "results.json", "references.json", "--json", **options).stdout)

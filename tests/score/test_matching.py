import json
import random
from itertools import takewhile
from pathlib import Path

from tests.helpers import BUILD, run


def shared_parts(one, other):
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def test_a_path_goes_to_the_one_reference_that_ends_most_like_it():
    rng = random.Random(0)

    def path():
        folders = rng.choices(["a", "b", "ab", "a-b", "a.b"], k=rng.randrange(4))
        return "/".join([*folders, rng.choice(["x.jpg", "ax.jpg", "y.jpg"])])

    known = sorted({path() for _ in range(60)})
    lines = [json.dumps({"file": own, "caption": f"is n{i}"}) for i, own in enumerate(known)]
    Path("references.jsonl").write_text("\n".join(lines))
    results, taken, unmatched = [], set(), 0
    for wanted in (path() for _ in range(300)):
        parts = [shared_parts(wanted, own) for own in known]
        best = parts.index(max(parts))
        is_clear = max(parts) > 0 and parts.count(max(parts)) == 1
        taken |= {best} if is_clear else set()
        unmatched += not is_clear
        results.append({"file": wanted, "caption": f"is n{best}"})
    Path("results.json").write_text(json.dumps(results))
    done = run(BUILD / "caption-score", "results.json", "references.jsonl", "--json")
    scores = json.loads(done.stdout)
    assert (scores["matched"], scores["unmatched_results"]) == (len(taken), unmatched)
    assert scores["ROUGE_L"] == 1 and unmatched > 0

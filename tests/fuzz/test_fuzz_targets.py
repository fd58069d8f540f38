import random
from pathlib import Path

import pytest

from tests.fuzz.seeds import SEEDS
from tests.helpers import BUILD, run

FINDINGS = Path(__file__).parent / "findings"


@pytest.mark.parametrize("reader", SEEDS)
def test_findings_and_seeded_mutations_do_no_harm(reader):
    rng, seeds = random.Random(0), list(SEEDS[reader]())
    for index in range(300):
        content = bytearray(rng.choice(seeds))
        digits = [at for at, byte in enumerate(content[:4000]) if chr(byte).isdecimal()]
        content[rng.choice(digits or range(len(content)))] = rng.choice(b"0123456789-\xff")
        Path(f"case-{index}").write_bytes(content[: rng.randrange(len(content) * 5)])
    cases = [*Path().glob("case-*"), *FINDINGS.glob(f"{reader}-*")]
    assert run(BUILD / f"tests/fuzz/replay_{reader}", *cases).stdout == ""

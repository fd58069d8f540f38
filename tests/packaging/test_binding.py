import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from caption import Captioner, CaptionError, Grid, Image, Translator

from tests.helpers import CAT, DEFAULT, PROGRAM, ROOT, SAMPLES, Command, read_lines, run

pytestmark = pytest.mark.plain_build
# Ray asks cloud metadata services where it runs, even with usage statistics off.
LOOPBACK_ONLY = [
    "unshare",
    "-rn",
    "sh",
    "-c",
    'PATH=$PATH:/sbin ip link set lo up && exec "$@"',
    "-",
]


def test_the_binding_agrees_with_the_command(cli, tiny):
    flags = "--beam 4 --top 4 --prompt a --ban dog --region 0,0,0.5,1 --min-words 3 --max-words 6"
    record = cli.record(CAT, *flags.split(), "--attention")
    engine = Captioner(tiny.int8)
    options = {"beam": 4, "prompt": "a", "ban": ["dog"], "region": (0, 0, 0.5, 1)}
    for source in (CAT, CAT.read_bytes(), Image.open(CAT), engine.encode(CAT)):
        result = engine.caption(source, **options, min_words=3, max_words=6)
        assert [c.text for c in (result, *result.alternatives)] == [
            c["caption"] for c in record["candidates"]
        ]
        assert result.words[1].attention[3] == pytest.approx(
            record["words"][1]["attention"][3], rel=1e-3
        )
    assert [word.unknown for word in engine.caption(CAT, explain="a zeppelin").words] == [
        False,
        True,
    ]


def test_failures_are_exceptions(tiny):
    engine = Captioner(tiny.int8)
    with pytest.raises(CaptionError, match=r"missing\.jpg: No such file"):
        engine.caption("missing.jpg")
    with pytest.raises(CaptionError, match="beam"):
        engine.caption(CAT, beam=0)
    with pytest.raises(ValueError, match="bytes"):
        Grid((14, 14, 64), b"short")


def test_the_translator_agrees_with_the_command():
    result = Translator().translate("A man rides a horse.")
    assert (
        result.text + "\n"
        == run(PROGRAM.with_name("caption-translate"), "A man rides a horse.").stdout
    )
    assert result.source_words == ["a", "man", "rides", "a", "horse"]
    with pytest.raises(CaptionError, match="cannot caption"):
        Captioner("en-de").caption(CAT)


def test_threads_can_share_a_captioner(tiny):
    engine, photos = Captioner(tiny.int8), list(SAMPLES.glob("*.jpg")) * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(engine.caption, photos)) == list(map(engine.caption, photos))


def test_a_two_worker_ray_job_equals_one_run():
    if subprocess.run([*LOOPBACK_ONLY, "true"]).returncode != 0:
        pytest.skip("needs a network namespace")
    Path("broken.jpg").touch()
    Path("list").write_text(
        "".join(f"{p}\n" for p in [*SAMPLES.glob("*.jpg"), Path("broken.jpg").absolute()])
    )
    local_cluster = (
        "import ray, runpy;"
        "ray.init('local', num_cpus=3, include_dashboard=False, _node_ip_address='127.0.0.1');"
        f"runpy.run_path('{ROOT}/docs/examples/ray_job.py', run_name='__main__')"
    )
    with tempfile.TemporaryDirectory() as short:  # Ray's socket paths have a length limit
        env = {
            "PYTHONPATH": str(ROOT / "src/python"),
            "RAY_TMPDIR": short,
            "RAY_USAGE_STATS_ENABLED": "0",
        }
        env |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # so that it uses loopback
        run(
            *LOOPBACK_ONLY,
            sys.executable,
            "-c",
            local_cluster,
            "list",
            "out",
            2,
            env={**os.environ, **env},
        )
    rows = {row["file"]: row for part in Path("out").iterdir() for row in read_lines(part)}
    records = Command(DEFAULT).records("--files-from", "list", status=1)
    assert len(rows) == len(records) == 6
    for record in records:
        assert rows[record["file"]]["caption"] == record.get("caption")
        confidence = rows[record["file"]]["confidence"] or 0
        assert confidence == pytest.approx(record.get("confidence", 0), rel=1e-3)

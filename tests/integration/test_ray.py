import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.helpers import DEFAULT, ROOT, SAMPLES, Command, read_lines, run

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

import os
from pathlib import Path

import pytest

from tests.helpers import BUILD, CAT, run
from tests.systems import linux_only, needs_loader


@linux_only("only Linux has cgroups")
@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/a/b\n", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        ("0::/\n", {"cpu.max": "50000 100000"}, 1),
        ("0::/\n", {"cpu.max": "max 100000"}, 2**31 - 1),
        (
            "5:memory:/x\n3:cpu,cpuacct:/docker/x\n",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            2,
        ),
    ],
)
def test_cores_follow_the_cgroup_quota_and_the_affinity_mask(membership, files, limit):
    for name, text in {"membership": membership, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    done = run(*pinned, BUILD / "tests/kernels/print_core_limit", "membership", ".")
    assert done.stdout == f"{limit} 1\n"


@needs_loader
def test_optional_libraries_load_only_when_needed(cli, tiny):
    def loaded(*arguments):
        return cli(*arguments, env={"LD_DEBUG": "files"}).stderr

    assert not any(name in loaded(CAT) for name in ("openblas", "libheif", "libtiff"))
    assert "openblas" in loaded(CAT, "-m", tiny.float)

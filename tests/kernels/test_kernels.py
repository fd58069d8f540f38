import os
import platform
from pathlib import Path

import pytest

from tests.helpers import BUILD, CAT, ROOT, SAMPLES, run

CHECK = "tests/kernels/check_kernels"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates CPUs from x86-64")


def hashes(*command):
    return dict(line.split() for line in run(*command).stdout.splitlines())


@pytest.fixture(scope="module")
def native():
    return hashes(BUILD / CHECK)


def test_every_kernel_set_gives_the_same_bits(native):
    assert {"portable", "emulated-avx512vnni"} <= native.keys()
    assert len(set(native.values())) == 1


@on_x86
@pytest.mark.plain_build
def test_neon_gives_the_same_bits_under_qemu(native, tmp_path):
    run(
        "make", "-j2", "-C", ROOT, "CC=aarch64-linux-gnu-gcc", f"BUILD={tmp_path}", tmp_path / CHECK
    )
    for cpu, has_dot in {"max": True, "cortex-a53": False}.items():
        arm = hashes("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu, tmp_path / CHECK)
        assert ("neondot" in arm) == has_dot
        assert set(arm.values()) == {native["portable"]}


@on_x86
@pytest.mark.plain_build
def test_the_same_binary_runs_on_a_cpu_without_avx(cli):
    old = run("qemu-x86_64", "-cpu", "qemu64", *cli.start, CAT, "--json", "--attention")
    assert old.stdout == cli(CAT, "--json", "--attention").stdout


def test_a_switch_forces_each_kernel_set(cli, native):
    expected = cli.records(SAMPLES, "--attention")
    for name in native.keys() - {"emulated-avx512vnni"}:
        assert cli.records(SAMPLES, "--attention", env={"CAPTION_KERNELS": name}) == expected
    assert "cannot run" in cli.refusal(CAT, status=2, env={"CAPTION_KERNELS": "mmx"})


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


def test_optional_libraries_load_only_when_needed(cli, tiny):
    def loaded(*arguments):
        return cli(*arguments, env={"LD_DEBUG": "files"}).stderr

    assert not any(name in loaded(CAT) for name in ("openblas", "libheif", "libtiff"))
    assert "openblas" in loaded(CAT, "-m", tiny.float)

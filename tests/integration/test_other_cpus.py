"""The kernels and the program on CPUs that qemu emulates."""

import platform

import pytest

from tests.helpers import BUILD, CAT, ROOT, run
from tests.kernels.checker import CHECK, hashes

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates CPUs from x86-64")


@on_x86
@pytest.mark.plain_build
def test_neon_gives_the_same_bits_under_qemu(tmp_path):
    native = hashes(BUILD / CHECK)
    run(
        "make", "-j2", "-C", ROOT, "CC=aarch64-linux-gnu-gcc", f"BUILD={tmp_path}", tmp_path / CHECK
    )
    sets = {"max": ["i8mm", "neondot"], "neoverse-n1": ["neondot"], "cortex-a53": []}
    for cpu, fastest in sets.items():
        arm = hashes("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu, tmp_path / CHECK)
        assert [name for name in arm if name in sets["max"]] == fastest
        assert set(arm.values()) == {native["portable"]}


@on_x86
@pytest.mark.plain_build
def test_the_same_binary_runs_on_a_cpu_without_avx(cli):
    old = run("qemu-x86_64", "-cpu", "qemu64", *cli.start, CAT, "--json", "--attention")
    assert old.stdout == cli(CAT, "--json", "--attention").stdout

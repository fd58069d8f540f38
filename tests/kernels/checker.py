"""Runs check_kernels.c, which prints a hash of the results of each kernel set."""

from tests.helpers import run

CHECK = "tests/kernels/check_kernels"


def hashes(*command):
    return dict(line.split() for line in run(*command).stdout.splitlines())

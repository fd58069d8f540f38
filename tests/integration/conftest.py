import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import PROGRAM


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="session")
def pulled(users_cache):
    """Gives a real model's file, from the user's cache or that of another environment."""

    def pull(name, env=users_cache):
        done = subprocess.run([PROGRAM, "-q", "--pull", name], env=env, capture_output=True)
        if done.returncode != 0 and not os.environ.get("CI"):
            pytest.skip(f"{name} cannot be pulled: {done.stderr.decode()}")
        assert done.returncode == 0, done.stderr
        cache = env.get("XDG_CACHE_HOME") or Path(env["HOME"], ".cache")
        return Path(cache, f"caption/models/{name}.cap")

    return pull

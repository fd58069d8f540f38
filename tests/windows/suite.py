"""Runs the light tests against the Windows wheel: suite.py BUILD [pytest's arguments].

Start it from the repository's root with a Windows Python, which it installs the wheel into. BUILD
holds the zip and the wheels, and has the tests' own programs in windows-x86_64/tests.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

HEAVY = ("parity", "tools", "integration")
TESTS_FAILED = 1


def main(build, *arguments):
    version = re.findall(r'CAPTION_VERSION "(.*)"', Path("src/caption.h").read_text("utf-8"))[0]
    pip = "-m pip install --quiet --force-reinstall --no-warn-script-location --no-index".split()
    subprocess.run([sys.executable, *pip, "-f", build, f"caption=={version}"], check=True)
    programs = Path(sysconfig.get_path("platlib"), "caption/bin")
    shutil.copytree(Path(build, "windows-x86_64/tests"), programs / "tests", dirs_exist_ok=True)
    # The tests' own programs find the DLLs by PATH.
    path = os.pathsep.join([str(programs), os.environ["PATH"]])
    env = os.environ | {"CAPTION_BUILD": str(programs), "PYTHONUTF8": "1", "PATH": path}
    env["CAPTION_ZIP"] = os.path.abspath(f"{build}/caption-{version}-windows-x86_64.zip")
    pytest = "-m pytest -o pythonpath=. -n auto --maxprocesses 8 --dist worksteal".split()
    # A test that hangs is named and ended.
    pytest += "-o faulthandler_timeout=300 -o faulthandler_exit_on_timeout=true".split()
    ignored = [f"--ignore=tests/{folder}" for folder in HEAVY]
    command = [sys.executable, *pytest, *ignored, *arguments]
    status = subprocess.call(command, env=env)
    if status == TESTS_FAILED and "CAPTION_LINUX" in env:
        print("Wine itself may fail to start a process, so these get a second try.", flush=True)
        status = subprocess.call([*command, "--last-failed"], env=env)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

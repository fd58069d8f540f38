"""For `pip install .`: compiles against this system's libraries. `make wheel` bundles them."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

SHARED = "libcaption.dylib" if sys.platform == "darwin" else "libcaption.so"


class BuildWithEngine(build_py):
    def run(self) -> None:
        super().run()
        package = Path(self.build_lib, "caption")
        with tempfile.TemporaryDirectory() as build:
            flags = f"CFLAGS=-O3 {os.environ.get('CFLAGS', '')}"
            make = ["make", f"-j{os.cpu_count()}", f"BUILD={build}", flags, "all"]
            subprocess.run(make, check=True)
            shutil.copy(Path(build, SHARED), package)
            (package / "bin").mkdir(exist_ok=True)
            for program in Path(build).glob("caption*"):
                shutil.copy(program, package / "bin")
        shutil.copytree("models", package / "models", dirs_exist_ok=True)


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=re.findall(r'CAPTION_VERSION "(.*)"', Path("src/caption.h").read_text())[0],
    distclass=BinaryDistribution,
    cmdclass={"build_py": BuildWithEngine, "bdist_wheel": WheelForAnyPython},
)

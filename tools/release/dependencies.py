"""Gathers the headers, libraries and licences that one platform is built against.

CACHE/PLATFORM gets include/, lib/, bin/ (DLLs), sysroot/ (glibc 2.28) and licences/, with
owners.json, which says whose each shared library is.
"""

import argparse
import json
import os
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools.release.fetch import Debian, conda_packages, pins, run

# We need only their headers: the first two are nothing else, and the rest are optional.
HEADERS = (
    ("libstb-dev", "0.0~git20220908", "stb"),
    ("libxxhash-dev", "0.8.1", "xxhash.h"),
    ("libheif-dev", "1.15.1", "*/libheif"),
    ("libraw-dev", "0.20.2", "libraw"),
)
JOBS = f"-j{os.cpu_count()}"


@dataclass
class Toolchain:
    platform: str
    host: str
    cc: str
    ar: str

    def archive(self, source: Path, library: Path, *flags: str) -> None:
        run(*shlex.split(self.cc), "-O2", *flags, "-c", source, "-o", source.with_suffix(".o"))
        run(*shlex.split(self.ar), "rcs", library, source.with_suffix(".o"))


def copy(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    run("cp", "-a", source, folder)


def build_cjson(tools: Toolchain, source: Path, out: Path) -> None:
    # Windows' own printf would write 1e-05 as 1e-005.
    flags = ("-DCJSON_HIDE_SYMBOLS", "-D__USE_MINGW_ANSI_STDIO=1")
    tools.archive(source / "cJSON.c", out / "lib/libcjson.a", *flags)
    copy(source / "cJSON.h", out / "include/cjson")


def build_utf8proc(tools: Toolchain, source: Path, out: Path) -> None:
    tools.archive(source / "utf8proc.c", out / "lib/libutf8proc.a", "-DUTF8PROC_STATIC")
    copy(source / "utf8proc.h", out / "include")


def build_isal(tools: Toolchain, source: Path, out: Path) -> None:
    arch = {"linux-x86_64": "", "windows-x86_64": "mingw"}.get(tools.platform, "noarch")
    cpu = "base_aliases" if arch == "noarch" else "x86_64"
    settings = [f"arch={arch}", f"host_cpu={cpu}", f"CC={tools.cc}", f"AR={tools.ar}", "AS=nasm"]
    settings += ["units=igzip", "STRIP_gcc=", "have_threads=n"]
    run("make", JOBS, "-f", "Makefile.unx", "lib", *settings, cwd=source)
    shutil.copy(source / "bin/isa-l.a", out / "lib/libisal.a")
    for header in ("crc.h", "igzip_lib.h", "types.h"):
        copy(source / "include" / header, out / "include/isa-l")


def build_microhttpd(tools: Toolchain, source: Path, out: Path) -> None:
    unused = "shared https curl doc examples dauth nls".split()
    settings = [f"--host={tools.host}", f"CC={tools.cc}", f"AR={tools.ar}", "CFLAGS=-O2"]
    settings += [f"RANLIB={tools.ar} s", *(f"--disable-{part}" for part in unused)]
    run("./configure", *settings, cwd=source)
    run("make", JOBS, "-C", "src/microhttpd", "libmicrohttpd.la", "AUTOMAKE=:", cwd=source)
    copy(source / "src/microhttpd/.libs/libmicrohttpd.a", out / "lib")
    copy(source / "src/include/microhttpd.h", out / "include")


# conda-forge lacks these for some platform, or links them to far more than we use.
COMPILED: tuple[tuple[str, str, Callable[[Toolchain, Path, Path], None]], ...] = (
    ("cjson", "1.7.15", build_cjson),
    ("utf8proc", "2.8.0", build_utf8proc),
    ("libisal", "2.30.0", build_isal),
    ("libmicrohttpd", "0.9.75", build_microhttpd),
)


def add_conda_packages(platform: str, cache: Path, prefix: Path) -> None:
    owners = {}
    for package in conda_packages(platform, cache):
        root = package / "Library" if (package / "Library").exists() else package
        name = package.name.rsplit("-", 1)[0]
        for part in ("include", "lib", "bin", "ssl", "*-conda-linux-gnu/sysroot"):
            for folder in root.glob(part):
                run("cp", "-al", "--remove-destination", folder, prefix)
        for file in (*root.glob("lib/*.so*"), *root.glob("bin/*.dll"), *root.glob("ssl/*.pem")):
            owners[file.name] = name
        licence = json.loads((package / "info/index.json").read_text())["license"]
        (prefix / "licences" / name).mkdir(parents=True)
        (prefix / "licences" / name / "ABOUT").write_text(
            f"{package.name}, as conda-forge built it. Licence: {licence}\n"
        )
        for file in package.glob("info/licenses/*"):
            copy(file, prefix / "licences" / name)
    (prefix / "owners.json").write_text(json.dumps(owners))


def add_headers(debian: Debian, prefix: Path) -> None:
    for name, version, pattern in HEADERS:
        package = debian.binary(name, version)
        for header in (package / "usr/include").glob(pattern):
            copy(header, prefix / "include")
        for licence in package.glob("usr/share/doc/*/copyright"):
            copy(licence, prefix / "licences" / name)


def add_compiled(tools: Toolchain, debian: Debian, cache: Path, prefix: Path) -> None:
    for name, version, build in COMPILED:
        source = debian.source(name, version)
        built = cache / "compiled" / tools.platform / source.name
        if not built.exists():
            print(f"compiling {name} for {tools.platform}", flush=True)
            scratch = built.with_name("partial")
            shutil.rmtree(scratch, ignore_errors=True)
            copy(source, scratch)
            (scratch / "out/lib").mkdir(parents=True)
            build(tools, scratch / source.name, scratch / "out")
            (scratch / "out").rename(built)
            shutil.rmtree(scratch)
        shutil.copytree(built, prefix, dirs_exist_ok=True)
        copy(source / "debian/copyright", prefix / "licences" / source.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("platform", "cache", "host", "cc", "ar"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    for ours in ("MAKEFLAGS", "CFLAGS", "CPPFLAGS", "LDFLAGS"):
        os.environ.pop(ours, None)
    cache = Path(arguments.cache).resolve()
    prefix = cache / arguments.platform
    recipe = repr((pins(arguments.platform), Path(__file__).read_text()))
    stamp = cache / f"{arguments.platform}.ready"
    if stamp.exists() and stamp.read_text() == recipe:
        return
    stamp.unlink(missing_ok=True)
    shutil.rmtree(prefix, ignore_errors=True)
    prefix.mkdir(parents=True)
    debian = Debian(cache)
    add_conda_packages(arguments.platform, cache, prefix)
    add_headers(debian, prefix)
    tools = Toolchain(arguments.platform, arguments.host, arguments.cc, arguments.ar)
    add_compiled(tools, debian, cache, prefix)
    stamp.write_text(recipe)


if __name__ == "__main__":
    main()

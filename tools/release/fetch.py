"""Fetches pinned packages of conda-forge and Debian 12, each only once.

As a command, it merges the packages of one table of conda.toml into CACHE/TABLE.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
import urllib.request
from pathlib import Path

DEBIAN_KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Shows what the command said only if it fails."""
    env = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, errors="replace")
    if done.returncode != 0:
        raise SystemExit(f"{done.stdout}{done.stderr}{' '.join(map(str, command))} failed")
    return done.stdout


def pins(table: str) -> dict[str, str]:
    return dict(tomllib.loads(Path(__file__).with_name("conda.toml").read_text())[table])


def conda_packages(table: str, cache: Path) -> list[Path]:
    return [conda_package(name, sha256, cache) for name, sha256 in pins(table).items()]


def conda_package(name: str, sha256: str, cache: Path) -> Path:
    folder = cache / "conda" / name
    if folder.exists():
        return folder
    # Only a release's own environment has it.
    from rattler import Channel, package_streaming

    print(f"fetching {name}", flush=True)
    with urllib.request.urlopen(f"{Channel('conda-forge').base_url}{name}.conda", timeout=300) as r:
        content = r.read()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise SystemExit(f"{name} does not have the checksum that conda.toml gives")
    archive, partial = Path(f"{folder}.conda"), Path(f"{folder}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    archive.write_bytes(content)
    package_streaming.extract(archive, partial)
    archive.unlink()
    return partial.rename(folder)


class Debian:
    """Uses this system's mirror, with lists of its own, so that apt's settings stay as they are.

    A pin is the makers' version. Debian's fixes to that version come with it.
    """

    def __init__(self, cache: Path) -> None:
        self.folder = cache / "debian"
        self.has_lists = False

    def apt(self, *arguments: str, cwd: Path) -> None:
        state = self.folder / "apt"
        settings = {
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::State::Lists": state / "lists",
            "Dir::Cache": state,
        }
        apt = ["apt-get", *(f"-o{name}={value}" for name, value in settings.items())]
        if not self.has_lists:
            (state / "lists/partial").mkdir(parents=True, exist_ok=True)
            (state / "sources.list").write_text(self.sources())
            run(*apt, "update")
            self.has_lists = True
        run(*apt, *arguments, cwd=cwd)

    @staticmethod
    def sources() -> str:
        listing = ["apt-get", "indextargets", "--no-release-info", "--format"]
        known = set(run(*listing, "$(REPO_URI) $(RELEASE)").splitlines())
        mirrors = sorted(m for m in known if m.endswith((" bookworm", " bookworm-security")))
        if not mirrors:
            raise SystemExit("Releases are built on Debian 12, and apt has no source for it here.")
        return "".join(
            f"{kind} [signed-by={DEBIAN_KEYS}] {mirror} main\n"
            for mirror in mirrors
            for kind in ("deb", "deb-src")
        )

    def start(self, name: str) -> Path:
        print(f"fetching {name}", flush=True)
        scratch = self.folder / "partial"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        return scratch

    def source(self, name: str, version: str) -> Path:
        folder = self.folder / f"{name}-{version}"
        if not folder.exists():
            scratch = self.start(name)
            self.apt("source", name, cwd=scratch)
            if not (scratch / folder.name).exists():
                raise SystemExit(f"Debian 12 no longer has version {version} of {name}")
            (scratch / folder.name).rename(folder)
        return folder

    def binary(self, name: str, version: str) -> Path:
        folder = self.folder / f"{name}-{version}"
        if not folder.exists():
            scratch = self.start(name)
            self.apt("download", f"{name}={version}*", cwd=scratch)
            run("dpkg-deb", "--extract", *scratch.glob("*.deb"), scratch / "files")
            (scratch / "files").rename(folder)
        return folder


def main() -> None:
    table, cache = sys.argv[1], Path(sys.argv[2]).resolve()
    shutil.rmtree(cache / table, ignore_errors=True)
    for package in conda_packages(table, cache):
        run("cp", "-alT", "--remove-destination", package, cache / table)


if __name__ == "__main__":
    main()

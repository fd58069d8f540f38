"""Makes the files of a release under BUILD, from what was compiled in BUILD/PLATFORM."""

import argparse
import base64
import hashlib
import re
import tarfile
import tomllib
import zipfile
from pathlib import Path

from tools.release import stage

VERSION = re.findall(r'CAPTION_VERSION "(.*)"', Path("src/caption.h").read_text())[0]
PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
WHEEL_TAGS = {
    "linux-x86_64": "manylinux_2_28_x86_64",
    "linux-aarch64": "manylinux_2_28_aarch64",
    "windows-x86_64": "win_amd64",
}
PYPI_MOST_BYTES = 100_000_000

Contents = dict[str, Path]


def files_in(folder: Path, under: str) -> Contents:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return {f"{under}/{file.relative_to(folder)}": file for file in files}


def write_zip(path: Path, contents: Contents, texts: dict[str, str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, file in contents.items():
            archive.write(file, name)
        for name, text in texts.items():
            archive.writestr(name, text)


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def write_archive(platform: str, staged: Path, build: Path) -> Path:
    top = f"caption-{VERSION}-{platform}"
    contents = files_in(staged, top) | files_in(Path("models"), f"{top}/models")
    contents |= files_in(Path("docs"), f"{top}/docs")
    contents |= {f"{top}/{name}": Path(name) for name in ("README.md", "CHANGELOG.md", "LICENSE")}
    if platform.startswith("windows"):
        write_zip(build / f"{top}.zip", contents, {})
        return build / f"{top}.zip"
    with tarfile.open(build / f"{top}.tar.gz", "w:gz", compresslevel=6) as archive:
        for name, file in contents.items():
            archive.add(file, name, filter=without_owner)
    return build / f"{top}.tar.gz"


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(name: str, tag: str, contents: Contents, info: dict[str, str], build: Path) -> Path:
    folder = f"{name}-{VERSION}.dist-info"
    # Some systems keep pure packages apart, and the two wheels must fill one folder.
    wheel = f"Wheel-Version: 1.0\nGenerator: caption\nRoot-Is-Purelib: false\nTag: py3-none-{tag}\n"
    texts = {f"{folder}/{file}": text for file, text in (info | {"WHEEL": wheel}).items()}
    record = [record_line(member, file.read_bytes()) for member, file in contents.items()]
    record += [record_line(member, text.encode()) for member, text in texts.items()]
    texts[f"{folder}/RECORD"] = "".join(record) + f"{folder}/RECORD,,\n"
    path = build / f"{name}-{VERSION}-py3-none-{tag}.whl"
    write_zip(path, contents, texts)
    if path.stat().st_size > PYPI_MOST_BYTES:
        path.unlink()
        raise SystemExit(f"{path.name} would be over PyPI's limit of 100 MB")
    return path


def metadata(name: str, summary: str, *more: str) -> str:
    fields = ("Metadata-Version: 2.1", f"Name: {name}", f"Version: {VERSION}")
    return "".join(f"{line}\n" for line in (*fields, f"Summary: {summary}", *more))


def write_engine_wheel(platform: str, staged: Path, build: Path) -> Path:
    binding = Path("src/python/caption")
    contents = {f"caption/{f.name}": f for f in (*binding.glob("*.py"), binding / "py.typed")}
    scripts = "".join(f"{name} = {entry}\n" for name, entry in PROJECT["scripts"].items())
    info = {
        "entry_points.txt": f"[console_scripts]\n{scripts}",
        "METADATA": metadata(
            PROJECT["name"],
            PROJECT["description"],
            f"License: {PROJECT['license']}, and for bundled libraries see caption/licences",
            f"Requires-Python: {PROJECT['requires-python']}",
            f"Requires-Dist: caption-models=={VERSION}",
            "Description-Content-Type: text/markdown",
            "",
            Path(PROJECT["readme"]).read_text(),
        ),
    }
    contents |= files_in(staged, "caption")
    return write_wheel("caption", WHEEL_TAGS[platform], contents, info, build)


def write_models_wheel(build: Path) -> Path:
    summary = "The models and kits that come with caption; each one's card gives its licence"
    info = {"METADATA": metadata("caption-models", summary)}
    contents = files_in(Path("models"), "caption/models")
    return write_wheel("caption_models", "any", contents, info, build)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("dlls", "stage", "archive", "wheel", "models"))
    parser.add_argument("platform")
    parser.add_argument("build", type=Path)
    parser.add_argument("dependencies", type=Path)
    a = parser.parse_args()
    compiled, prefix = a.build / a.platform, a.dependencies / a.platform
    staged = compiled / "staged"
    if a.step == "dlls":
        stage.put_dlls_beside(compiled, a.platform, prefix)
    elif a.step == "stage":
        stage.stage(a.platform, compiled, prefix, staged)
    elif a.step == "archive":
        print(write_archive(a.platform, staged, a.build))
    elif a.step == "wheel":
        print(write_engine_wheel(a.platform, staged, a.build))
    else:
        print(write_models_wheel(a.build))


if __name__ == "__main__":
    main()

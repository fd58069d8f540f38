"""Lays out what an archive and a wheel both hold: the programs, the engine and their libraries."""

import json
import re
import shutil
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

from tools.release.fetch import run

# What the engine loads as it runs, which no linker can tell us.
LOADED = {
    "linux": "libcurl.so.4 libcrypto.so.3 libsqlite3.so.0 liblcms2.so.2 libtiff.so.6 libxml2.so.16",
    "windows": "libcurl.dll libcrypto-3-x64.dll sqlite3.dll lcms2.dll tiff.dll libxml2.dll",
}
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so\.\d|ld-linux.*")
WINDOWS = re.compile(
    r"(api-ms-win-crt-.*|kernel32|msvcrt|advapi32|user32|shell32|ole32|ws2_32|crypt32|bcrypt"
    r"|secur32|iphlpapi|dnsapi|wldap32|normaliz|ntdll|shlwapi|psapi|wsock32)\.dll",
    re.IGNORECASE,
)
# Its threads and parts of its C library are linked in.
MINGW_LICENCE = Path("/usr/share/doc/mingw-w64-common/copyright")
PATCHELF = Path(sys.executable).with_name("patchelf")
TOOLS = {
    "linux-x86_64": "x86_64-linux-gnu-",
    "linux-aarch64": "aarch64-linux-gnu-",
    "windows-x86_64": "x86_64-w64-mingw32-",
}


def needed_by(file: Path, platform: str) -> list[str]:
    """Leaves out what the system is sure to have, and the engine."""
    listing = run(f"{TOOLS[platform]}objdump", "-p", file)
    names = re.findall(r"^\s*(?:NEEDED|DLL Name:)\s+(\S+)", listing, flags=re.MULTILINE)
    return [n for n in names if not (GLIBC.fullmatch(n) or WINDOWS.fullmatch(n) or "caption" in n)]


def bundled(ours: Iterable[Path], platform: str, prefix: Path) -> dict[str, Path]:
    """Each library that must come with our files, by the name under which it is asked for."""
    system = platform.split("-")[0]
    folder = prefix / ("bin" if system == "windows" else "lib")
    offered = {file.name.lower(): file for file in folder.iterdir()}
    wanted = LOADED[system].split() + [name for file in ours for name in needed_by(file, platform)]
    found: dict[str, Path] = {}
    while wanted:
        name = wanted.pop()
        if name.lower() not in offered:
            raise SystemExit(f"{name} is needed, and no package in conda.toml has it")
        file = offered[name.lower()]
        if file.name not in found:
            found[file.name] = file
            wanted += needed_by(file, platform)
    return found


def copy(file: Path, to: Path) -> Path:
    to.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(file, to))


def private_name(name: str) -> str:
    """A process holds one library of each name, and ours must not stand in for the system's."""
    return name.replace("lib", "libcaption-", 1)


def bind_to_itself(library: Path) -> None:
    """Has the effect of linking with -Bsymbolic.

    libvips makes the system's libxml2 global, and ours would then call into it. patchelf cannot add
    the entry that prevents this, so it adds another, which we retag.
    """
    dt_debug, dt_symbolic, entry = 21, 16, struct.Struct("<QQ")
    run(PATCHELF, "--add-debug-tag", library)
    found = re.findall(r"at offset (0x\w+) contains (\d+)", run("readelf", "--dynamic", library))
    start, count = (int(number, 0) for number in found[0])
    content = bytearray(library.read_bytes())
    for at in range(start, start + count * entry.size, entry.size):
        if entry.unpack_from(content, at)[0] == dt_debug:
            entry.pack_into(content, at, dt_symbolic, 0)
    library.write_bytes(content)


def stage_linux(ours: list[Path], libraries: dict[str, Path], platform: str, root: Path) -> None:
    names = {name: private_name(name) for name in libraries}
    files = {copy(libraries[name], root / "lib" / new): new for name, new in names.items()}
    for file in ours:
        files[copy(file, root / ("" if file.suffix == ".so" else "bin") / file.name)] = ""
    names["libcaption.so.0"] = "libcaption.so"
    for file, soname in files.items():
        run(f"{TOOLS[platform]}strip", "--strip-unneeded", file)
        for name in run(PATCHELF, "--print-needed", file).split():
            if name in names:
                run(PATCHELF, "--replace-needed", name, names[name], file)
        if soname:
            run(PATCHELF, "--set-soname", soname, file)
        search = {"lib": "$ORIGIN", "bin": "$ORIGIN/..:$ORIGIN/../lib"}
        run(PATCHELF, "--set-rpath", search.get(file.parent.name, "$ORIGIN/lib"), file)
    for name in LOADED["linux"].split():
        bind_to_itself(root / "lib" / names[name])


def stage_windows(ours: list[Path], libraries: dict[str, Path], platform: str, root: Path) -> None:
    for file in ours:
        run(f"{TOOLS[platform]}strip", copy(file, root / "bin" / file.name))
    for name, file in libraries.items():
        copy(file, root / "bin" / name)
    copy(MINGW_LICENCE, root / "licences/mingw-w64/copyright")


def stage_licences(shipped: Iterable[str], prefix: Path, root: Path) -> None:
    owners = json.loads((prefix / "owners.json").read_text())
    used = {owners[name] for name in shipped}
    for folder in (prefix / "licences").iterdir():
        is_compiled_in = not (folder / "ABOUT").exists()
        if is_compiled_in or folder.name in used:
            shutil.copytree(folder, root / "licences" / folder.name)
    copy(Path("LICENSE"), root / "licences/caption/LICENSE")
    copy(Path("src/report/assets/labels.LICENSE"), root / "licences/caption/labels.LICENSE")
    copy(Path(__file__).with_name("licences.txt"), root / "licences/README.txt")


def stage(platform: str, build: Path, prefix: Path, root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    ours = [*build.glob("engine/caption*"), *build.glob("caption-decode*")]
    ours += [file for file in build.glob("engine/libcaption.*") if file.suffix != ".a"]
    libraries = bundled(ours, platform, prefix)
    shipped = list(libraries)
    if platform.startswith("windows"):
        stage_windows(ours, libraries, platform, root)
    else:
        stage_linux(ours, libraries, platform, root)
        shipped.append(copy(prefix / "ssl/cacert.pem", root / "lib/cacert.pem").name)
    stage_licences(shipped, prefix, root)


def put_dlls_beside(build: Path, platform: str, prefix: Path) -> None:
    for name, file in bundled(build.glob("*.exe"), platform, prefix).items():
        copy(file, build / name)

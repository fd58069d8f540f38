"""Fails if C code reaches upwards, or does what only platform/ or a main may do."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom. A folder includes only itself, those before it, and caption.h.
LAYERS = """platform base kernels model image text encoder decoder search generate check import
    pipeline api score report catalogue serve cli/common""".split()
# What stands above the library reaches it only through caption.h. It shares these three, which
# know nothing of models.
LIBRARY = LAYERS[: LAYERS.index("api") + 1]
SHARED = ("platform", "base", "image")
# What some system lacks, or does in a way that the rest of the code must not depend on.
SYSTEM_FUNCTIONS = """dlopen dlsym dladdr1 mmap flock sched_getaffinity getauxval fopen stat rename
    remove realpath getenv stpcpy memmem mempcpy memrchr strcasestr strchrnul strsep getline
    vasprintf open_memstream expf logf powf""".split()
SYSTEM_CALLS = (
    rf"(?<![\w.>])({'|'.join(SYSTEM_FUNCTIONS)})\("
    r'|"/(proc|sys|dev)/|\b(PATH_MAX|_WIN32|__APPLE__|__linux__)\b'
    r"|<(sys/\w+|unistd|fcntl|dirent|poll|windows)\.h>"
)
PRINTING = r"\b(stderr|stdout|complain|printf|puts)\b"


def layer_of(path: str) -> str:
    parts = path.split("/")
    return "/".join(parts[:2]) if parts[0] == "cli" else parts[0]


def may_include(layer: str, other: str) -> bool:
    if other in (layer, "caption.h"):
        return True
    below = LAYERS[: LAYERS.index(layer)] if layer in LAYERS else LAYERS  # a program is above all
    return other in below


def is_private(layer: str) -> bool:
    return layer in LIBRARY and layer not in SHARED


def faults(name: str, code: str) -> Iterator[str]:
    layer = layer_of(name)
    code = re.sub(r"/\*.*?\*/", "", code, flags=re.DOTALL)
    if layer not in (*LAYERS, "caption.h") and not layer.startswith("cli/"):
        yield "is in no layer"
    for included in re.findall(r'^#include "(.*)"', code, flags=re.MULTILINE):
        if not may_include(layer, layer_of(included)):
            yield f"includes {included}, which is not below it"
        elif layer not in LIBRARY and is_private(layer_of(included)):
            yield f"includes {included}, which is private to the library"
    if layer != "platform" and re.search(SYSTEM_CALLS, code):
        yield "does what belongs in platform/"
    if not name.endswith("/main.c") and re.search(r"\b_?exit\(", code):
        yield "exits, which only a main may"
    if not layer.startswith(("cli/", "platform")) and re.search(PRINTING, code):
        yield "prints, which only a program may"


def main() -> None:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else "src")
    found = [
        f"{path}: {fault}"
        for path in sorted(root.rglob("*.[ch]"))
        for fault in faults(path.relative_to(root).as_posix(), path.read_text())
    ]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()

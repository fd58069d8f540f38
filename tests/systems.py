"""What the tests do differently on each system, and every reason to skip one there."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

LINUX = sys.platform == "linux"
WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
EXE = ".exe" if WINDOWS else ""
LIBRARY = "libcaption" + {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
CONSOLE = Path(__file__).parent / "windows/console.py"

if not WINDOWS:
    import resource


def linux_only(reason):
    return pytest.mark.skipif(not LINUX, reason=reason)


def not_on_windows(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)


def not_under_wine(reason):
    return pytest.mark.skipif(WINE, reason=reason)


def has_dll(name):
    """Only on Windows may an optional library be absent. Elsewhere its tests then fail."""
    folders = os.get_exec_path()
    return not WINDOWS or any(Path(folder, f"{name}.dll").exists() for folder in folders)


def needs_dll(name):
    return pytest.mark.skipif(not has_dll(name), reason=f"the optional {name}.dll is not installed")


needs_tesseract = needs_dll("libtesseract-5")
needs_raw = needs_dll("raw_r")
needs_heif = needs_dll("libheif")
needs_vips = needs_dll("libvips-42")
needs_whole_vips = not_on_windows(
    "the libvips that the tests get for Windows reads no JPEG XL, JPEG 2000, PSD or RLE BMP"
)
needs_links = not_under_wine("Wine cannot make symbolic links")
needs_fifo = not_on_windows("Windows has no named pipes among its files")
needs_limits = not_on_windows("Windows has no setrlimit, to make a write or an allocation fail")
needs_sh = not_on_windows("it needs a Unix shell")
needs_pty = not_on_windows("Windows has no pty; tests/windows/test_console.py reads its console")
needs_byte_arguments = not_on_windows("on Windows a command's arguments are text, and never bytes")
needs_loader = linux_only("it steers Linux's loader, with LD_LIBRARY_PATH or LD_DEBUG")
needs_proc = linux_only("it watches processes through Linux's /proc")

# Only Linux lets a name be any bytes. Windows also forbids control characters and <>:"\|?*.
NOT_UTF8 = "\udcff" if LINUX else "\u00ff"


def can_be_named(name):
    is_text = not any("\ud800" <= letter <= "\udfff" for letter in name)
    is_plain = not any(letter < " " or letter in '<>:"\\|?*' for letter in name)
    return (is_text or LINUX) and (is_plain or not WINDOWS)


def nameable(*names):
    return list(filter(can_be_named, names))


def environment(variables):
    """These alone, but for those that any program needs on Windows."""
    needed = ("SYSTEMROOT", "PATH", "TEMP", "TMP") if WINDOWS else ()
    return None if variables is None else {name: os.environ[name] for name in needed} | variables


def skip_without(program):
    """Wine borrows Linux's tools, but a real Windows may lack some."""
    if WINDOWS and not WINE and not os.path.dirname(program) and not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def for_tools(path):
    """The absolute path, as a tool such as exiftool must read it from its input."""
    if not WINE:
        return os.path.abspath(path)
    unix_name = ctypes.windll.kernel32.wine_get_unix_file_name
    unix_name.restype = ctypes.c_char_p
    return unix_name(os.path.abspath(path)).decode()


def file_size_limit(size):
    """For preexec_fn."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def memory_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (size, size))


# Ctrl-C reaches every process of a console, so one that will be interrupted needs its own.
INTERRUPTIBLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {}
INTERRUPTIONS = [signal.SIGINT] if WINDOWS else [signal.SIGINT, signal.SIGTERM]
KILLED = 1 if WINDOWS else -signal.SIGKILL


@cache
def keyboard():
    """Started beforehand, because a run could be over by the time that Python has started."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, CONSOLE], text=True, **pipes, **INTERRUPTIBLE)
    assert process.stdout.readline() == "ready\n"
    return process


def start_interruptible(command, env=None, **options):
    if WINDOWS:
        keyboard()
    return subprocess.Popen(
        list(map(str, command)), env=environment(env), **options, **INTERRUPTIBLE
    )


def interrupt(process, number=signal.SIGTERM):
    """On Windows this is always Ctrl-C. Gives the status of a process that it ends."""
    if not WINDOWS:
        process.send_signal(number)
        return -number
    print(process.pid, file=keyboard().stdin, flush=True)
    assert keyboard().stdout.readline() == "ready\n"
    return 0xC000013A  # STATUS_CONTROL_C_EXIT


def freeze(process):
    if WINDOWS:
        assert ctypes.windll.ntdll.NtSuspendProcess(ctypes.c_void_p(process._handle)) == 0
    else:
        process.send_signal(signal.SIGSTOP)

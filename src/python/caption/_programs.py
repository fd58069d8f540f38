"""The commands that pip installs. Each hands over to the C program of its name."""

import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

PROGRAMS = Path(__file__).with_name("bin")

if sys.platform == "win32":
    EXTENDED_LIMITS, KILL_ON_JOB_CLOSE = 9, 0x2000

    def end_children_with_this_process() -> None:
        kernel, handle = ctypes.WinDLL("kernel32"), ctypes.c_void_p
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = handle
        job = handle(kernel.CreateJobObjectW(None, None))
        # A JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose flags follow two limits on time.
        limits = (ctypes.c_uint64 * 18)(0, 0, KILL_ON_JOB_CLOSE)
        kernel.SetInformationJobObject(job, EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, handle(kernel.GetCurrentProcess()))

    def become(name: str) -> NoReturn:
        """Windows cannot replace a process, so this one waits, and leaves Ctrl-C to the program."""
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, signal.SIG_IGN)
        end_children_with_this_process()
        status = subprocess.call([PROGRAMS / f"{name}.exe", *sys.argv[1:]], close_fds=False)
        os._exit(ctypes.c_int(status).value)

else:

    def become(name: str) -> NoReturn:
        # Python ignores it, and so would the program, which should end quietly under `| head`.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(PROGRAMS / name, [name, *sys.argv[1:]])


def caption() -> NoReturn:
    become("caption")


def find() -> NoReturn:
    become("caption-find")


def score() -> NoReturn:
    become("caption-score")


def serve() -> NoReturn:
    become("caption-serve")


def translate() -> NoReturn:
    become("caption-translate")

"""A person at a Windows console. Start this script in a console of its own.

With a command, it runs that in the console, and prints each state of the screen as JSON. Without
one, it reads process ids, and presses Ctrl-C in the console of each.
"""

import ctypes
import json
import msvcrt
import os
import subprocess
import sys
import time
from ctypes import wintypes

kernel = ctypes.windll.kernel32
CTRL_C_EVENT, MOST_LINES = 0, 25


def press_ctrl_c():
    kernel.FreeConsole()
    print("ready", flush=True)
    for line in sys.stdin:
        assert kernel.AttachConsole(int(line))
        kernel.SetConsoleCtrlHandler(None, True)
        assert kernel.GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0)
        # Wine's console holds its program's pipes open until the last process has left it.
        kernel.FreeConsole()
        print("ready", flush=True)


def read_screen(screen):
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(screen))
    information = (wintypes.SHORT * 11)()
    assert kernel.GetConsoleScreenBufferInfo(handle, information)
    width, lines = information[0], []
    for row in range(MOST_LINES):
        text, count = ctypes.create_unicode_buffer(width + 1), wintypes.DWORD()
        kernel.ReadConsoleOutputCharacterW(handle, text, width, row << 16, ctypes.byref(count))
        line = text.value.rstrip()
        lines.append(line if len(line) == width else line + "\n")
    return "".join(lines).rstrip()


def watch(command):
    pages, screens = [kernel.GetConsoleOutputCP()], []
    screen = os.open("CONOUT$", os.O_RDWR)
    process = subprocess.Popen(command, stdout=screen, stderr=screen)
    while True:
        status, text = process.poll(), read_screen(screen)
        if text not in screens[-1:]:
            screens.append(text)
        if status is not None:
            break
        time.sleep(0.02)
    pages.append(kernel.GetConsoleOutputCP())
    json.dump({"status": status, "screens": screens, "code_pages": pages}, sys.stdout)


if __name__ == "__main__":
    watch(sys.argv[1:]) if sys.argv[1:] else press_ctrl_c()

"""Undoing what PyInstaller does to a process, so that no server inherits it.

A connector hands its environment on to the server. With our library path in it, the server would
load our copies of libssl and libpython in place of its own.
"""

import os
import sys

_LIBRARY_PATH = "LD_LIBRARY_PATH"


def callers_environment(env: dict[str, str], platform: str) -> dict[str, str]:
    """`env` without the bootloader's changes."""
    theirs = {name: value for name, value in env.items() if not name.startswith("_PYI_")}
    if platform == "linux":
        theirs.pop(_LIBRARY_PATH, None)
        if (original := theirs.pop(f"{_LIBRARY_PATH}_ORIG", None)) is not None:
            theirs[_LIBRARY_PATH] = original
    return theirs


def restore_surroundings(at_start: dict[str, str], libraries: str) -> None:
    """We still find our own `libraries`: Linux read the path once, when the process started."""
    theirs = callers_environment(at_start, sys.platform)
    for name in os.environ.keys() - theirs.keys():
        del os.environ[name]
    os.environ.update(theirs.items() - os.environ.items())
    if sys.platform == "win32":
        import ctypes

        # Children inherit the folder that the bootloader set, but not one that is added.
        os.add_dll_directory(libraries)
        ctypes.windll.kernel32.SetDllDirectoryW(None)

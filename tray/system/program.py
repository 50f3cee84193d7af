"""The command lines that start our own programs. Their paths stay the same through an upgrade."""

import ntpath
import posixpath
import sys
from typing import NamedTuple

from tray.system.home import Home

CONSOLE_PROGRAM = "mcp-tray"
WINDOWED_PROGRAM = "mcp-tray-window"


class Installation(NamedTuple):
    #: The running Python or, in a frozen build, either of its two programs.
    executable: str
    platform: str
    is_frozen: bool

    def command(self, module: str, windowed: bool = False) -> list[str]:
        """On Windows a windowed program has no standard streams, and any other opens a console."""
        if self.is_frozen:
            program = self._beside(WINDOWED_PROGRAM if windowed else CONSOLE_PROGRAM)
            return [program] if module == "tray" else [program, "-m", module]
        python = self.executable
        if self.platform == "win32":
            python = self._beside("pythonw" if windowed else "python")
        # Isolated, so that neither a project's folders nor a client's PYTHONPATH can shadow ours.
        return [python, "-I", "-m", module]

    def _beside(self, name: str) -> str:
        if self.platform == "win32":
            return ntpath.join(ntpath.dirname(self.executable), f"{name}.exe")
        return posixpath.join(posixpath.dirname(self.executable), name)


RUNNING = Installation(sys.executable, sys.platform, hasattr(sys, "frozen"))


def python_module(module: str) -> list[str]:
    return RUNNING.command(module)


def connector_command(home: Home, server: str) -> list[str]:
    """What a client runs. It names the home, since a client may strip the environment."""
    return [*python_module("tray"), "connect", server, "--home", home.path]


def engine_command(home: Home) -> list[str]:
    return [*python_module("tray"), "engine", "--home", home.path]


def window_command(home: Home, installation: Installation = RUNNING) -> list[str]:
    """What the system's menu runs. It needs no terminal, no PATH and no variable."""
    return [*installation.command("tray", windowed=True), "--home", home.path]

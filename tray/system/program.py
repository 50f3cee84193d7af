"""The command lines that start our own programs."""

import sys

from tray.system.home import Home


def python_module(module: str) -> list[str]:
    """Isolated, so that neither a project's folders nor a client's PYTHONPATH can shadow ours."""
    return [sys.executable, "-I", "-m", module]


def connector_command(home: Home, server: str) -> list[str]:
    """What a client runs. It names the home, since a client may strip the environment."""
    return [*python_module("tray"), "connect", server, "--home", home.path]


def engine_command(home: Home) -> list[str]:
    return [*python_module("tray"), "engine", "--home", home.path]

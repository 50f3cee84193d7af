"""What the files on this computer say about a launch."""

import os
import re
import subprocess

from tray.engine.diagnosis.rules import program_name
from tray.engine.launch import Launch
from tray.system import commands

VERSION_SECONDS = 5


def on_path(command: str, launch: Launch) -> str | None:
    return commands.find_program(
        command, launch.env.get("PATH", "").split(os.pathsep), launch.cwd, launch.env
    )


def is_python(command: str) -> bool:
    return bool(re.fullmatch(r"py|pythonw?[\d.]*", program_name(command)))


def python_of(launch: Launch) -> str | None:
    """The interpreter, whether it is the command or is named by the command's first line."""
    if is_python(launch.argv[0]):
        return launch.argv[0]
    interpreter = commands.interpreter_of(launch.argv[0])
    return on_path(interpreter, launch) if is_python(interpreter) else None


def node_version(launch: Launch) -> str:
    """Such as "20.1.0", or empty."""
    node = launch.argv[0] if program_name(launch.argv[0]) == "node" else on_path("node", launch)
    if not node:
        return ""
    try:
        # In its own surroundings, by which a version manager's shim chooses.
        printed = subprocess.run(
            [node, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=launch.env,
            cwd=launch.cwd,
            timeout=VERSION_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
    found = re.match(rb"v(\d+\.\d+\.\d+)", printed)
    return found[1].decode() if found else ""

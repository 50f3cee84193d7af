"""Starting the engine so that it belongs to nobody: not to the client whose connector needed it."""

import os
import subprocess
import sys

from tray.system.errors import Refusal
from tray.system.home import Home
from tray.system.program import engine_command

READY = b"ready"

# The engine serves every client, so it is given none of its starter's own variables.
_SHARED_VARIABLES = """
    HOME USER LOGNAME SHELL PATH LANG LC_ALL LC_CTYPE TZ SSL_CERT_FILE SSL_CERT_DIR
    DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR PYTHON_KEYRING_BACKEND
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMDATA SYSTEMDRIVE SYSTEMROOT
    TEMP TMP USERNAME USERPROFILE WINDIR
"""


def start_engine(home: Home, seconds: float) -> None:
    """Return once it listens."""
    names = _SHARED_VARIABLES.split()
    env = {name: os.environ[name] for name in names if name in os.environ}
    try:
        process = _spawn(engine_command(home), env, home.path)
        report = process.communicate(timeout=seconds)[0]
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(f"MCP Tray's engine did not start: {error}") from error
    if not report.endswith(READY):
        last_line = report.decode(errors="replace").strip().rpartition("\n")[2]
        raise Refusal(f"MCP Tray's engine did not start: {last_line}")


def report_ready(log: str) -> None:
    """In the engine: let our starter go, and send what we print from now on to `log`."""
    os.write(1, READY)
    try:
        descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    except OSError:  # A full disk is no reason to serve nobody.
        descriptor = os.open(os.devnull, os.O_WRONLY)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.close(descriptor)


def _spawn(command: list[str], env: dict[str, str], cwd: str) -> "subprocess.Popen[bytes]":
    def popen(flags: int) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            command,
            env=env,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=flags,
        )

    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            return popen(flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:
            # The client's job keeps the engine. If it ends, other connectors start a new one.
            return popen(flags)
    return popen(0)


def detach() -> None:
    """In the engine: go on in a process that is not our starter's child, as clients kill trees."""
    if sys.platform == "win32":
        if os.environ.pop("MCP_TRAY_DETACHED", None):
            return
        env = {**os.environ, "MCP_TRAY_DETACHED": "1"}
        subprocess.Popen(sys.orig_argv, executable=sys.executable, env=env, stdout=1, stderr=2)
        os._exit(0)
    elif os.fork():
        os._exit(0)

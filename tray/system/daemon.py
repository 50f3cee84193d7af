"""Starting the engine so that it belongs to nobody: not to the client whose connector needed it."""

import os
import subprocess
import sys
import threading
from typing import Any

from tray.system.errors import Refusal
from tray.system.home import Home
from tray.system.program import engine_command

READY = b"ready"
#: Or Windows would add a second carriage return to Python's own.
_BINARY = getattr(os, "O_BINARY", 0)

# The engine serves every client, so it is given none of its starter's own variables.
_SHARED_VARIABLES = """
    HOME USER LOGNAME SHELL PATH LANG LC_ALL LC_CTYPE TZ SSL_CERT_FILE SSL_CERT_DIR
    DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR PYTHON_KEYRING_BACKEND
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMDATA PROGRAMFILES
    SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR
"""


def start_engine(home: Home, seconds: float) -> None:
    """Return once it listens."""
    names = _SHARED_VARIABLES.split()
    env = {name: os.environ[name] for name in names if name in os.environ}
    try:
        process = _spawn(engine_command(home), env, home.path)
        report = _report_of(process, seconds)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(f"MCP Tray's engine did not start: {error}") from error
    if not report.endswith(READY):
        last_line = report.decode(errors="replace").strip().rpartition("\n")[2]
        raise Refusal(f"MCP Tray's engine did not start: {last_line or 'it was ended.'}")


def _report_of(process: "subprocess.Popen[bytes]", seconds: float) -> bytes:
    if sys.platform != "win32":
        return process.communicate(timeout=seconds)[0]
    # A launcher or a console's host may have a copy of the pipe, so its end may never come.
    report = bytearray()

    def read() -> None:
        assert process.stdout
        with process.stdout as pipe:
            while not report.endswith(READY) and (data := os.read(pipe.fileno(), 4096)):
                report.extend(data)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(seconds)
    if reader.is_alive():
        raise subprocess.TimeoutExpired(process.args, seconds)
    process.wait(seconds)
    return bytes(report)


def report_ready(log: str) -> None:
    """In the engine: let our starter go, and send what we print from now on to `log`."""
    os.write(1, READY)
    try:
        descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND | _BINARY, 0o600)
    except OSError:  # A full disk is no reason to serve nobody.
        descriptor = os.open(os.devnull, os.O_WRONLY)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.close(descriptor)


def _spawn(command: list[str], env: dict[str, str], cwd: str) -> "subprocess.Popen[bytes]":
    return _apart(
        command,
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def _apart(command: list[str], **options: Any) -> "subprocess.Popen[bytes]":
    if sys.platform == "win32":
        # Not DETACHED_PROCESS, under which every console program that it starts opens a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            leaving = flags | subprocess.CREATE_BREAKAWAY_FROM_JOB
            return subprocess.Popen(command, creationflags=leaving, **options)
        except PermissionError:
            # The client's job keeps the engine. If it ends, other connectors start a new one.
            return subprocess.Popen(command, creationflags=flags, **options)
    return subprocess.Popen(command, start_new_session=True, **options)


def detach() -> None:
    """In the engine: go on in a process that is not our starter's child, as clients kill trees."""
    if sys.platform == "win32":
        if os.environ.pop("MCP_TRAY_DETACHED", None):
            return
        env = {**os.environ, "MCP_TRAY_DETACHED": "1"}
        program = sys.executable
        if sys.prefix != sys.base_prefix:
            # A virtual environment's python.exe would stay as our parent, and keep us in a job
            # that ends with it. Go round it, the way that `multiprocessing` does.
            env["__PYVENV_LAUNCHER__"] = program
            program = sys._base_executable  # type: ignore[attr-defined]
        _apart([program, *sys.orig_argv[1:]], env=env, stdout=1, stderr=2)
        os._exit(0)
    elif os.fork():
        os._exit(0)

"""Driving the real product from a test: its command line, its engine and its connectors."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil
from msgspec.structs import replace

from tests.support.wire import PATIENCE, WireClient
from tray.catalog.definition import Definition
from tray.control.client import Control
from tray.control.servers import AddServer, EditServer, ListServers, StopEverything
from tray.link import engine_is_running
from tray.system.daemon import READY
from tray.system.home import Home
from tray.system.program import connector_command, python_module
from tray.timeline.reader import TimelineReader

#: One process. On Windows a virtual environment's python.exe is a second, which starts this.
PYTHON = sys._base_executable if sys.platform == "win32" else sys.executable
#: A server without the SDK, quick to start, that speaks both eras and misbehaves on request.
PUPPET = [PYTHON, "-I", "-S", str(Path(__file__).with_name("puppet.py"))]


def eventually(condition, seconds=PATIENCE):
    """The first true value of `condition()`, for a change that no event announces."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class App:
    def __init__(self, path):
        self.home = Home(str(path))
        self.cleanup = contextlib.ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cleanup.close()
        if engine_is_running(self.home):
            with contextlib.suppress(Exception):
                self.ask(StopEverything())
            eventually(lambda: not engine_is_running(self.home))
        log = Path(self.home / "engine.log")
        assert not log.exists() or "Traceback" not in log.read_text(), log.read_text()

    def run(self, *arguments, status=0, **options):
        """Run `mcp-tray ARGUMENTS`, and check its exit status."""
        done = subprocess.run(
            [*python_module("tray"), "--home", self.home.path, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE * 2,
            **options,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def ask(self, request):
        """One request of the control interface."""
        with Control(self.home) as control:
            return control.ask(request)

    def add(self, name, *command, **fields):
        """Add a server, the puppet by default, and wait for the engine's own check of it."""
        program, *args = map(str, command or PUPPET)
        self.ask(AddServer(Definition(name=name, command=program, args=tuple(args), **fields)))
        eventually(lambda: self.status(name).state != "starting" and not self.status(name).pids)

    def edit(self, name, **changes):
        self.ask(EditServer(replace(self.status(name).definition, **changes)))

    def status(self, name):
        return next(each for each in self.ask(ListServers()).servers if each.name == name)

    def start_engine(self, **constants):
        """With constants of the engine's modules replaced: `rest_QUIET_SECONDS=0.2`."""
        lines = ["import importlib, sys", "from tray.__main__ import main"]
        for name, value in constants.items():
            module, _, constant = name.partition("_")
            lines.append(f"importlib.import_module('tray.engine.{module}').{constant} = {value}")
        command = [sys.executable, "-I", "-c", "\n".join([*lines, "main()"])]
        command += ["engine", "--home", self.home.path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as starter:
            assert starter.stdout.read(len(READY)) == READY

    def engine(self):
        return psutil.Process(int(Path(self.home / "engine.lock").read_text()))

    def timeline(self, name):
        return TimelineReader(self.home.timeline(name)).read()

    def connect(self, name, **options):
        """A client on the raw wire, through a real connector."""
        client = WireClient(connector_command(self.home, name), **options)
        return self.cleanup.enter_context(client)

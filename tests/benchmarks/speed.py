"""MCP Tray beside no manager and beside fastmcp, with the timeline on and the window open.

    python -m tests.benchmarks.speed [--fastmcp PROGRAM] [PART …]

Linux only. Install fastmcp in an environment of its own. The contenders take turns, so only the
ratios from one run mean anything.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.benchmarks.scratch import scratch_app
from tests.support.app import PUPPET, App, eventually
from tray.system.program import connector_command, python_module

SCRIPT = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"
EVERYTHING = [shutil.which("node"), str(Path(sys.prefix, SCRIPT))]
SDK_SERVER = python_module("servers.add_server")
# Prints when a window is first painted. With an argument it is ours, otherwise an empty one.
WINDOW = """
import os, sys
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QWidget
class Painted(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            print(flush=True)
            os._exit(0)
        return False
show = QWidget.show
def shown(widget):
    if widget.isWindow():
        widget.installEventFilter(Painted(widget))
    show(widget)
QWidget.show = shown
if sys.argv[1:]:
    from tray.__main__ import main
    main()
app = QApplication([])
(window := QWidget()).show()
app.exec()
"""


class Client:
    """As little as a client can be, so that it adds no noise: no thread, and no checks."""

    def __init__(self, command, name="bench"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, bufsize=1 << 20, **pipes)
        self.count = 0
        info = {"name": name, "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=info)
        self.process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        assert self.ask("tools/list")["tools"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.process.kill()
        self.process.wait()

    def ask(self, method, **params):
        self.count += 1
        request = {"jsonrpc": "2.0", "id": self.count, "method": method, "params": params}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        while "method" in (answer := json.loads(self.process.stdout.readline())):
            pass
        return answer["result"]

    def timed(self, tool, **arguments):
        began = time.perf_counter()
        assert not self.ask("tools/call", name=tool, arguments=arguments).get("isError")
        return (time.perf_counter() - began) * 1000


def in_turns(jobs, rounds, each=1):
    """Milliseconds, by name."""
    times = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            times[name] += [job() for _ in range(each)]
    return times


def medians(times):
    return {name: statistics.median(each) for name, each in times.items()}


def calls(app, args):
    app.add("puppet")
    commands = {"direct": PUPPET, "ours": connector_command(app.home, "puppet")}
    app.add("ruled")
    app.run("tool", "ruled", "whoami", "off")
    commands["ours, with a tool off"] = connector_command(app.home, "ruled")
    if args.fastmcp:
        config = Path.home() / "mcp.json"
        entry = {"command": PUPPET[0], "args": [*PUPPET[1:], "--era", "legacy"]}
        config.write_text(json.dumps({"mcpServers": {"puppet": entry}}))
        os.environ.update(FASTMCP_CHECK_FOR_UPDATES="off", FASTMCP_TELEMETRY_MODE="off")
        commands["fastmcp"] = [args.fastmcp, "run", config, "--no-banner", "--log-level", "WARNING"]
    with contextlib.ExitStack() as stack:
        clients = {name: stack.enter_context(Client(it)) for name, it in commands.items()}
        jobs = {
            name: lambda it=it: it.timed("echo", text="x" * 100) for name, it in clients.items()
        }
        times = in_turns(jobs, rounds=20, each=100)
        middle = medians(times)
        tail = {name: statistics.quantiles(each, n=100)[98] for name, each in times.items()}
        for name in list(commands)[1:]:
            added, worst = middle[name] - middle["direct"], tail[name] - tail["direct"]
            print(f"small call, {name}: {added:.3f} ms added, p99 {worst:.2f} ms")
        jobs = {name: lambda it=it: it.timed("big", size=10**7) for name, it in clients.items()}
        middle = medians(in_turns(jobs, rounds=15))
        for name, ms in middle.items():
            print(f"10 MB result, {name}: {ms:.0f} ms, {ms / middle['direct']:.2f} times direct")


def opening(app, args):
    def to_tools(command):
        began = time.perf_counter()
        with Client(command):
            return (time.perf_counter() - began) * 1000

    def first_call(name, tool, arguments):
        with Client(connector_command(app.home, name)) as client:
            took = client.timed(tool, **arguments)
        eventually(lambda: not app.status(name).pids)
        return took

    for name, command, tool, arguments in [
        ("everything", EVERYTHING, "echo", {"message": "x"}),
        ("python-sdk", SDK_SERVER, "add_numbers", {"a": 1, "b": 2}),
    ]:
        app.add(name, *command)
        ours = connector_command(app.home, name)
        to_tools(ours)
        eventually(lambda name=name: not app.status(name).pids)
        jobs = {
            "direct": lambda command=command: to_tools(command),
            "ours": lambda ours=ours: to_tools(ours),
            "woken": lambda it=(name, tool, arguments): first_call(*it),
        }
        ms = medians(in_turns(jobs, rounds=7))
        print(
            f"start to tools/list, {name}: direct {ms['direct']:.0f} ms, ours {ms['ours']:.0f} ms, "
            f"{ms['direct'] / ms['ours']:.1f} times faster; first call {ms['woken']:.0f} ms"
        )


def pss(processes):
    return sum(process.memory_full_info().pss for process in processes) / 2**20


def memory(app, args):
    """Waits out the real quiet minute."""
    names = [f"idle{number}" for number in range(5)]
    for name in names:
        app.add(name, *EVERYTHING)
    with contextlib.ExitStack() as stack:
        ours = [
            stack.enter_context(Client(connector_command(app.home, name), client))
            for name in names
            for client in ("one", "two", "three")
        ]
        direct = [stack.enter_context(Client(EVERYTHING)) for _ in ours]
        eventually(lambda: time.sleep(1) or not any(app.status(it).pids for it in names), 120)
        engine = pss([app.engine(), *app.engine().children(recursive=True)])
        connectors, theirs = (
            pss(psutil.Process(it.process.pid) for it in each) for each in (ours, direct)
        )
    print(
        f"3 clients x 5 idle servers: direct {theirs:.0f} MiB, ours {engine + connectors:.0f} MiB "
        f"(engine {engine:.0f}), {theirs / (engine + connectors):.1f} times less"
    )


def crowd(app, args):
    """Beside a second engine that has one connection, since the machine's own speed drifts."""
    with contextlib.ExitStack() as stack:
        lone = stack.enter_context(App(Path.home() / "lone"))
        lone.add("one")
        clients = {"alone": stack.enter_context(Client(connector_command(lone.home, "one")))}
        for number in range(50):
            app.add(f"many{number}")
        for number in range(200):
            command = connector_command(app.home, f"many{number % 50}")
            clients["among"] = stack.enter_context(Client(command))
            clients["among"].timed("echo")
        time.sleep(2)
        jobs = {
            name: lambda it=it: it.timed("echo", text="x" * 100) for name, it in clients.items()
        }
        alone, among = medians(in_turns(jobs, rounds=40, each=100)).values()
    print(f"a call among 200 connections: {among:.3f} ms, {among / alone:.2f} times alone")


def idle(app, args, seconds=20):
    app.add("quiet")
    with Client(connector_command(app.home, "quiet")) as client:
        client.timed("echo")
        hiding = WINDOW.replace("print(flush=True)\n            os._exit(0)", "watched.hide()")
        with window([sys.executable, "-I", "-c", hiding, "--home", app.home.path]) as hidden:
            time.sleep(3)
            watched = [app.engine(), psutil.Process(hidden.pid), psutil.Process(client.process.pid)]

            def used():
                tasks = [task for it in watched for task in Path(f"/proc/{it.pid}/task").iterdir()]
                return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

            before = used()
            time.sleep(seconds)
            print(f"idle, window hidden: {(used() - before) / seconds:.4%} of a core")


def first_paint(app, args):
    def until_painted(*arguments):
        began = time.perf_counter()
        with window([sys.executable, "-I", "-c", WINDOW, *arguments]) as process:
            assert process.stdout.readline()
            return (time.perf_counter() - began) * 1000

    app.run("list")
    ms = medians(
        in_turns(
            {"empty": until_painted, "ours": lambda: until_painted("--home", app.home.path)}, 15
        )
    )
    print(
        f"window on screen: {ms['ours']:.0f} ms, {ms['ours'] / ms['empty']:.2f} times an empty one"
    )


@contextlib.contextmanager
def window(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield process
        process.kill()


def main():
    parts = {part.__name__: part for part in (calls, opening, memory, crowd, idle, first_paint)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fastmcp", metavar="PROGRAM")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    args = parser.parse_args()
    for part in map(parts.get, args.parts or parts):
        with scratch_app() as app, contextlib.ExitStack() as stack:
            if part not in (idle, first_paint):  # Those two open their own.
                stack.enter_context(window([*python_module("tray"), "--home", app.home.path]))
                time.sleep(2)
            part(app, args)


if __name__ == "__main__":
    main()

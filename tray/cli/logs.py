"""The `logs` command. It reads the files, so it needs an engine only to follow them."""

import os
import time
from argparse import Namespace

from tray.catalog.definition import check_name
from tray.cli.commands import Commands, show
from tray.control.client import Control, EngineGone
from tray.control.servers import Logged, Stopping, Watch
from tray.system.errors import Refusal
from tray.system.home import Home
from tray.timeline.entries import Entry
from tray.timeline.reader import TimelineReader


def add_commands(commands: Commands) -> None:
    parser = commands.add("logs", _logs, "print a server's timeline")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("-f", "--follow", action="store_true", help="go on as it grows")


def _logs(home: Home, args: Namespace) -> None:
    check_name(args.name)
    if not os.path.isdir(home.timeline(args.name)) and not _exists(home, args.name):
        raise Refusal(f"MCP Tray has no server called “{args.name}”.")
    reader = TimelineReader(home.timeline(args.name))
    _print(reader.read())
    while args.follow:
        try:
            _follow(home, args.name, reader)
        except EngineGone:
            continue
        return


def _exists(home: Home, name: str) -> bool:
    from tray.catalog.store import Store

    return Store(home).has(name)


def _follow(home: Home, name: str, reader: TimelineReader) -> None:
    with Control(home) as control:
        control.ask(Watch())
        _print(reader.read())
        while not isinstance(event := control.receive(), Stopping):
            if event == Logged(name):
                _print(reader.read())


def _print(entries: list[Entry]) -> None:
    if entries:
        show("\n".join(map(_line, entries)))


def _line(entry: Entry) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.time))
    return f"{when} {entry.kind:6} {f'[{entry.client}] ' if entry.client else ''}{entry.text}"

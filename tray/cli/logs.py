"""The `logs` command. It reads the files, so it needs an engine only to follow them."""

import itertools
import os
from argparse import ArgumentTypeError, Namespace

from tray.catalog.definition import check_name
from tray.cli.commands import Commands, show
from tray.control.client import Control, EngineGone
from tray.control.servers import Logged, Stopping, Watch
from tray.system.errors import Refusal
from tray.system.home import Home
from tray.timeline.entries import Kind

PRINTED_AT_ONCE = 200


def add_commands(commands: Commands) -> None:
    parser = commands.add("logs", _logs, "print a server's timeline")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("name", metavar="NAME", nargs="?")
    which.add_argument("--all", action="store_true", help="all servers together")
    add = parser.add_argument
    add("-f", "--follow", action="store_true", help="go on as it grows")
    add("-n", "--lines", type=_count, metavar="N", help="only the last N lines that match")
    add("-s", "--search", default="", metavar="TEXT", help="only what holds TEXT, in either case")
    add("--kind", action="append", choices=list(map(str, Kind)), help="may be given several times")
    add("--level", choices=["debug", "info", "warning", "error"], help="this level and above")
    add("--client", default="", metavar="TITLE", help="as the log names it: 'Claude Desktop'")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("it must be a whole number, 0 or more")
    return int(text)


class _Printer:
    def __init__(self, home: Home, args: Namespace) -> None:
        # Every command loads this module, and these compile large patterns.
        from tray.timeline.levels import Level
        from tray.timeline.query import Query
        from tray.timeline.reader import Timelines

        kinds = tuple(map(Kind, args.kind or ()))
        query = Query(args.search, kinds, Level[(args.level or "debug").upper()], args.client)
        self._timelines = Timelines(home, args.name, query)

    def print_new(self, last: int | None = None) -> None:
        from tray.timeline.pages import last_rows, written

        pages = self._timelines.pages()
        rows = (
            (it for page in pages for it in page.rows()) if last is None else last_rows(pages, last)
        )
        lines = (written(row, with_server=not self._timelines.name) for row in rows)
        while batch := list(itertools.islice(lines, PRINTED_AT_ONCE)):
            show("\n".join(batch))


def _logs(home: Home, args: Namespace) -> None:
    if not args.all:
        check_name(args.name)
        if not os.path.isdir(home.timeline(args.name)) and not _exists(home, args.name):
            raise Refusal(f"MCP Tray has no server called “{args.name}”.")
    printer = _Printer(home, args)
    printer.print_new(args.lines)
    while args.follow:
        try:
            _follow(home, args.name, printer)
        except EngineGone:
            continue
        return


def _exists(home: Home, name: str) -> bool:
    from tray.catalog.store import Store

    return Store(home).has(name)


def _follow(home: Home, name: str | None, printer: _Printer) -> None:
    with Control(home) as control:
        control.ask(Watch())
        printer.print_new()
        while not isinstance(event := control.receive(), Stopping):
            if isinstance(event, Logged) and name in (None, event.name):
                printer.print_new()

"""What each group of commands builds on."""

import argparse
import sys
from collections.abc import Callable

from tray.system.home import Home
from tray.timeline import ansi

Run = Callable[[Home, argparse.Namespace], int | None]


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        _add_home(parser)
        self._parsers = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(self, name: str, run: Run, description: str) -> argparse.ArgumentParser:
        """`run` may return an exit status, or raise a `Refusal` for status 1."""
        parser = self._parsers.add_parser(name, help=description, description=description)
        parser.set_defaults(run=run, parser=parser)
        _add_home(parser)
        return parser


def _add_home(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--home",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="where MCP Tray keeps its state (default: MCP_TRAY_HOME, or ~/.mcp-tray)",
    )


def show(text: str) -> None:
    """Print a result. A server's text cannot steer a terminal; a pipe gets it as it is."""
    print(ansi.plain(text) if sys.stdout.isatty() else text, flush=True)


def notice(text: str) -> None:
    print(ansi.plain(text), file=sys.stderr)

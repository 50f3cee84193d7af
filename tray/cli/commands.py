"""What each group of commands builds on."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterable
from typing import TypeVar

from tray.catalog.secrets import Secrets
from tray.control.calls import Request
from tray.control.client import Control, EngineGone
from tray.control.servers import StopEverything
from tray.control.status import Diagnosis, ServerStatus, Snapshot
from tray.system.home import Home
from tray.timeline import ansi

T = TypeVar("T")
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

    def about_a_server(self, name: str, run: Run, description: str) -> argparse.ArgumentParser:
        parser = self.add(name, run, description)
        parser.add_argument("name", metavar="NAME", help="the server, as `list` names it")
        return parser


def _add_home(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--home",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="where MCP Tray keeps its state (default: MCP_TRAY_HOME, or ~/.mcp-tray)",
    )


def ask(home: Home, request: Request[T]) -> T:
    with Control(home) as control:
        return control.ask(request)


def stop_everything(control: Control) -> None:
    with contextlib.suppress(EngineGone):
        control.ask(StopEverything())
        while True:  # The link ends with the engine's process, after every server's.
            control.receive()


def mention_secrets_file(home: Home, servers: Iterable[str]) -> None:
    if any(map(Secrets(home).are_in_file, servers)):
        notice(f"There is no keychain here, so the secrets are in a private file in {home.path}.")


def status_in(snapshot: Snapshot, name: str) -> ServerStatus | None:
    return next((server for server in snapshot.servers if server.name == name), None)


def with_evidence(diagnosis: Diagnosis) -> str:
    return "\n    ".join([diagnosis.sentence, *diagnosis.evidence])


def show(text: str) -> None:
    """Print a result. A server's text cannot steer a terminal; a pipe gets it as it is."""
    print(ansi.plain(text) if sys.stdout.isatty() else text, flush=True)


def notice(text: str) -> None:
    print(ansi.plain(text), file=sys.stderr)

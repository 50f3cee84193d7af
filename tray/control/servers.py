"""Requests and events about servers. A request is answered once its effect holds."""

from typing import Literal

import msgspec

from tray.catalog.definition import Definition
from tray.control.calls import Event, Request
from tray.control.status import Diagnosis, Snapshot, Usage


class ListServers(Request[Snapshot], frozen=True):
    pass


class Watch(Request[Snapshot], frozen=True):
    """Like `ListServers`, and events follow for as long as the link lasts."""


class SwitchServer(Request[None], frozen=True):
    name: str
    on: bool


class RestartServer(Request[None], frozen=True):
    """Also "Try again"."""

    name: str


class AddServer(Request[Definition], frozen=True):
    """Save and switch on. In the result, files named from the caller's folder are absolute."""

    definition: Definition
    #: Values for the keychain, by variable.
    secrets: dict[str, str] = {}


class EditServer(Request[None], frozen=True):
    """Replace the definition of that name, except its switch. Connected clients follow."""

    definition: Definition
    #: New values for the keychain, by variable. The definition's other secrets keep theirs.
    secrets: dict[str, str] = {}


class RemoveServer(Request[list[str]], frozen=True):
    """Also from every client. The result is notices about that."""

    name: str


class AllowRunning(Request[None], frozen=True):
    """Make the server's own program executable, and try again."""

    name: str


class CheckServer(Request[Diagnosis | None], frozen=True):
    """Start it and see whether it answers. None: it works."""

    name: str


class MeasureServer(Request[Usage], frozen=True):
    name: str


class CallTool(Request[msgspec.Raw], frozen=True):
    """One call on a connection of its own. The result is the tool's, as JSON."""

    name: str
    tool: str
    arguments: msgspec.Raw


class Exchange(msgspec.Struct, frozen=True):
    """A request and its answer as JSON-RPC, with secrets masked. A cancelled one has no answer."""

    request: str
    answer: str


class ReadExchange(Request[Exchange | None], frozen=True):
    """By the key in a call's timeline entry. None once it has left memory."""

    name: str
    key: str


class ShowWindow(Request[None], frozen=True):
    pass


class StopEverything(Request[None], frozen=True):
    pass


class Changed(Event, frozen=True):
    snapshot: Snapshot


class Logged(Event, frozen=True):
    """That server's timeline has grown on disk."""

    name: str


class Notice(Event, frozen=True):
    """Worth a notification. A click on it leads to `server` or to `page`, if there is one."""

    title: str
    text: str
    server: str = ""
    page: Literal["", "clients", "tools"] = ""


class WindowWanted(Event, frozen=True):
    """The app was launched a second time."""


class Stopping(Event, frozen=True):
    """The user has stopped everything: close, and start no new engine."""

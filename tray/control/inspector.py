"""What the inspector asks of the engine. All else it asks of the server, as any client would."""

from typing import Any

from tray.control.calls import Request


class KnownLists(Request[dict[str, list[Any]]], frozen=True):
    """The items that a server last listed to anyone, by method. They may be out of date."""

    name: str

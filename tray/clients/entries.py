"""Our entry in a client's list. It is known by its shape: clients drop markers when they save."""

import itertools
import os
from collections.abc import Container
from typing import Any, TypeVar

from tray.clients.table import Client
from tray.system.home import Home
from tray.system.program import connector_command

Name = TypeVar("Name")

#: Short enough for a number to follow within the 64 characters of a name.
MAX_STEM = 50


def our_entry(
    client: Client, home: Home, server: str, old: dict[str, Any] | None
) -> dict[str, Any]:
    """Whatever else the user or the client has put in the `old` one stays."""
    command, *args = connector_command(home, server)
    return (old or client.fields) | {"command": command, "args": args}


def our_servers(entries: dict[Name, Any], home: Home) -> dict[Name, str]:
    """The server behind each entry of ours. One for another home is not: it may be a teammate's."""
    connectors = ((name, connector_in(entry)) for name, entry in entries.items())
    return {name: it[0] for name, it in connectors if it and _same_folder(it[1], home.path)}


def connector_in(entry: Any) -> tuple[str, str] | None:
    """The server and the home that it names, if it runs anyone's connector."""
    match entry:
        case {"args": [*_, "connect", str(server), "--home", str(folder)]}:
            return server, folder
    return None


def free_name(wanted: str, taken: Container[str]) -> str:
    stem = f"{wanted[:MAX_STEM]}-tray"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _same_folder(theirs: str, ours: str) -> bool:
    try:
        return theirs == ours or (os.path.isabs(theirs) and os.path.samefile(theirs, ours))
    except (OSError, ValueError):
        return False

"""Requests that bring clients' own servers under management, give them back, and share them.

As with registering, a fault of a client's file comes back as a `Problem`, and `ClientsChanged`
follows every change.
"""

from tray.clients.reports import Candidate, Moved, Offer, Outcome, Pick, Place, Sharing, Transfer
from tray.control.calls import Request

__all__ = [
    "AskSharing",
    "Candidate",
    "Import",
    "Moved",
    "Offer",
    "Pick",
    "PreviewImport",
    "RegisterForEveryone",
    "Restore",
    "Sharing",
    "Transfer",
    "UndoRemove",
]


class PreviewImport(Request[tuple[Offer, ...]], frozen=True):
    """Changes nothing. Only places with an entry that is not ours, or with a problem, are listed.

    With neither field: every client, and every remembered project. With `client`: its own file,
    Claude Code's per-project lists included. With `project`: the lists of that folder.
    With both: that client's file in that folder.
    """

    client: str = ""
    project: str = ""
    #: The user has not asked, so the keychain, which may prompt, is left alone. An entry with
    #: secrets is then never taken for a server that is already here.
    unbidden: bool = False


class Import(Request[tuple[Transfer, ...]], frozen=True):
    """Import these entries as the files are now. Each file is done whole or not at all."""

    picks: tuple[Pick, ...]


class Restore(Request[tuple[Transfer, ...]], frozen=True):
    """Turn our entries into plain ones. The servers stay in MCP Tray.

    `client` and `project` choose as in `PreviewImport`: with neither, it is all clients.
    Only places with an entry of ours, or with a problem, are listed.
    """

    client: str = ""
    project: str = ""
    #: The user agrees to secrets being written into files that they did not come from.
    with_secrets: bool = False
    #: MCP Tray is being uninstalled: an entry that cannot be made a plain one is taken out.
    remove_rest: bool = False


class AskSharing(Request[Sharing], frozen=True):
    """Before adding a server to the project's file at `place`. If `team`, ask the user: "Only me"
    is `Register` with a local place, and "Everyone" is `RegisterForEveryone`."""

    name: str
    place: Place


class RegisterForEveryone(Request[Outcome], frozen=True):
    """Write the server's plain command into a project's file, with secrets as references to
    variables. The client then runs it without MCP Tray, so it is not listed as ours.

    Refused if there is a `Sharing.obstacle`. The fields are those of `Register`.
    """

    name: str
    place: Place
    entry: str = ""
    repair: bool = False


class UndoRemove(Request[list[str]], frozen=True):
    """Bring back a removed server with its secrets and its entries. The result is notices."""

    name: str

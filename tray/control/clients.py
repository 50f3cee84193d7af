"""Requests and events about AI clients and their config files.

A fault of a client's file comes back in `Outcome.refused`, so that a front end can offer a way on.
Anything else, such as an unknown server or a missing folder, is a plain `Refusal`.
"""

from tray.clients.reports import ChangeReport, Listing, Loss, Outcome, Place, Problem
from tray.control.calls import Event, Request

__all__ = [
    "AcceptLoss",
    "AddProject",
    "ChangeReport",
    "ClientsChanged",
    "ForgetProject",
    "ListChanges",
    "ListClients",
    "Listing",
    "Loss",
    "Outcome",
    "Place",
    "Problem",
    "ReadChange",
    "Recover",
    "Register",
    "UndoChange",
    "Unregister",
    "WatchClients",
]


class ListClients(Request[tuple[Listing, ...]], frozen=True):
    """Every client's own list, installed or not, then the lists of each remembered project."""


class Register(Request[Outcome], frozen=True):
    """Add a server to a place. A project's folder is remembered from then on."""

    name: str
    place: Place
    #: The entry's name in the file. Empty: the server's.
    entry: str = ""
    #: Also remove comments that the client rejects.
    repair: bool = False


class Unregister(Request[Outcome], frozen=True):
    """Take our entry for a server out of a place, whatever the entry is called."""

    name: str
    place: Place


class ForgetProject(Request[None], frozen=True):
    """Stop listing a project's folder. Its files stay as they are."""

    folder: str


class AddProject(Request[None], frozen=True):
    """List a project's folder from now on."""

    folder: str


class WatchClients(Request[None], frozen=True):
    """Follow the caller's clients' files for as long as the link lasts.

    An outside edit then brings `ClientsChanged`, and a `Listing.loss` brings a `Notice`.
    """


class Recover(Request[Outcome], frozen=True):
    """Put back what `Listing.loss` names. For a broken file that is its last good version."""

    place: Place


class AcceptLoss(Request[None], frozen=True):
    """The file is as the user wants it: stop offering `Listing.loss`."""

    place: Place


class ListChanges(Request[tuple[ChangeReport, ...]], frozen=True):
    """The newest first."""


class ReadChange(Request[list[str]], frozen=True):
    """The entries that it changed, with credentials masked. Each line is led by "+", "-" or " "."""

    time: float


class UndoChange(Request[Outcome], frozen=True):
    time: float


class ClientsChanged(Event, frozen=True):
    """A client's file or the list of projects has changed: ask `ListClients` again."""

"""Requests and events about AI clients and their config files.

A fault of a client's file comes back in `Outcome.refused`, so that a front end can offer a way on.
Anything else, such as an unknown server or a missing folder, is a plain `Refusal`.
"""

from tray.clients.reports import Listing, Outcome, Place, Problem
from tray.control.calls import Event, Request

__all__ = [
    "ClientsChanged",
    "ForgetProject",
    "ListClients",
    "Listing",
    "Outcome",
    "Place",
    "Problem",
    "Register",
    "Unregister",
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


class ClientsChanged(Event, frozen=True):
    """We have changed a client's file, or the list of projects: ask `ListClients` again."""

"""Requests and events for adding a server.

Every way in (`ReadSnippet`, `ReadPath`, `OpenListing`) runs nothing and gives at least one draft,
or a refusal. Show a draft's command, collect answers to its fields, perhaps `TryDraft`, and then
`SaveDraft`.

A `ticket` is any text that the front end makes up for one add, such as one opening of a dialog.
Events carry it, and come to that front end alone. What a ticket holds (a download, an unpacked
bundle, a test's process and output) goes at `EndAdding`, or when the link ends.
"""

import msgspec

from tray.catalog.definition import Definition
from tray.control.calls import Event, Request
from tray.control.status import Diagnosis
from tray.sources.drafts import Answers, Draft, Listing, Page


class ReadSnippet(Request[list[Draft]], frozen=True):
    """Whatever a README gives: JSON or a part of it, TOML, a command line, a web address."""

    text: str


class ReadPath(Request[list[Draft]], frozen=True):
    """A script, a program, a project's folder, a `.mcpb` bundle, or a file with a snippet."""

    path: str


class ListReferenceServers(Request[list[Listing]], frozen=True):
    """The built-in list. It needs no network."""


class SearchRegistry(Request[Page], frozen=True):
    """Send it only when the user searches. Being offline is a page with `trouble`."""

    ticket: str
    #: A part of the name.
    query: str
    #: From the page before.
    cursor: str = ""
    #: Empty: the official registry.
    address: str = ""


class OpenListing(Request[list[Draft]], frozen=True):
    """A draft for each form that it comes in, best first. A bundle may be downloaded for that."""

    ticket: str
    listing: Listing


class Trial(msgspec.Struct, frozen=True):
    #: None: it works. To apply a mend, change the draft's definition and try again.
    diagnosis: Diagnosis | None = None
    tools: tuple[str, ...] = ()
    #: It answered by asking for a sign-in, for which the browser opens once it is saved.
    needs_sign_in: bool = False


class TryDraft(Request[Trial], frozen=True):
    """Start it, list its tools and stop it, saving nothing. `TrialLogged` events come meanwhile.

    A first download may take minutes. A missing or wrong answer is a refusal that names the field.
    """

    ticket: str
    draft: Draft
    answers: Answers = {}


class SaveDraft(Request[Definition], frozen=True):
    """Save and switch on. The ticket stays good for other drafts."""

    ticket: str
    draft: Draft
    answers: Answers = {}


class CancelAdding(Request[None], frozen=True):
    """Stop the ticket's steps in progress. Each is refused with `CANCELLED`. Drafts stay good."""

    ticket: str


CANCELLED = "Cancelled."


class EndAdding(Request[None], frozen=True):
    """Cancel, and discard all of the ticket's that was not saved. Send it as the dialog closes."""

    ticket: str


class AddingProgress(Event, frozen=True):
    ticket: str
    #: "Unpacking…"
    text: str
    #: From 0 to 1, or None if the end is unknown.
    fraction: float | None = None


class TrialLogged(Event, frozen=True):
    """A test's timeline has grown. Read it with `TimelineReader`. Each test has its own folder."""

    ticket: str
    folder: str

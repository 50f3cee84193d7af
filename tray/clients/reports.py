"""What front ends are told about clients and their files. Plain data, quick to import."""

from typing import Literal

import msgspec

from tray.system.errors import Refusal


class Place(msgspec.Struct, frozen=True):
    """One list of servers that a client reads."""

    #: An id from the table of clients, such as "claude-desktop".
    client: str
    #: A project's folder. Empty: the list that holds for all of the user's work.
    project: str = ""
    #: With `project`: Claude Code's list for this user alone, kept outside the project.
    local: bool = False


class Problem(msgspec.Struct, frozen=True):
    """Why a file was left alone."""

    #: Complete: it names the file, the line and the cause.
    sentence: str
    path: str
    #: Counted from 1. Zero: no one line is at fault.
    line: int = 0
    #: Registering with `repair` would get past it.
    repairable: bool = False
    #: The entry's name is taken, and this one is free.
    other_name: str = ""


class FileRefusal(Refusal):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.sentence)
        self.problem = problem


class Loss(msgspec.Struct, frozen=True):
    """Servers that have gone from a client's file, and that we can put back."""

    kind: Literal["emptied", "broken", "reverted"]
    sentence: str
    #: The entries that would come back, or go again.
    names: tuple[str, ...]


class Listing(msgspec.Struct, frozen=True):
    """What one place holds."""

    place: Place
    #: The client's name for people: "Claude Desktop".
    title: str
    path: str
    installed: bool
    #: Our servers in it: the name of each, and of its entry there.
    servers: dict[str, str] = {}
    #: Why the client cannot read the file, or we cannot.
    problem: Problem | None = None
    loss: Loss | None = None
    #: By server: what the user must do before the client sees it added or removed.
    waiting: dict[str, str] = {}


class ChangeReport(msgspec.Struct, frozen=True):
    """One of our changes to a client's file."""

    #: Seconds since the epoch. It also identifies the change.
    time: float
    place: Place
    title: str
    path: str
    #: "Added notes"
    summary: str
    mended: tuple[str, ...]


class Outcome(msgspec.Struct, frozen=True):
    """Of adding a server to a place, or taking it out."""

    path: str
    #: False if it was refused, or if there was nothing to do.
    changed: bool = False
    #: A sentence for each fault of the file that was put right on the way.
    mended: tuple[str, ...] = ()
    #: What the user must do for the client to see the change. Empty: nothing.
    next_step: str = ""
    refused: Problem | None = None

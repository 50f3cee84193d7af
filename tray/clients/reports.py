"""What front ends are told about clients and their files. Plain data, with no secret."""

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
    #: A sentence for each fault of the file that was put right on the way. After a restore, also
    #: for each way in which an entry now behaves differently.
    notes: tuple[str, ...] = ()
    #: What the user must do for the client to see the change. Empty: nothing.
    next_step: str = ""
    refused: Problem | None = None

    @property
    def sentences(self) -> list[str]:
        """All that the user must hear after what was done."""
        return list(filter(None, [*self.notes, self.next_step]))


class Candidate(msgspec.Struct, frozen=True):
    """An entry that is not ours, and what importing it does."""

    #: Its name in the file, which it keeps.
    entry: str
    #: The server that it becomes. Empty: it is left alone, and `reason` says why.
    server: str = ""
    #: Its command line or its address, for people, with secrets masked.
    command: str = ""
    #: The names of the values that go to the keychain.
    secrets: tuple[str, ...] = ()
    #: `server` exists already, or an earlier candidate becomes it, and the two are the same.
    merged: bool = False
    #: False: it is switched off in the client, and stays off.
    enabled: bool = True
    #: A sentence.
    reason: str = ""
    #: It is at a web address, which the client reaches by itself. Pick it only on request.
    is_remote: bool = False


class Offer(msgspec.Struct, frozen=True):
    """What could be imported from one place."""

    place: Place
    #: The client's name for people: "Claude Desktop".
    title: str
    path: str
    candidates: tuple[Candidate, ...] = ()
    #: The file is in a git work tree. An imported entry works on this machine alone, so pick
    #: none of these for the user.
    team: bool = False
    #: Why nothing can be imported from the file.
    problem: Problem | None = None


class Pick(msgspec.Struct, frozen=True):
    place: Place
    #: `Candidate.entry` of each.
    entries: tuple[str, ...]


class Moved(msgspec.Struct, frozen=True):
    """An entry that was to be imported or restored."""

    entry: str
    #: The server behind it.
    server: str = ""
    #: A sentence on why that was not done. Empty: it was.
    reason: str = ""
    #: Restoring with `with_secrets` would get past `reason`.
    needs_consent: bool = False
    #: It was taken out, for `reason`. Otherwise an entry with a reason was left as it is.
    removed: bool = False


class Transfer(msgspec.Struct, frozen=True):
    """What an import or a restore did in one place. If `outcome.refused`, it did nothing."""

    place: Place
    title: str
    outcome: Outcome
    entries: tuple[Moved, ...] = ()


class Sharing(msgspec.Struct, frozen=True):
    """What to ask before a server is added to a project's file."""

    #: The folder is inside a git work tree, so teammates may get the file.
    team: bool
    #: The client has a list for this user alone: `Place(local=True)`.
    has_local: bool
    #: A sentence on why the entry can work on this machine alone. Empty: "Everyone" is possible.
    obstacle: str = ""
    #: For "Everyone": the variables that each person must set, this user included.
    variables: tuple[str, ...] = ()

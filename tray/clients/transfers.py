"""What front ends are told about importing, restoring and sharing. Plain data, with no secret."""

import msgspec

from tray.clients.reports import Outcome, Place, Problem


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
    #: A sentence on why it was left as it is. Empty: it was done.
    reason: str = ""
    #: Restoring with `with_secrets` would get past `reason`.
    needs_consent: bool = False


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

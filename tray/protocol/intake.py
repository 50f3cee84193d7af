"""From a client's line to the entries that a relay routes. What need not be routed ends here."""

import enum

from tray.protocol import eras, frames, messages
from tray.protocol.ledger import Batch, Entry, Ledger
from tray.protocol.ports import Ports

TOO_LARGE = "The message is larger than 64 MiB, which is the most that MCP Tray passes on."
OVERLOADED = "The server has too many unanswered requests, so MCP Tray did not send this one."
ENGINE_LOST = (
    "MCP Tray was interrupted during this call. The call was not repeated, and may or may not "
    "have taken effect."
)


class Fate(enum.Enum):
    ROUTE = enum.auto()
    #: It is part of the opening that an earlier engine had, and is now part of ours.
    RESTORED = enum.auto()
    FAILED = enum.auto()


def entries_in(kind: int, ticket: int, line: bytes, ledger: Ledger) -> list[Entry]:
    if kind == frames.OVERLONG:
        key, is_answer = messages.overlong_envelope(line)
        refusal = messages.error(key, messages.INVALID_REQUEST, TOO_LARGE)
        if is_answer:  # Then it is the server that is waiting.
            return [Entry(refusal, ticket)]
        ledger.tell(refusal.line, ticket)
    elif message := messages.parse(line):
        return [Entry(message, ticket)]
    elif members := messages.parse_batch(line):
        batch = Batch(ticket, len(members))
        return [Entry(member, 0, batch) for member in members]
    else:
        complaint = messages.error(None, messages.PARSE_ERROR, "That line is not JSON-RPC.")
        ledger.tell(complaint.line if line.strip() else b"", ticket)
    return []


def enter(kind: int, entry: Entry, ledger: Ledger, ports: Ports, is_open: bool) -> Fate:
    """Put it in the ledger. `is_open`: a notification would go straight to a process."""
    message = entry.message
    method, key = message.method, message.key
    is_full = ledger.is_full
    ledger.enter(entry)
    if method and key is not None:
        if ledger.requests[key] is not entry:
            ledger.fail(entry, "Another request has this id.", messages.INVALID_REQUEST)
            return Fate.FAILED
        if not ledger.opening.is_made:
            ledger.opening.notice(message)
        if kind != frames.KEPT or method == eras.LISTEN:
            ports.asked(message)
    if kind != frames.LINE:
        return _take_back(kind, entry, ledger)
    if is_full and method not in ("", eras.CANCELLED) and (key is not None or not is_open):
        ledger.fail(entry, OVERLOADED)
        return Fate.FAILED
    return Fate.ROUTE


def _take_back(kind: int, entry: Entry, ledger: Ledger) -> Fate:
    """A line that a connector held on to when its last engine went."""
    method = entry.message.method
    if kind == frames.KEPT and method not in (eras.LISTEN, eras.INITIALIZED):
        ledger.close(entry, succeeded=True)
        return Fate.RESTORED
    if method in eras.HOUSEKEEPING or method == eras.INITIALIZED:
        entry.acknowledged = kind == frames.KEPT and method == eras.LISTEN
        return Fate.ROUTE
    ledger.fail(entry, ENGINE_LOST)
    return Fate.FAILED

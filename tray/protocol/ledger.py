"""The client's side of a relay: its unanswered requests, and the one door that answers leave by."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from tray.protocol import changes, eras, frames, messages
from tray.protocol.lines import MESSAGE_BYTES
from tray.protocol.messages import Id, Message
from tray.protocol.opening import Opening

if TYPE_CHECKING:
    from tray.protocol.ports import Ports

#: With this much unanswered, further requests are refused: the server is not keeping up.
LOAD_BYTES = MESSAGE_BYTES
#: Roughly what holding one costs besides its line, so that tiny requests count too.
_ENTRY_BYTES = 1024

#: Sends a frame to the connector: its kind, a ticket and a line.
Deliver = Callable[[int, int, bytes], None]


class Batch(msgspec.Struct):
    """A batch's members go to the server one by one, and their answers go back together."""

    ticket: int
    unfinished: int
    answers: list[bytes] = []


class Entry(msgspec.Struct, eq=False, gc=False):
    """A message of the client's that we are not done with."""

    message: Message
    ticket: int
    batch: Batch | None = None
    #: Where it starts in the present process's input. None until it is sent.
    offset: int | None = None
    #: For a listen: the client has been told that it is open.
    acknowledged: bool = False


class Ledger:
    def __init__(self, ports: "Ports") -> None:
        self._ports = ports
        self._deliver = ports.to_client
        self.opening = Opening()
        self.requests: dict[Id, Entry] = {}
        #: The lists that the client was told the server has.
        self.lists = list(eras.CHANGING)
        self._load = 0

    @property
    def is_full(self) -> bool:
        return self._load >= LOAD_BYTES

    @property
    def is_busy(self) -> bool:
        """A listen stays open for ever, and does not count."""
        return any(entry.message.method != eras.LISTEN for entry in self.requests.values())

    @property
    def has_subscriptions(self) -> bool:
        listens = (eras.is_subscription(entry.message) for entry in self.requests.values())
        return self.opening.has_subscriptions or any(listens)

    def enter(self, entry: Entry) -> None:
        self._load += len(entry.message.line) + _ENTRY_BYTES
        if (key := entry.message.key) is not None and entry.message.method:
            self.requests.setdefault(key, entry)

    def close(
        self, entry: Entry, answer: Message | None = None, succeeded: bool | None = None
    ) -> None:
        """Be done with an entry: answered, cancelled, or a notification that has been passed on.

        `succeeded` is for where the answer does not tell: it came from an earlier engine, or the
        entry is a notification that was refused.
        """
        message = entry.message
        self._load -= len(message.line) + _ENTRY_BYTES
        key = message.key
        is_request = key is not None and self.requests.get(key) is entry
        if key is not None and is_request:
            del self.requests[key]
        answer = answer and self._ports.present(message, answer)
        line = answer.line if answer else b""
        if succeeded is None:
            succeeded = bool(answer.result) if answer else key is None
        keep, outdated = self.opening.record(message, entry.ticket) if succeeded else (False, 0)
        if answer and succeeded and message.method in eras.OPENINGS:
            self.lists = list(changes.changing_lists(answer))
            line = changes.promising_changes(answer)
        if outdated:  # First: once the client has its answer, the old line must never be replayed.
            self._deliver(frames.FORGET, outdated, b"")
        if entry.batch:
            self._close_member(entry.batch, line)
        else:
            self._deliver(frames.KEEP if keep else frames.FORGET, entry.ticket, line)
        if is_request:  # Last, so that the client does not wait for our bookkeeping.
            self._ports.finished(message, answer)

    def fail(self, entry: Entry, sentence: str, code: int = messages.UNAVAILABLE) -> None:
        """Close with an error. A notification, which can have none, is dropped."""
        is_request = entry.message.method and entry.message.key is not None
        answer = messages.error(entry.message.key, code, sentence) if is_request else None
        self.close(entry, answer, succeeded=False)

    def acknowledge(self, listen: Entry, from_server: Message | None = None) -> None:
        """Only once, however many processes the listen is sent to."""
        if not listen.acknowledged:
            listen.acknowledged = True
            line = changes.acknowledgement(listen.message, self.lists, from_server)
            self._deliver(frames.KEEP, listen.ticket, line)

    def announce_changes(self) -> None:
        lines = changes.announcements(self.lists) if self.opening.initialize else []
        for entry in self.requests.values():
            if entry.acknowledged:
                lines += changes.announcements(self.lists, entry.message)
        for line in lines:
            self.tell(line)

    def tell(self, line: bytes, ticket: int = 0) -> None:
        """Send a line that closes no entry."""
        if line or ticket:
            self._deliver(frames.FORGET, ticket, line)

    def _close_member(self, batch: Batch, line: bytes) -> None:
        batch.unfinished -= 1
        if line:
            batch.answers.append(line.rstrip())
        if not batch.unfinished:
            self.tell(b"[%b]\n" % b",".join(batch.answers) if batch.answers else b"", batch.ticket)

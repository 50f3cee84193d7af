"""The engine's pen for one server's timeline: what a process prints, and our own remarks."""

import asyncio
from collections.abc import Callable

from tray.timeline import records
from tray.timeline.entries import LINE_BYTES, Kind
from tray.timeline.writer import TimelineWriter

#: Entries wait this long for company, so that a busy server costs few writes and few events.
FLUSH_SECONDS = 0.05
#: A line with no end, such as a progress bar or a question, is shown after this long.
PARTIAL_SECONDS = 1.0
#: A traceback comes in several writes. It waits this long for its end, so that nothing parts it.
TRACEBACK_SECONDS = 0.1
#: Kept for a diagnosis. Node prints a long stack after the line that matters.
TAIL_BYTES = 32 << 10


class Journal:
    def __init__(self, folder: str, flushed: Callable[[], None]) -> None:
        self.writer = TimelineWriter(folder)
        self._flushed = flushed
        self._timer: asyncio.TimerHandle | None = None

    def add(self, kind: Kind, client: str, text: bytes) -> bytes:
        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(FLUSH_SECONDS, self.flush)
        return self.writer.add(kind, client, text)

    def note(self, sentence: str, client: str = "", kind: Kind = Kind.EVENT) -> None:
        self.add(kind, client, sentence.encode(errors="replace"))

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self.writer.flush()
            self._flushed()


class Output:
    """What one process prints besides protocol."""

    def __init__(self, journal: Journal, client: str) -> None:
        self._journal = journal
        self._client = client
        self._partial = b""
        self._skipping = False
        self._timer: asyncio.TimerHandle | None = None
        self._held = b""
        self._release_timer: asyncio.TimerHandle | None = None
        self._tail = b""
        self._has_hinted = False

    def tail(self) -> tuple[str, ...]:
        self._release()
        return tuple(self._tail.decode(errors="replace").splitlines())

    def forget_tail(self) -> None:
        """The server has done useful work since, so those lines explain no later crash."""
        self._release()
        self._tail = b""

    def stderr(self, data: bytes) -> None:
        if self._skipping:  # The rest of a line that has been cut.
            _, newline, data = data.partition(b"\n")
            self._skipping = not newline
        whole, newline, self._partial = (self._partial + data).rpartition(b"\n")
        if newline:
            self._held += whole + newline
            if len(self._held) > LINE_BYTES or not records.may_go_on(whole):
                self._release()
            elif not self._release_timer:
                loop = asyncio.get_running_loop()
                self._release_timer = loop.call_later(TRACEBACK_SECONDS, self._release)
        if len(self._partial) > 2 * LINE_BYTES:  # Twice, so that no secret straddles the cut.
            self.finish()
            self._skipping = True
        elif self._partial and (newline or not self._timer):
            self._stop_timer()
            self._timer = asyncio.get_running_loop().call_later(PARTIAL_SECONDS, self._show_partial)

    def stray(self, lines: bytes) -> None:
        if not (lines := lines.strip(b"\r\n")):
            return
        self._add(Kind.STDOUT, lines)
        if not self._has_hinted:
            self._has_hinted = True
            self._journal.note(
                "The server printed text where only protocol belongs (stdout). The client did not "
                "see it. A server should log to stderr.",
                self._client,
            )

    def finish(self) -> None:
        self._stop_timer()
        self._release()
        if self._partial:
            self._add(Kind.STDERR, self._partial)
            self._partial = b""

    def _release(self) -> None:
        if self._release_timer:
            self._release_timer.cancel()
            self._release_timer = None
        if held := self._held:
            self._held = b""
            self._add(Kind.STDERR, held[:-1])

    def _show_partial(self) -> None:
        self._timer = None
        if not self._journal.writer.may_end_in_secret(self._partial):
            self.finish()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _add(self, kind: Kind, lines: bytes) -> None:
        lines = lines.removesuffix(b"\r").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        kept = self._journal.add(kind, self._client, lines)
        self._tail = (self._tail + kept[-TAIL_BYTES:] + b"\n")[-TAIL_BYTES:]

"""What serves one connection: a server's process, or a session with a server at a web address."""

import abc
import asyncio
import signal
from collections.abc import Callable
from typing import Protocol

import msgspec

from tray.engine.journal import Output
from tray.engine.launch import Launch
from tray.protocol.messages import Message


class Trouble(msgspec.Struct, frozen=True):
    """A cause that needs no finding: the id of a diagnosis, and what goes into it."""

    kind: str
    values: dict[str, str] = {}
    evidence: tuple[str, ...] = ()
    #: Trying again, with nothing changed, may work.
    may_pass: bool = False


class Exit(msgspec.Struct, frozen=True):
    #: Negative for a signal.
    code: int
    #: Bytes at the end of its input that it cannot have read.
    unread: int = 0
    #: Why we ended it, if we had to.
    fault: str = ""
    trouble: Trouble | None = None

    def __str__(self) -> str:
        """Follows "it"."""
        if self.fault:
            return self.fault
        if self.code >= 0:
            return f"exited with code {self.code}"
        names = {int(member): member.name for member in signal.Signals}
        return f"was ended by {names.get(-self.code, f'signal {-self.code}')}"


class Reader(Protocol):
    def from_server(self, message: Message) -> None: ...

    def overlong_from_server(self, ends: bytes) -> None: ...


class Instance(abc.ABC):
    # These three hold once it has started.
    pid: int | None = None
    #: For the timeline: "process 4711".
    title: str
    #: Done when nothing of it is left.
    gone: asyncio.Task[None]

    def __init__(self, reader: Reader, output: Output, ended: Callable[[Exit], None]) -> None:
        self._reader: Reader | None = reader
        self.output = output
        self._ended = ended
        #: Set when it has ended, or has no more use to anyone.
        self._over = asyncio.Event()
        self._is_polite = True
        self._may_be_downloading = False
        self._onlookers: set[asyncio.Task[None]] = set()

    @abc.abstractmethod
    async def start(self, launch: Launch) -> None: ...

    @abc.abstractmethod
    def write(self, line: bytes) -> None: ...

    @abc.abstractmethod
    def hold_output(self, hold: bool) -> None: ...

    @property
    def is_leaving(self) -> bool:
        return self._over.is_set()

    def outlast(self, look: asyncio.Task[None]) -> None:
        """Stay, even if told to stop, until this brief look at it is over."""
        self._onlookers.add(look)
        look.add_done_callback(self._onlookers.discard)

    def stop(self, *, politely: bool, may_be_downloading: bool) -> None:
        """Its reader hears no more from it, not even of its end. `politely`: it had come up."""
        self._reader = None
        self._is_polite = politely
        self._may_be_downloading = may_be_downloading
        self._over.set()

    def _report(self, ending: Exit) -> None:
        if self._reader:
            self._reader = None
            self._ended(ending)

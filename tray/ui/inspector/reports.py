"""What a session tells the pane. Results stay the plain JSON that the server sent."""

import contextlib
import enum
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Any

from tray.ui.inspector.offers import Kind, Offer


class Era(enum.StrEnum):
    AUTO = "auto"
    MODERN = "modern"
    LEGACY = "legacy"


class Ending(enum.Enum):
    DONE = enum.auto()
    #: A result with `isError`.
    TOOL_ERROR = enum.auto()
    #: A JSON-RPC error.
    PROTOCOL_ERROR = enum.auto()
    #: No answer came, or none that could be read.
    FAILED = enum.auto()
    CANCELLED = enum.auto()


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    seconds: float
    #: The result or the error object.
    body: dict[str, Any] = field(default_factory=dict)
    #: Why it failed, or how the result breaks the protocol.
    remark: str = ""


@dataclass(frozen=True)
class Progress:
    done: float | None
    total: float | None
    message: str


class Job(enum.Enum):
    #: Call the tool, get the prompt or read the resource.
    RUN = enum.auto()
    WATCH = enum.auto()
    #: Ask for values for `Call.argument`.
    COMPLETE = enum.auto()


@dataclass(frozen=True, eq=False)
class Message:
    time: float
    sent: bool
    subject: str
    line: bytes


@dataclass(eq=False)
class Call:
    """One request. The session's thread fills it in, and reports it once it has an outcome."""

    offer: Offer
    arguments: dict[str, Any]
    job: Job = Job.RUN
    argument: str = ""
    made: float = field(default_factory=time.time)
    messages: list[Message] = field(default_factory=list)
    cancel: Callable[[], object] = lambda: None
    started: float = field(default_factory=time.monotonic)
    #: Only the latest is kept, so a flood of them costs the window nothing.
    progress: Progress | None = None
    outcome: Outcome | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


@dataclass(frozen=True)
class Connected:
    version: str
    #: Its resources can be subscribed to.
    watchable: bool


@dataclass(frozen=True)
class Listed:
    kind: Kind
    offers: tuple[Offer, ...]
    #: Why the list is incomplete, or how it breaks the protocol.
    remark: str = ""


@dataclass(frozen=True)
class Ended:
    sentence: str


@dataclass(frozen=True, eq=False)
class Question:
    """An elicitation or a sampling request. `answer` is cancelled if the server stops waiting."""

    params: dict[str, Any]
    #: The result to send. None turns the request down.
    answer: Future[dict[str, Any] | None] = field(default_factory=Future)

    def reply(self, result: dict[str, Any] | None) -> None:
        with contextlib.suppress(InvalidStateError):  # It has just been withdrawn.
            self.answer.set_result(result)


Report = Connected | Listed | Call | Question | Ended

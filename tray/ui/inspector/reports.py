"""What a session tells the pane. Results stay the plain JSON that the server sent."""

import enum
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tray.ui.inspector.tools import Tool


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
    done: float
    total: float | None
    message: str


@dataclass(eq=False)
class Call:
    """One request. The session's thread fills it in, and reports it once it has an outcome."""

    tool: Tool
    arguments: dict[str, Any]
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


@dataclass(frozen=True)
class ToolsListed:
    tools: tuple[Tool, ...]
    #: Why the list is incomplete, or how it breaks the protocol.
    remark: str = ""


@dataclass(frozen=True)
class Ended:
    sentence: str


Report = Connected | ToolsListed | Call | Ended

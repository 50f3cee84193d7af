"""What was seen of a failure."""

import msgspec

from tray.catalog.definition import Definition
from tray.engine.instance import Exit, Trouble
from tray.engine.launch import Launch


class Facts(msgspec.Struct, frozen=True, kw_only=True):
    """Exactly one of `error`, `exit`, `trouble`, `silent_seconds` and `refused` is set."""

    definition: Definition
    #: None if we did not get as far as knowing what to run.
    launch: Launch | None = None
    #: Why no process was started.
    error: Exception | None = None
    exit: Exit | None = None
    trouble: Trouble | None = None
    #: It is alive, and has not answered for this long.
    silent_seconds: int = 0
    #: Its error in answer to `initialize`.
    refused: str | None = None
    #: The end of its stderr and stray stdout, with secrets masked.
    lines: tuple[str, ...] = ()
    #: Set when we have given up after that many crashes in a row.
    crashes: int = 0

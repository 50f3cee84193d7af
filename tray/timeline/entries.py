"""The timeline's format: one line of text for each entry, so that bulk work stays in C.

    MILLISECONDS <tab> KIND <tab> CLIENT <tab> TEXT <newline>

TEXT is the server's own bytes, which need not be UTF-8. A timeline is a folder of numbered
segments, `00000001.v1.log`; only the last one grows, and the oldest is deleted at the limit.
"""

import enum
import functools
import time as clock
from pathlib import Path

import msgspec

SEGMENT_SUFFIX = ".v1.log"
SEGMENT_BYTES = 1 << 20
TIMELINE_BYTES = 20 << 20
LINE_BYTES = 64 << 10
CUT_MARK = " … [cut at 64 KiB]".encode()
_TIME_DIGITS = 13


class Kind(enum.StrEnum):
    STDERR = "stderr"
    #: Text on stdout that is not protocol. The client never saw it.
    STDOUT = "stdout"
    #: A log message in the protocol: `[level] logger: text`.
    LOG = "log"
    #: A client's request, at its end. See `calls`.
    CALL = "call"
    #: Our own words: a start, an exit, a hint.
    EVENT = "event"
    #: Our own words about a failure.
    FAULT = "fault"


class Entry(msgspec.Struct, frozen=True, gc=False):
    #: Seconds since the epoch.
    time: float
    kind: Kind
    #: The title of the client whose process this is about. May be empty.
    client: str
    text: str

    @property
    def when(self) -> str:
        """`2027-01-02 15:04:05.678`, in local time."""
        return f"{_second(int(self.time))}.{round(self.time * 1000) % 1000:03}"


@functools.lru_cache(maxsize=1)
def _second(time: int) -> str:
    return clock.strftime("%Y-%m-%d %H:%M:%S", clock.localtime(time))


def prefix(time: float, kind: Kind, client: str) -> bytes:
    return f"{int(time * 1000)}\t{kind}\t{' '.join(client.split())}\t".encode(errors="replace")


def parse(lines: bytes) -> list[Entry]:
    """The entries in whole lines. One that a crash or a full disk mangled is passed over."""
    entries = []
    for line in lines.decode(errors="replace").split("\n"):
        try:
            time, kind, client, text = line.split("\t", 3)
            if len(time) <= _TIME_DIGITS:
                entries.append(Entry(int(time) / 1000, Kind(kind), client, text))
        except ValueError:
            continue
    return entries


def segments(folder: Path) -> list[int]:
    """The numbers of a timeline's segments, oldest first."""
    names = (path.name.removesuffix(SEGMENT_SUFFIX) for path in folder.glob(f"*{SEGMENT_SUFFIX}"))
    return sorted(int(name) for name in names if name.isdecimal())


def segment_path(folder: Path, number: int) -> Path:
    return folder / f"{number:08}{SEGMENT_SUFFIX}"

"""Timelines as pages: runs of lines that stay bytes until someone looks at them."""

import bisect
import collections
import itertools
import operator
from collections.abc import Iterable, Iterator

import msgspec

from tray.timeline import ansi, records
from tray.timeline.calls import Call, parse_call
from tray.timeline.entries import Entry, Kind, parse

_DAMAGED = Entry(0, Kind.EVENT, "", "[a damaged entry]")


class Part(msgspec.Struct, frozen=True, gc=False):
    """Whole lines of one server."""

    server: str
    lines: bytes
    #: The record before them, which they may continue.
    before: bytes = b""


class Row(msgspec.Struct, frozen=True, gc=False):
    milliseconds: int
    server: str
    line: bytes
    record: bytes
    is_first: bool

    @property
    def entry(self) -> Entry:
        return next(iter(parse(self.line)), _DAMAGED)


class Page:
    """The parts of several servers that cover the same stretch of time."""

    def __init__(self, *parts: Part) -> None:
        self.parts = parts
        self.count = sum(part.lines.count(b"\n") for part in parts)
        self.size = sum(len(part.lines) + len(part.before) for part in parts)

    def rows(self) -> list[Row]:
        rows = [row for part in self.parts for row in _rows(part)]
        if len(self.parts) > 1:
            rows.sort(key=operator.attrgetter("milliseconds"))
        return rows


def _rows(part: Part) -> list[Row]:
    rows = []
    for record in records.split(part.before + part.lines):
        # A record's lines all sort by its first, so that no other server's come between them.
        time = _time(record, 0)
        for number, line in enumerate(record[:-1].split(b"\n")):
            rows.append(Row(time, part.server, line, record, not number))
    return rows[part.before.count(b"\n") :]


def merged(streams: Iterable[Iterator[Part]]) -> Iterator[Page]:
    """In order of time, with one part of each stream in memory."""
    heads = {stream: part for stream in streams if (part := next(stream, None))}
    while heads:
        ends = {stream: _time(it.lines, len(it.lines) - 1) for stream, it in heads.items()}
        first = min(ends, key=ends.__getitem__)
        limit = ends[first] + 1
        parts = []
        for stream, part in list(heads.items()):
            if stream is first:
                taken, rest = part, None
                limit -= 1  # Within one millisecond, the servers keep their order.
            else:
                taken, rest = _cut(part, limit)
            if taken.lines:
                parts.append(taken)
            if following := rest or next(stream, None):
                heads[stream] = following
            else:
                del heads[stream]
        yield Page(*parts)


def last_rows(pages: Iterable[Page], count: int) -> Iterator[Row]:
    kept: collections.deque[Page] = collections.deque()
    total = 0
    for page in pages:
        kept.append(page)
        total += page.count
        while kept and total - kept[0].count >= count:
            total -= kept.popleft().count
    rows = (row for page in kept for row in page.rows())
    return itertools.islice(rows, max(0, total - count), None)


def call_in(entry: Entry) -> Call | None:
    return parse_call(entry.text) if entry.kind is Kind.CALL else None


def written(row: Row, *, with_server: bool = False) -> str:
    """As `logs` prints it, and as it is copied and saved."""
    entry = row.entry
    text = entry.text.removesuffix(f" #{call.key}") if (call := call_in(entry)) else entry.text
    server = f"{row.server} " if with_server else ""
    client = f"[{entry.client}] " if entry.client else ""
    return ansi.plain(f"{entry.when} {server}{entry.kind:6} {client}{text}")


def _cut(part: Part, limit: int) -> tuple[Part, Part | None]:
    """The lines from before that time, and any others."""
    lines = part.lines
    at = bisect.bisect_left(range(len(lines)), limit, key=lambda offset: _time(lines, offset))
    if at == len(lines):
        return part, None
    rest = Part(part.server, lines[at:], records.last(part.before + lines[:at]))
    return Part(part.server, lines[:at], part.before), rest


def _time(lines: bytes, offset: int) -> int:
    """Of the line that holds that offset."""
    start = lines.rfind(b"\n", 0, offset) + 1
    digits = lines[start : start + 16].partition(b"\t")[0]
    return int(digits) if digits.isdigit() else 0

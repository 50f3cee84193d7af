"""Reading a timeline from disk, with or without an engine, a block at a time."""

import contextlib
import re
import threading
from collections.abc import Iterator
from pathlib import Path

from tray.system.home import Home
from tray.timeline import records
from tray.timeline.entries import Entry, parse, segment_path, segments
from tray.timeline.pages import Page, Part, merged
from tray.timeline.query import EVERYTHING, Query

#: Small enough that no step on a block keeps the interpreter from another thread for long.
BLOCK_BYTES = 32 << 10

#: Reads wait between blocks while a thread holds this, and so leave it the interpreter.
RIGHT_OF_WAY = threading.Lock()

_CLIENTS = re.compile(rb"\n\d+\t\w+\t([^\t\n]+)\t")


class TimelineReader:
    """Each `parts` or `read` gives what has been written since the one before."""

    def __init__(self, folder: str, query: Query = EVERYTHING) -> None:
        self._folder = Path(folder)
        self._query = query
        self._segment = 0
        self._offset = 0
        self._last_record = b""
        self._last_was_given = False
        self.abandoned = False

    def read(self) -> list[Entry]:
        return [entry for part in self.parts() for entry in parse(part.lines)]

    def parts(self) -> Iterator[Part]:
        for block in self._blocks():
            # The last record is judged again with what follows it: the match may be there.
            before = self._last_record
            given = before if self._last_was_given else b""
            lines = before + block
            chosen = self._query.select(lines)
            self._last_record = records.last(lines)
            self._last_was_given = chosen.endswith(self._last_record)
            if new := chosen.removeprefix(given):
                yield Part(self._folder.name, new, given)

    def _blocks(self) -> Iterator[bytes]:
        """Only of the segments that exist now, so it ends however fast the server writes."""
        for number in segments(self._folder):
            if number < self._segment:
                continue
            if number > self._segment:
                self._segment, self._offset = number, 0
            # It is closed before it is worked on: Windows cannot drop a file that is open.
            data = b""
            with (
                contextlib.suppress(FileNotFoundError),  # It was the oldest, and was just dropped.
                segment_path(self._folder, number).open("rb") as file,
            ):
                file.seek(self._offset)
                data = file.read()
            start, size = 0, data.rfind(b"\n") + 1
            while start < size and not self.abandoned:
                with RIGHT_OF_WAY:
                    end = data.find(b"\n", min(start + BLOCK_BYTES, size - 1)) + 1
                self._offset += end - start
                yield data[start:end]
                start = end


class Timelines:
    """One server's timeline or, with no name, those of all servers in order of time."""

    def __init__(self, home: Home, name: str | None, query: Query = EVERYTHING) -> None:
        self.name = name
        self.query = query
        self._folder = Path(home.timeline(""))
        self._readers: dict[str, TimelineReader] = {}

    def pages(self) -> Iterator[Page]:
        """What has been written since the last time."""
        names = [self.name] if self.name else sorted(it.name for it in self._folder.glob("*/"))
        self._readers = {
            name: self._readers.get(name) or TimelineReader(str(self._folder / name), self.query)
            for name in names
        }
        return merged(reader.parts() for reader in self._readers.values())

    def abandon(self) -> None:
        """From any thread: end a search that nobody waits for any more."""
        for reader in self._readers.values():
            reader.abandoned = True


def clients_in(lines: bytes) -> set[str]:
    first = _CLIENTS.match(b"\n" + lines)
    is_alone = first and lines.count(b"\t%b\t" % first[1]) >= lines.count(b"\n")
    found = {first[1]} if first and is_alone else set(_CLIENTS.findall(b"\n" + lines))
    return {client.decode(errors="replace") for client in found}

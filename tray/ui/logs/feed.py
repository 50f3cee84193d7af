"""The lines that the Logs tab holds, and the thread that fetches them.

They stay pages of bytes, and only those on screen are parsed. One read is under way at a time,
and none while the user has paused, so a flood costs neither memory nor the place being read.
"""

import bisect
import collections
import functools
from collections.abc import Iterable, Iterator

import msgspec
from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    Qt,
    QTimer,
    Signal,
)

from tray.timeline.entries import TIMELINE_BYTES
from tray.timeline.pages import Page, Row, written
from tray.timeline.reader import Timelines, clients_in
from tray.ui.painting import Index
from tray.ui.worker import Worker

#: One server's whole log, and what its pages cost besides.
ONE_SERVER_BYTES = TIMELINE_BYTES + (4 << 20)
ALL_SERVERS_BYTES = 64 << 20
#: Roughly what a page costs besides its lines.
PAGE_BYTES = 300
PARSED_PAGES = 8
REST_MILLISECONDS = 50
SPOKEN_CHARACTERS = 500

_ROOT = QModelIndex()


class _Batch(msgspec.Struct):
    pages: collections.deque[Page]
    clients: set[str]
    is_cut: bool = False
    trouble: str = ""


def _fetch(timelines: Timelines, room: int) -> _Batch:
    batch = _Batch(collections.deque(), set())
    try:
        for page in timelines.pages():
            batch.clients.update(*(clients_in(part.lines) for part in page.parts))
            batch.pages.append(page)
            room -= page.size + PAGE_BYTES
            while room < 0:
                room += batch.pages.popleft().size + PAGE_BYTES
                batch.is_cut = True
    except OSError as error:
        batch.trouble = f"This log cannot be read: {error.strerror}."
    return batch


class Feed(QAbstractListModel):
    #: A read has ended, with new lines or without.
    fetched = Signal()

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker = worker
        self._timelines: Timelines | None = None
        self._room = 0
        self._pages: list[Page] = []
        #: The number of each page's first line, counted from the first that was ever held.
        self._starts: list[int] = []
        self._size = 0
        self._rows_of = functools.lru_cache(PARSED_PAGES)(Page.rows)
        self._waiting: _Batch | None = None
        self._is_wanted = self._is_reading = self._is_behind = False
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self._advance)
        self.count = 0
        self.clients: set[str] = set()
        self.trouble = ""
        self.is_loading = False
        self.is_merged = False
        #: Older lines had to make room.
        self.is_cut = False

    def start(self, timelines: Timelines | None, *, keep_until_read: bool = False) -> None:
        """With `keep_until_read`, the old lines stay meanwhile, so that typing does not flicker."""
        if self._timelines:
            self._timelines.abandon()
        self._timelines = timelines
        self._waiting = None
        self.is_loading = True
        if not keep_until_read:
            self.clients = set()
            self._clear()
        self.is_merged = bool(timelines and not timelines.name)
        self._room = ALL_SERVERS_BYTES if self.is_merged else ONE_SERVER_BYTES
        self._rest.stop()
        self.wake()

    def want(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted
        if is_wanted:
            self._rest.start(0)

    def wake(self) -> None:
        """There may be more on disk."""
        self._is_behind = True
        if not self._rest.isActive():
            self._advance()

    def row(self, number: int) -> Row:
        number += self._starts[0]
        at = bisect.bisect_right(self._starts, number) - 1
        return self._rows_of(self._pages[at])[number - self._starts[at]]

    def lines(self, spans: Iterable[range] | None = None) -> Iterator[str]:
        """Those rows, or all, as they are now. The result may be used up on any thread."""
        pages, starts, is_merged = list(self._pages), list(self._starts), self.is_merged
        wanted = [range(self.count)] if spans is None else list(spans)

        def write() -> Iterator[str]:
            for span in wanted:
                for page, start in zip(pages, starts, strict=True):
                    first, end = (it + starts[0] - start for it in (span.start, span.stop))
                    if end > 0 and first < page.count:
                        rows = page.rows()[max(0, first) : end]
                        yield from (written(row, with_server=is_merged) for row in rows)

        return write()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.count

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        return written(self.row(index.row()), with_server=self.is_merged)[:SPOKEN_CHARACTERS]

    def _advance(self) -> None:
        if not (self._is_wanted and (timelines := self._timelines)):
            return
        if batch := self._waiting:
            self._waiting = None
            self._rest.start(REST_MILLISECONDS)
            self._take(batch)
        elif self._is_behind and not self._is_reading:
            self._is_reading, self._is_behind = True, False
            work = functools.partial(_fetch, timelines, self._room)
            self._worker.run(self, work, functools.partial(self._arrived, timelines))

    def _arrived(self, timelines: Timelines, batch: _Batch) -> None:
        self._is_reading = False
        if timelines is self._timelines:
            self._waiting = batch
        self._advance()

    def _take(self, batch: _Batch) -> None:
        if self.is_loading or batch.is_cut:
            self._clear()
        self.is_loading = False
        self.is_cut |= batch.is_cut
        self.clients |= batch.clients
        self.trouble = batch.trouble
        if added := sum(page.count for page in batch.pages):
            self.beginInsertRows(_ROOT, self.count, self.count + added - 1)
            for page in batch.pages:
                self._starts.append(self.count + (self._starts[0] if self._starts else 0))
                self._pages.append(page)
                self.count += page.count
                self._size += page.size + PAGE_BYTES
            self.endInsertRows()
            self._make_room()
        self.fetched.emit()

    def _make_room(self) -> None:
        dropped = 0
        while self._size > self._room:
            self._size -= self._pages[dropped].size + PAGE_BYTES
            dropped += 1
        if lines := self._starts[dropped] - self._starts[0]:
            self.beginRemoveRows(_ROOT, 0, lines - 1)
            del self._pages[:dropped], self._starts[:dropped]
            self.count -= lines
            self.is_cut = True
            self.endRemoveRows()

    def _clear(self) -> None:
        self.beginResetModel()
        self._pages, self._starts = [], []
        self.count = self._size = 0
        self.is_cut = False
        self.endResetModel()

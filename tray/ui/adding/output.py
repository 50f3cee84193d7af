"""The last lines of a test start, as they are written."""

import collections
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit

from tray.timeline import ansi
from tray.timeline.entries import parse
from tray.timeline.reader import TimelineReader
from tray.ui import theme
from tray.ui.worker import Worker

LINES = 200
LINE_CHARACTERS = 500
HEIGHT = 130
#: Of the reader's blocks. A flood is skipped over, not parsed.
LAST_PARTS = 4


def _last_lines(reader: TimelineReader) -> list[str]:
    parts = collections.deque(reader.parts(), LAST_PARTS)
    entries = parse(b"".join(part.lines for part in parts))[-LINES:]
    return [ansi.plain(entry.text)[:LINE_CHARACTERS] for entry in entries]


class Output(QPlainTextEdit):
    appeared = Signal()

    def __init__(self, worker: Worker) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, maximumBlockCount=LINES)
        self.setAccessibleName("Output of the test")
        self.setFont(theme.mono_font())
        self.setFixedHeight(HEIGHT)
        self._worker = worker
        self._folder = ""
        self._reader: TimelineReader | None = None
        self._is_reading = self._is_stale = False

    def start_over(self) -> None:
        self._folder, self._reader = "", None
        self.clear()
        self.hide()

    def follow(self, folder: str) -> None:
        if folder != self._folder:
            self._folder, self._reader = folder, TimelineReader(folder)
        self.catch_up()

    def catch_up(self) -> None:
        self._is_stale = True
        self._read()

    def _read(self) -> None:
        if self._is_stale and not self._is_reading and (reader := self._reader):
            self._is_reading, self._is_stale = True, False
            self._worker.run(self, partial(_last_lines, reader), partial(self._append, reader))

    def _append(self, reader: TimelineReader, lines: list[str]) -> None:
        self._is_reading = False
        if lines and reader is self._reader:
            if self.isHidden():
                self.show()
                self.appeared.emit()
            self.appendPlainText("\n".join(lines))
        self._read()

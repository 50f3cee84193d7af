"""The Logs tab: the end of a server's timeline, followed while the user is looking at it.

One read is under way at a time, on a worker thread, and the next starts only once the last has
been shown. So a flood of lines costs skipped lines, never memory or a frozen window.
"""

import re
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QStackedWidget, QWidget

from tray.control.calls import Event
from tray.control.servers import Logged
from tray.control.status import ServerStatus
from tray.timeline.calls import parse_call
from tray.timeline.entries import Entry, Kind
from tray.timeline.reader import TimelineReader
from tray.ui import theme
from tray.ui.engine import EngineLink
from tray.ui.widgets import Button, EmptyView, Label, column, row

SHOWN_LINES = 2000
#: Laying out text is slow, and a line on disk may have 64 KiB.
SHOWN_CHARACTERS = 2000
#: What is put on screen before the window attends to the user again.
SLICE_SECONDS = 0.01
REST_MILLISECONDS = 50
CLIENT_COLUMN = 16

_INKS = {
    Kind.STDERR: "text",
    Kind.STDOUT: "warning",
    Kind.LOG: "text",
    Kind.CALL: "accent_text",
    Kind.EVENT: "muted",
    Kind.FAULT: "danger",
}
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


def shown_text(entry: Entry) -> str:
    text = _TERMINAL_CODES.sub("", entry.text[:SHOWN_CHARACTERS])
    if (rest := len(entry.text) - SHOWN_CHARACTERS) > 0:
        text += f" … [{rest:,} more characters]"
    if entry.kind is Kind.CALL and (call := parse_call(text)):
        return text.removesuffix(f" #{call.key}")
    return f"[stdout] {text}" if entry.kind is Kind.STDOUT else text


class LogPane(QWidget):
    _was_read = Signal(object, object)

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._name = ""
        self._reader: TimelineReader | None = None
        self._worker = ThreadPoolExecutor(1, "log reader")
        self._unshown: deque[Entry] = deque()
        self._reading = self._behind = False
        self._day = ""
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)

        self.text = QPlainTextEdit(readOnly=True, maximumBlockCount=SHOWN_LINES)
        self.text.setAccessibleName("Log")
        self.text.setFont(theme.mono_font())
        self.text.document().setDocumentMargin(theme.GAP)
        self._bar = self.text.verticalScrollBar()
        self._bar.valueChanged.connect(self._scrolled)
        self._bar.rangeChanged.connect(self._keep_to_end)
        self._following = True
        self._note = Label(role="caption")
        self.jump = Button("Jump to the end", self._jump, "quiet", icon="down")
        copy = Button("Copy", self._copy, "quiet", icon="copy")
        self._full = QWidget()
        self._full.setLayout(column(self.text, row(self._note, None, self.jump, copy)))
        self.empty = EmptyView("logs")
        self._views = QStackedWidget()
        self._views.addWidget(self.empty)
        self._views.addWidget(self._full)
        layout = column(self._views)
        layout.setContentsMargins(theme.MARGIN, theme.SECTION_GAP, theme.MARGIN, theme.GAP)
        self.setLayout(layout)

        self._was_read.connect(self._take)
        link.heard.connect(self._hear)
        link.linked.connect(self._wake)
        theme.current.changed.connect(self._start_over)

    def show_server(self, status: ServerStatus | None) -> None:
        on = status and status.definition.enabled
        step = "Use it from a client or the Inspector" if on else "Switch this server on"
        self.empty.say("Nothing logged yet", f"{step}, and what it writes will appear here.")
        if (name := status.name if status else "") != self._name:
            self._name = name
            self._start_over()

    def shut_down(self) -> None:
        self._reader = None
        self._worker.shutdown()

    def showEvent(self, event: QShowEvent) -> None:
        self._wake()

    def _start_over(self) -> None:
        self._reader = TimelineReader(self._link.home.timeline(self._name)) if self._name else None
        self._unshown.clear()
        self._day = ""
        self.text.clear()
        self._follow(True)
        self._wake()

    def _hear(self, event: Event) -> None:
        if isinstance(event, Logged) and event.name == self._name:
            self._wake()

    def _wake(self) -> None:
        self._behind = True
        if not self._timer.isActive():
            self._advance()

    def _advance(self) -> None:
        if self._reading or not (self._reader and self._following and self.isVisible()):
            return
        if self._unshown:
            self._show_slice()
            self._timer.start(0 if self._unshown else REST_MILLISECONDS)
        elif self._behind:
            self._reading, self._behind = True, False
            self._worker.submit(self._read, self._reader)

    def _read(self, reader: TimelineReader) -> None:
        try:
            entries = reader.read(SHOWN_LINES)
        except OSError as error:
            why = f"This log cannot be read: {error.strerror}."
            entries = [Entry(time.time(), Kind.FAULT, "", why)]
        self._was_read.emit(reader, entries)

    def _take(self, reader: TimelineReader, entries: list[Entry]) -> None:
        self._reading = False
        if reader is self._reader:
            if len(entries) == SHOWN_LINES:  # Lines may have been skipped: hide no gap among them.
                self.text.clear()
            self._unshown.extend(entries)
            self._views.setCurrentWidget(self._full if entries or self._day else self.empty)
        self._advance()

    def _show_slice(self) -> None:
        inks = {name: QTextCharFormat() for name in (*_INKS.values(), "muted")}
        for name, ink in inks.items():
            ink.setForeground(theme.colour(name))
        cursor = QTextCursor(self.text.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        deadline = time.monotonic() + SLICE_SECONDS
        while self._unshown and time.monotonic() < deadline:
            entry = self._unshown.popleft()
            moment = time.localtime(entry.time)
            lead = "" if cursor.atStart() else "\n"
            if (day := time.strftime("%A %Y-%m-%d", moment)) != self._day:
                self._day = day
                lead += f"{day}\n"
            client = f"{entry.client:{CLIENT_COLUMN}}  "
            cursor.insertText(f"{lead}{time.strftime('%H:%M:%S', moment)}  {client}", inks["muted"])
            cursor.insertText(shown_text(entry), inks[_INKS[entry.kind]])
        cursor.endEditBlock()
        self._jump()

    def _keep_to_end(self) -> None:
        if self._following:
            self._jump()

    def _jump(self) -> None:
        self._bar.setValue(self._bar.maximum())
        self._follow(True)

    def _scrolled(self, value: int) -> None:
        self._follow(value == self._bar.maximum())

    def _follow(self, following: bool) -> None:
        if following and not self._following:
            self._timer.start(0)
        self._following = following
        self.jump.setVisible(not following)
        live = f"Live. Shows up to the last {SHOWN_LINES:,} lines."
        self._note.setText(live if following else "Paused while you read.")

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.text.toPlainText())

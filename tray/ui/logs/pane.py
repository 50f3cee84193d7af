"""The Logs tab: filters, the lines, the selected one's details, and ways to take them away."""

import itertools
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QApplication, QSplitter, QStackedWidget, QWidget

from tray.control.calls import Event
from tray.control.servers import Logged
from tray.control.status import ServerStatus
from tray.system.files import write_atomically
from tray.timeline.query import EVERYTHING
from tray.timeline.reader import Timelines
from tray.ui import theme
from tray.ui.dialogs import pick_path
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, column, row
from tray.ui.logs.detail import Detail
from tray.ui.logs.feed import Feed
from tray.ui.logs.filters import FilterBar
from tray.ui.logs.view import LogView
from tray.ui.widgets import Button, EmptyView, Label
from tray.ui.words import counted
from tray.ui.worker import Worker

#: More than this is for a file: the clipboard takes it in one step, on the GUI thread.
COPIED_LINES = 20_000
NEWS_MILLISECONDS = 5000


class LogPane(QWidget):
    #: The server, the method and its parameters.
    inspection_wanted = Signal(str, str, object)

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._status: ServerStatus | None = None
        # Two threads, so that saving does not hold up following.
        self._worker = Worker(self, "logs", threads=2)
        self.feed = Feed(self._worker)
        self.filters = FilterBar()
        self.view = LogView(self.feed)
        self.detail = Detail(link)
        self._unfilter = Button("Clear the filters", self.filters.clear)
        self.empty = EmptyView("logs", "", "", self._unfilter)
        self._views = QStackedWidget()
        self._views.addWidget(self.view)
        self._views.addWidget(self.empty)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self._views)
        splitter.addWidget(self.detail)
        splitter.setSizes([540, 460])
        self._note = Label(role="caption", wrap=True)
        self._news = QTimer(self, singleShot=True, interval=NEWS_MILLISECONDS)
        self._jump = Button("Follow", self.view.follow, "accent", icon="down", tip="Go to the end")
        copy = Button("Copy", self._copy, "quiet", icon="copy", tip="The selected lines, or all")
        save = Button("Save…", self._ask_where, "quiet", icon="save")
        tip = "Versions, command, diagnosis and recent lines, with secrets masked"
        report = Button("Copy report", self._report, "quiet", icon="chat", tip=tip)
        self._need_lines = (copy, save)
        footer = row(Grow(self._note), self._jump, copy, save, report, gap=4)
        layout = column(self.filters, Grow(splitter), footer)
        layout.setContentsMargins(theme.MARGIN, theme.SECTION_GAP, theme.MARGIN, theme.GAP)
        self.setLayout(layout)

        QShortcut(QKeySequence.StandardKey.Find, self, self._find)
        self._news.timeout.connect(self._describe)
        self.feed.fetched.connect(self._describe)
        self.filters.changed.connect(lambda: self._start_over(keep_until_read=True))
        self.filters.scope_changed.connect(lambda: self._start_over())
        self.view.following_changed.connect(self._pace)
        self.view.copy_wanted.connect(self._copy)
        self.view.selectionModel().selectionChanged.connect(self._show_selected)
        self.detail.closed.connect(self.view.clearSelection)
        self.detail.inspection_wanted.connect(self.inspection_wanted)
        link.heard.connect(self._hear)
        link.linked.connect(self.feed.wake)

    def show_server(self, status: ServerStatus | None) -> None:
        before, self._status = self._status, status
        self.view.servers = [each.name for each in self._link.snapshot.servers]
        if (before and before.name) != (status and status.name):
            self.filters.show_one_server()
            self._start_over()
        self._describe()

    def shut_down(self) -> None:
        self.feed.start(None)
        self._worker.close(wait=True)

    def showEvent(self, event: QShowEvent) -> None:
        self._pace()

    def hideEvent(self, event: QHideEvent) -> None:
        self.feed.want(False)

    def _find(self) -> None:
        self.filters.search.setFocus()
        self.filters.search.selectAll()

    def _start_over(self, keep_until_read: bool = False) -> None:
        query = self.filters.query()
        self.view.needle = query.text
        timelines = None
        if self._status:
            name = None if self.filters.all_servers else self._status.name
            timelines = Timelines(self._link.home, name, query)
        self.view.follow()
        self.feed.start(timelines, keep_until_read=keep_until_read)
        self._news.stop()
        self._describe()

    def _hear(self, event: Event) -> None:
        name = self._status and self._status.name
        if isinstance(event, Logged) and (self.feed.is_merged or event.name == name):
            self.feed.wake()

    def _pace(self) -> None:
        self.feed.want(self.view.following and self.isVisible())
        self._news.stop()
        self._describe()

    def _show_selected(self) -> None:
        spans = self.view.selected()
        is_one = len(spans) == 1 and len(spans[0]) == 1
        # Dragging over several lines must not move them under the pointer.
        if is_one or not spans:
            self.detail.show_row(self.feed.row(spans[0].start) if is_one else None)

    def _describe(self) -> None:
        feed, is_filtered = self.feed, self.filters.query() != EVERYTHING
        self.filters.offer_clients(feed.clients)
        self._jump.setVisible(not self.view.following)
        for button in self._need_lines:
            button.setEnabled(bool(feed.count))
        if not feed.is_loading:
            self._views.setCurrentWidget(self.view if feed.count else self.empty)
            self._explain_emptiness(is_filtered)
        if self._news.isActive():
            return
        count = counted(feed.count, "line") + (" found" if is_filtered else "")
        if feed.is_cut:
            count = f"the last {count}"
        note = f"{'Live' if self.view.following else 'Paused'} · {count}"
        self._note.setText("Reading…" if feed.is_loading else feed.trouble or note)

    def _explain_emptiness(self, is_filtered: bool) -> None:
        self._unfilter.setVisible(is_filtered)
        if self.feed.trouble:
            self.empty.say("No log to show", self.feed.trouble)
        elif is_filtered:
            self.empty.say("Nothing matches", "New lines that match will appear here.")
        else:
            on = self._status and self._status.definition.enabled
            step = "Use it from a client or the Inspector" if on else "Switch this server on"
            self.empty.say("Nothing logged yet", f"{step}, and what it writes will appear here.")

    def _tell(self, news: str) -> None:
        self._note.setText(news)
        self._news.start()

    def _put(self, text: str, news: str) -> None:
        QApplication.clipboard().setText(text)
        self._tell(news)

    def _copy(self) -> None:
        spans = self.view.selected() or [range(self.feed.count)[-COPIED_LINES - 1 :]]
        count = sum(map(len, spans))
        news = f"Copied {counted(count, 'line')}."
        if count > COPIED_LINES:
            news = f"Copied the last {COPIED_LINES:,} lines. Save has them all."
        lines = itertools.islice(self.feed.lines(spans), max(0, count - COPIED_LINES), None)
        self._worker.run(self, lambda: "\n".join(lines), lambda text: self._put(text, news))

    def _report(self) -> None:
        from tray.ui.logs.report import report

        if status := self._status:
            news = f"Copied a report on {status.definition.label}. Read it before you share it."
            home = self._link.home
            self._worker.run(self, lambda: report(home, status), lambda text: self._put(text, news))

    def _ask_where(self) -> None:
        name = self._status.name if self._status and not self.feed.is_merged else "mcp-tray"
        save = partial(self._save, self.feed.lines())
        pick_path(self, "Save the log", save, folder=False, save_as=f"{name}.log")

    def _save(self, lines: Iterator[str], chosen: str) -> None:
        path = Path(chosen)

        def write() -> str:
            content = bytearray()
            for line in lines:
                content += f"{line}{os.linesep}".encode()
            try:
                write_atomically(path, bytes(content))
            except OSError as error:
                return f"The log cannot be saved as {path}: {error.strerror}."
            return ""

        def done(trouble: str) -> None:
            self._tell("Not saved." if trouble else f"Saved as {path.name}.")
            if trouble:
                self._link.refused.emit(trouble)

        self._tell("Saving…")
        self._worker.run(self, write, done)

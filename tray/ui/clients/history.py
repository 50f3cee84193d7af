"""Our changes to clients' files: each with its difference, and a way to undo it."""

from functools import partial

from PySide6.QtCore import QDateTime, QLocale
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QWidget
from shiboken6 import isValid

from tray.control.clients import ChangeReport, ListChanges, Outcome, ReadChange, UndoChange
from tray.ui import theme
from tray.ui.clients.standing import place_title
from tray.ui.clients.troubles import done_text, ways_on
from tray.ui.dialogs import Dialog
from tray.ui.engine import EngineLink
from tray.ui.layouts import column
from tray.ui.widgets import Label

_TINTS = {"+": "good", "-": "danger"}


def _line(change: ChangeReport) -> str:
    moment = QDateTime.fromSecsSinceEpoch(int(change.time))
    when = QLocale().toString(moment, QLocale.FormatType.ShortFormat)
    return f"{place_title(change.title, change.place)}: {change.summary}  ·  {when}"


class HistoryDialog(Dialog):
    def __init__(self, parent: QWidget, link: EngineLink) -> None:
        self._link = link
        self._changes: tuple[ChangeReport, ...] = ()
        self.list = QListWidget()
        self.list.setAccessibleName("Changes")
        self._about = Label(role="caption", wrap=True, selectable=True)
        self.difference = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.difference.setAccessibleName("What changed")
        self.difference.setFont(theme.mono_font())
        body = column(self.list, self._about, self.difference)
        body.setStretch(0, 2)
        body.setStretch(2, 3)
        super().__init__(parent.window(), "History", "Undo this change", body, leave="Close")
        self.cancel.setDefault(True)
        self.action.setEnabled(False)
        self.fit(680, 600)
        self.list.currentRowChanged.connect(self._choose)
        theme.current.changed.connect(self._recolour)
        link.ask(ListChanges(), self._listed)

    def submit(self) -> None:
        self.action.setEnabled(False)
        self._link.ask(
            UndoChange(self._changes[self.list.currentRow()].time), self._undone, self.fail
        )

    def _undone(self, outcome: Outcome) -> None:
        if not isValid(self):
            if outcome.refused:
                self._link.refused.emit(outcome.refused.sentence)
        elif problem := outcome.refused:
            self.problem.say(problem.sentence, "warning", *ways_on(self._link, problem))
            self.action.setEnabled(True)
        else:
            lead = "Undone." if outcome.changed else "That change has been undone already."
            self.problem.say(done_text(lead, outcome), "good")
            self._link.ask(ListChanges(), self._listed)

    def _listed(self, changes: tuple[ChangeReport, ...]) -> None:
        if isValid(self):
            self.list.clear()
            self._changes = changes
            self._about.setText("MCP Tray has not changed any client's file yet.")
            self.list.addItems([_line(change) for change in changes])
            self.list.setCurrentRow(0)

    def _recolour(self) -> None:
        self._choose(self.list.currentRow())

    def _choose(self, number: int) -> None:
        self.difference.clear()
        self.action.setEnabled(number >= 0)
        if number >= 0:
            change = self._changes[number]
            self._about.setText(" ".join([change.path, *change.mended]))
            show = partial(self._show, change)
            self._link.ask(ReadChange(change.time), show, lambda why: show([why]))

    def _show(self, change: ChangeReport, lines: list[str]) -> None:
        if not isValid(self) or self._changes[self.list.currentRow()] != change:
            return
        self.difference.clear()
        cursor, style = self.difference.textCursor(), QTextCharFormat()
        for line in lines:
            style.setForeground(theme.colour(_TINTS.get(line[:1], "muted")))
            cursor.insertText(f"{line}\n", style)
        self.difference.moveCursor(cursor.MoveOperation.Start)

"""Our changes to clients' files: each with its difference, and a way to undo it."""

from functools import partial

from PySide6.QtCore import QDateTime, QLocale
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from tray.control.clients import ChangeReport, ListChanges, Outcome, ReadChange, UndoChange
from tray.ui.clients.standing import place_title
from tray.ui.clients.troubles import done_text, ways_on
from tray.ui.dialogs import Dialog
from tray.ui.engine import EngineLink
from tray.ui.entry_list import EntryList
from tray.ui.layouts import Grow, column
from tray.ui.reading import Difference
from tray.ui.widgets import EmptyView, Label

NONE_YET = "Add a server to a client, and the change to its file is listed here, to see or to undo."


def _when(change: ChangeReport) -> str:
    moment = QDateTime.fromSecsSinceEpoch(int(change.time))
    return QLocale().toString(moment, QLocale.FormatType.ShortFormat)


class HistoryDialog(Dialog):
    def __init__(self, parent: QWidget, link: EngineLink) -> None:
        self._link = link
        self._changes: tuple[ChangeReport, ...] = ()
        self.list = EntryList("Changes")
        self._about = Label(role="caption", wrap=True, selectable=True)
        self.difference = Difference("What changed")
        self._filled = QWidget()
        self._filled.setLayout(column(Grow(self.list), self._about, Grow(self.difference)))
        self._empty = EmptyView("history", "No changes yet", NONE_YET)
        self._empty.hide()
        body = Grow(column(self._filled, self._empty))
        super().__init__(parent.window(), "History", "Undo this change", body, leave="Close")
        self.cancel.setDefault(True)
        self.action.setEnabled(False)
        self.fit(680, 600)
        self.list.currentRowChanged.connect(self._choose)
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
            self._filled.setVisible(bool(changes))
            self._empty.setVisible(not changes)
            for each in changes:
                self.list.append(place_title(each.title, each.place), each.summary, _when(each))
            self.list.setCurrentRow(0)

    def _choose(self, number: int) -> None:
        self.difference.clear()
        self.action.setEnabled(number >= 0)
        if number >= 0:
            change = self._changes[number]
            self._about.setText(" ".join([change.path, *change.mended]))
            show = partial(self._show, change)
            self._link.ask(ReadChange(change.time), show, lambda why: show([why]))

    def _show(self, change: ChangeReport, lines: list[str]) -> None:
        if isValid(self) and self._changes[self.list.currentRow()] == change:
            self.difference.show_text("\n".join(lines))

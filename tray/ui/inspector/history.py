"""The saved calls and this sitting's calls, to be opened, run again or compared."""

import time
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidgetItem, QStackedWidget, QWidget

from tray.system.errors import Refusal
from tray.ui import theme
from tray.ui.dialogs import Dialog
from tray.ui.inspector.background import Background
from tray.ui.inspector.comparison import compare
from tray.ui.inspector.content_view import MAX_SHOWN
from tray.ui.inspector.inputs import Note, RowList, TextBox, one_line
from tray.ui.inspector.offers import Offer
from tray.ui.inspector.reports import Call
from tray.ui.inspector.result_view import HEADLINES, ResultView
from tray.ui.inspector.saved import Saved, SavedCalls
from tray.ui.inspector.values import brief, written
from tray.ui.layouts import column, row
from tray.ui.reading import DiffColours
from tray.ui.widgets import Banner, Button, EmptyView, Label, plain_tooltip
from tray.ui.words import clipped

MAX_CALLS = 100
MAX_BYTES = 32 << 20
LIST_WIDTH = 220
MAX_SUMMARY = 160


_NOTHING = "No calls yet", "Run a tool, and it is listed here."
_CHOOSE = "Choose a call", "See it, or run it again. Choose two recent ones to compare them."


def _ending(call: Call) -> tuple[str, str, str]:
    assert call.outcome
    return HEADLINES[call.outcome.ending]


class HistoryView(QWidget):
    #: An offer, its arguments, and whether to run it.
    opened = Signal(object, object, bool)

    def __init__(self, background: Background, store: SavedCalls) -> None:
        super().__init__()
        self._background, self._store = background, store
        self._server = ""
        self._calls: list[Call] = []
        self._saved: dict[str, Saved] = {}
        self.problem = Banner(closable=True)
        self.saved, self.calls = RowList("Saved calls"), RowList("Recent calls")
        self.calls.setSelectionMode(RowList.SelectionMode.ExtendedSelection)
        for rows, other in (self.saved, self.calls), (self.calls, self.saved):
            rows.setFixedWidth(LIST_WIDTH)
            rows.setTextElideMode(Qt.TextElideMode.ElideRight)
            rows.itemSelectionChanged.connect(partial(self._selected, rows, other))
        self._open = Button("Open", partial(self._reopen, False))
        self._again = Button("Run again", partial(self._reopen, True), "primary", icon="play")
        self._delete = Button("Delete", self._delete_saved, "danger")
        self._title, self.summary = Note(role="heading"), Note()
        self._hint = EmptyView("tool")
        self.result = ResultView(background)
        self.text = TextBox("Arguments, or differences", mono=True)
        self.text.setReadOnly(True)
        DiffColours(self.text.document())
        self._detail = QStackedWidget()
        for view in self._hint, self.result, self.text:
            self._detail.addWidget(view)
        self._saved_part = QWidget()
        self._saved_part.setLayout(column(Label("Saved", "section"), self.saved, gap=4))
        side = column(gap=12)
        side.addWidget(self._saved_part, 1)
        side.addLayout(column(Label("Recent", "section"), self.calls, gap=4), 3)
        layout = row(side, gap=theme.SECTION_GAP)
        buttons = row(self._again, self._open, self._delete, None)
        layout.addLayout(column(self._title, self.summary, buttons, self._detail), 1)
        theme.current.changed.connect(self._mark_outcomes)
        self.setLayout(layout)
        self._show()

    def show_server(self, name: str) -> None:
        self._server = name
        self.calls.clear()
        self.saved.clear()
        self._calls, self._saved = [], {}
        self._show()
        self._change({})

    def add(self, call: Call) -> None:
        chosen = self._chosen()
        clock = time.strftime("%X", time.localtime(call.made))
        item = QListWidgetItem(f"{one_line(call.offer.label)}\n{clock} · {_ending(call)[0]}")
        item.setToolTip(plain_tooltip(brief(call.arguments, MAX_SUMMARY)))
        # The list reports its selection halfway through a change, with the old row numbers.
        with QSignalBlocker(self.calls):
            self._calls.insert(0, call)
            self.calls.insertItem(0, item)
            self._trim()
        item.setIcon(theme.icon(*_ending(call)[1:]))
        if not chosen or chosen != self._chosen():
            self._show()

    def _mark_outcomes(self) -> None:
        for index, call in enumerate(self._calls):
            self.calls.item(index).setIcon(theme.icon(*_ending(call)[1:]))

    def _trim(self) -> None:
        sizes = [sum(len(each.line) for each in kept.messages) for kept in self._calls]
        while len(sizes) > MAX_CALLS or (len(sizes) > 1 and sum(sizes) > MAX_BYTES):
            sizes.pop()
            self.calls.takeItem(len(sizes))
            self._calls.pop()

    def ask_name(self, offer: Offer, arguments: dict[str, object]) -> None:
        def check() -> None:
            name = box.text().strip()
            dialog.action.setEnabled(bool(name))
            dialog.problem.say(
                "This replaces the call of that name." if name in self._saved else ""
            )

        box = QLineEdit(one_line(offer.label, 60))
        box.setAccessibleName("Name")
        words = "It is listed under History. Its arguments are kept on disk as plain text."
        dialog = Dialog(self.window(), "Save this call", "Save", Label(words, wrap=True), box)
        saved = Saved(offer.kind, offer.name, arguments)
        dialog.accepted.connect(lambda: self._change({box.text().strip(): saved}))
        box.textChanged.connect(check)
        check()
        dialog.open()

    def _change(self, changes: dict[str, Saved | None]) -> None:
        def change() -> dict[str, Saved] | Refusal:
            try:
                return self._store.change(server, changes)
            except Refusal as refusal:
                return refusal

        def done(found: dict[str, Saved] | Refusal) -> None:
            if isinstance(found, Refusal):
                self.problem.say(str(found), "danger")
            elif server == self._server:
                self.saved.clear()
                self._saved = found
                self.saved.addItems([one_line(name) for name in found])
                self._show()

        server = self._server
        self._background.run(self, change, done)

    def _selected(self, rows: RowList, other: RowList) -> None:
        if rows.selectedItems():
            other.clearSelection()
        self._show()

    def _chosen(self) -> list[Call]:
        """Oldest first. A saved call is one that has no outcome."""
        for index in self.saved.selectedIndexes():
            saved = list(self._saved.values())[index.row()]
            return [Call(Offer.unlisted(saved.kind, saved.target), saved.arguments)]
        rows = sorted((index.row() for index in self.calls.selectedIndexes()), reverse=True)
        return [self._calls[each] for each in rows]

    def _show(self) -> None:
        def compared(text: str) -> None:
            if chosen == self._chosen():
                self.text.setPlainText(text)

        chosen = self._chosen()
        one = chosen[0] if len(chosen) == 1 else None
        for button in self._open, self._again:
            button.setVisible(bool(one))
        self._delete.setVisible(bool(one and not one.outcome))
        self._saved_part.setVisible(bool(self._saved))
        self._title.say(one_line(one.offer.label) if one else "")
        self.summary.say("")
        self.result.show_call(one if one and one.outcome else None)
        self.text.clear()
        view: QWidget = self.text
        if one and one.outcome:
            view = self.result
            self.summary.say(brief(one.arguments, MAX_SUMMARY) if one.arguments else "")
        elif one:
            self.text.setPlainText(clipped(written(one.arguments, 2), MAX_SHOWN))
        elif len(chosen) == 2:
            self._title.say("Two calls compared")
            self.summary.say("− is the earlier call, and + the later.")
            self._background.run(self, partial(compare, *chosen), compared)
        else:
            view = self._hint
            self._hint.say(*(_CHOOSE if self._calls or self._saved else _NOTHING))
        self._detail.setCurrentWidget(view)

    def _reopen(self, run: bool) -> None:
        for call in self._chosen():
            self.opened.emit(call.offer, call.arguments, run)

    def _delete_saved(self) -> None:
        self._change(
            {list(self._saved)[index.row()]: None for index in self.saved.selectedIndexes()}
        )

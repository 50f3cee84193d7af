"""The saved calls and this sitting's calls, to be opened, run again or compared."""

import difflib
import time
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from tray.system.errors import Refusal
from tray.ui.inspector.background import Background
from tray.ui.inspector.inputs import RowList, TextBox, one_line
from tray.ui.inspector.offers import Offer
from tray.ui.inspector.reports import Call
from tray.ui.inspector.result_view import ResultView
from tray.ui.inspector.saved import Saved, SavedCalls
from tray.ui.inspector.values import brief, written
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Banner, Button, Dialog, Label, column, row

MAX_CALLS = 100
MAX_BYTES = 32 << 20
#: Of each call, in a comparison. Its cost grows with the square.
MAX_COMPARED_LINES = 2000
MAX_COMPARED_LINE = 500
LIST_WIDTH = 220


def compare(older: Call, newer: Call) -> str:
    def lines(call: Call) -> list[str]:
        whole = {
            call.offer.kind: call.offer.name,
            "arguments": call.arguments,
            "answer": call.outcome and call.outcome.body,
        }
        return written(whole, 2).split("\n")

    before, after = lines(older), lines(newer)
    if before == after:
        return "The arguments and the answers are the same."
    diff = difflib.unified_diff(
        before[:MAX_COMPARED_LINES], after[:MAX_COMPARED_LINES], "earlier", "later", lineterm=""
    )
    shown = [line[:MAX_COMPARED_LINE] for line in diff]
    if max(len(before), len(after)) > MAX_COMPARED_LINES:
        shown.append(
            f"The calls differ. Only their first {MAX_COMPARED_LINES:,} lines are compared."
        )
    return "\n".join(shown)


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
            rows.itemSelectionChanged.connect(partial(self._selected, rows, other))
        self._open = Button("Open", partial(self._reopen, False))
        self._again = Button("Run again", partial(self._reopen, True), "primary", icon="play")
        self._delete = Button("Delete", self._delete_saved, "danger")
        self._summary = Label(role="muted", wrap=True)
        self.result = ResultView(background)
        self.difference = TextBox("Differences", mono=True)
        self.difference.setReadOnly(True)
        self._detail = QStackedWidget()
        for view in QWidget(), self.result, self.difference:
            self._detail.addWidget(view)
        side = column(Label("Saved", "section"), self.saved, Label("Recent", "section"), gap=4)
        side.setStretch(1, 1)
        side.addWidget(self.calls, 3)
        layout = row(side, gap=SECTION_GAP)
        layout.addLayout(
            column(self._summary, row(self._again, self._open, self._delete, None), self._detail), 1
        )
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
        self._calls.insert(0, call)
        clock = time.strftime("%X", time.localtime(call.made))
        self.calls.insertItem(0, f"{clock}  {one_line(call.offer.label)}")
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
                self.difference.setPlainText(text)

        chosen = self._chosen()
        one = chosen[0] if len(chosen) == 1 else None
        for button in self._open, self._again:
            button.setVisible(bool(one))
        self._delete.setVisible(bool(one and not one.outcome))
        hint = "Choose a call to see it, or two recent ones to compare them."
        self._summary.setText(
            f"{one_line(one.offer.name)}  {brief(one.arguments, 300)}" if one else hint
        )
        self.result.show_call(one if one and one.outcome else None)
        self._detail.setCurrentIndex(2 if len(chosen) == 2 else 1 if one and one.outcome else 0)
        self.difference.clear()
        if len(chosen) == 2:
            self._background.run(self, partial(compare, *chosen), compared)

    def _reopen(self, run: bool) -> None:
        for call in self._chosen():
            self.opened.emit(call.offer, call.arguments, run)

    def _delete_saved(self) -> None:
        self._change(
            {list(self._saved)[index.row()]: None for index in self.saved.selectedIndexes()}
        )

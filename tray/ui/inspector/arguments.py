"""A call's arguments: the form and their JSON side by side, in step, and checked as they change."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QWidget

from tray.ui.inspector.background import Background
from tray.ui.inspector.checker import Verdict
from tray.ui.inspector.form import Form
from tray.ui.inspector.inputs import Note, TextBox
from tray.ui.inspector.shapes import shape_of, starting_members
from tray.ui.inspector.values import parse, written
from tray.ui.layouts import column, row, scrolling
from tray.ui.widgets import Button, set_variant

#: The pause in typing after which the other side follows and the arguments are checked.
SETTLE_MS = 250


class ArgumentsEditor(QWidget):
    changed = Signal()

    def __init__(self, background: Background) -> None:
        super().__init__()
        self._background = background
        self._schema: dict[str, Any] = {}
        self._shape = shape_of({}, {})
        self.value: dict[str, Any] = {}
        self._form_stale = False
        #: Until the user tries to send, an empty field is not yet a mistake.
        self._tried = False
        self._check: Future[Verdict] | None = None
        self._edition = 0

        self.form = Form()
        self.form.edited.connect(self._form_edited)
        self.json = TextBox("Arguments as JSON", mono=True)
        self.json.textChanged.connect(self._json_edited)
        self.json_error = Note()
        self.json_error.setProperty("tone", "danger")
        self.json_side = QWidget()
        self.json_side.setLayout(column(self.json, self.json_error, gap=4))
        #: For the owner to place, among its own buttons.
        self.as_json = Button("JSON", None, "quiet", icon="code", tip="Show this as JSON too")
        self.as_json.setCheckable(True)
        self.as_json.setChecked(True)
        self.as_json.toggled.connect(self.json_side.setVisible)
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settle.timeout.connect(lambda: self._judge(None))

        inset = column(self.form)
        inset.setContentsMargins(0, 0, 6, 0)
        self._scroll = scrolling(inset)
        layout = row(gap=6)
        layout.addWidget(self._scroll, 5)
        layout.addWidget(self.json_side, 3)
        self.setLayout(layout)

    def start(self, schema: dict[str, Any], value: dict[str, Any] | None) -> None:
        """With no value, begin with what the schema suggests."""
        self._schema, self._shape = schema, shape_of(schema, schema)
        self._tried = self._form_stale = False
        self._form_edited(starting_members(self._shape) if value is None else value)
        self._settle.stop()
        self.form.show_value(self._shape, self.value)
        self._scroll.verticalScrollBar().setValue(0)

    def submit(self, judged: Callable[[Verdict], object]) -> None:
        """`judged` hears the verdict, unless the arguments change first or are not JSON."""
        if self.json_error.text():
            self.as_json.setChecked(True)
            self.json.setFocus()
        else:
            self._tried = True
            self._judge(judged)

    def _form_edited(self, value: dict[str, Any]) -> None:
        self.value = value
        with QSignalBlocker(self.json):
            self.json.setPlainText(written(value, indent=2))
        self._note_change("")

    def _json_edited(self) -> None:
        try:
            value = parse(self.json.text().rstrip() or "{}")
            if not isinstance(value, dict):
                raise ValueError("Arguments must be an object, in { }.")
        except ValueError as error:
            self._note_change(str(error))
        else:
            self.value, self._form_stale = value, True
            self._note_change("")

    def _note_change(self, json_error: str) -> None:
        self.json_error.say(json_error)
        set_variant(self.json, "tone", "danger" if json_error else "")
        # An edit in a form that is behind the JSON would throw away what was typed there.
        self.form.setEnabled(not json_error)
        self._drop_check()
        self._settle.start()
        self.changed.emit()

    def _drop_check(self) -> None:
        self._edition += 1
        if self._check:
            self._check.cancel()

    def _judge(self, judged: Callable[[Verdict], object] | None) -> None:
        def done(verdict: Verdict) -> None:
            if edition != self._edition:
                return
            problems = [each for each in verdict.problems if self._tried or not each.missing]
            self.form.show_problems(problems)
            if judged:
                if first := next((n for n in self.form.errors.values() if n.text()), None):
                    QTimer.singleShot(0, first, lambda: self._scroll.ensureWidgetVisible(first))
                judged(verdict)

        self._settle.stop()
        if self._form_stale:
            self._form_stale = False
            self.form.show_value(self._shape, self.value)
        self._drop_check()
        edition = self._edition
        self._check = self._background.check(self, self._schema, self.value, done)

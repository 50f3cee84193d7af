"""Under the log: the selected call's request and response, or the whole of a selected line."""

import contextlib
import functools
from typing import Any

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from tray.control.servers import Exchange, ReadExchange
from tray.timeline import ansi
from tray.timeline.calls import Call
from tray.timeline.entries import Kind, parse
from tray.timeline.pages import Row, call_in
from tray.ui import theme
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, column, row
from tray.ui.widgets import Button, Label, Line
from tray.ui.words import call_time

#: Laying out text is slow. The copy button has the rest.
SHOWN_CHARACTERS = 20_000
#: A longer message is shown as it was sent, without indentation.
INDENTED_CHARACTERS = 1 << 20
#: Of such a message. It is one line, which Qt lays out whole at every change of width.
GLIMPSE_CHARACTERS = 2000
INSPECTABLE = ("tools/call", "prompts/get", "resources/read")

_KINDS = {
    Kind.STDERR: "Output (stderr)",
    Kind.STDOUT: "Stray stdout",
    Kind.LOG: "Log message",
    Kind.CALL: "Call",
    Kind.EVENT: "Event",
    Kind.FAULT: "Failure",
}
_GONE = (
    "The request and response are no longer in memory. MCP Tray keeps those of recent calls "
    "while it runs, and never writes them to disk."
)


class _Request(msgspec.Struct):
    params: dict[str, Any] = {}


class Body(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._whole = ""
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName(name)
        self.text.setFont(theme.mono_font())
        self.text.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        self._cut = Line("caption")
        copy = Button("", self._copy, "quiet", icon="copy", tip=f"Copy the {name.lower()}")
        copy.setStyleSheet("padding: 2px; min-height: 16px")
        self.setLayout(column(row(Label(name, "section"), self._cut, None, copy), self.text, gap=2))

    def show_text(self, text: str) -> None:
        self._whole = text
        shown = GLIMPSE_CHARACTERS if len(text) > INDENTED_CHARACTERS else SHOWN_CHARACTERS
        self.text.setPlainText(text[:shown])
        is_cut = len(text) > shown
        self._cut.setText(f"The start of {len(text):,} characters" if is_cut else "")
        self.setVisible(bool(text))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._whole)


class Detail(QWidget):
    closed = Signal()
    #: The server, the method and its parameters.
    inspection_wanted = Signal(str, str, object)

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._asked: ReadExchange | None = None
        self._is_waiting = False
        self._method = self._sent = ""
        self._title = Line("strong")
        self._facts = Line("caption")
        self._note = Label(role="muted", wrap=True)
        self._inspect = Button("Open in inspector", self._open, "accent", icon="tool")
        close = Button("", self.closed.emit, "quiet", icon="close", tip="Close the details")
        self.request, self.response, self.record = Body("Request"), Body("Response"), Body("Text")
        header = row(Grow(column(self._title, self._facts, gap=0)), self._inspect, close)
        bodies = row(self.request, self.response, self.record)
        layout = column(header, self._note, Grow(bodies, 1000), None, gap=4)
        layout.setContentsMargins(0, 4, 0, 0)
        self.setLayout(layout)
        self.hide()

    def show_row(self, shown: Row | None) -> None:
        self._asked, self._sent = None, ""
        for body in (self.request, self.response, self.record):
            body.show_text("")
        self._inspect.hide()
        self._say("")
        self.setVisible(bool(shown))
        if not shown:
            return
        entry = shown.entry
        facts = [entry.when, entry.client, shown.server]
        if call := call_in(entry):
            self._show_call(shown.server, call)
            facts.insert(0, f"{call.outcome} in {call_time(call.milliseconds)}")
        else:
            self._title.setText(_KINDS[entry.kind])
            self.record.show_text(ansi.plain("\n".join(it.text for it in parse(shown.record))))
        self._facts.setText(" · ".join(filter(None, facts)))

    def _show_call(self, server: str, call: Call) -> None:
        self._title.setText(f"{call.method} {call.name}")
        self._method = call.method
        self._asked = ReadExchange(server, call.key)
        self._ask()

    def _ask(self) -> None:
        """One at a time: holding an arrow key must not queue up large answers."""
        if self._asked and not self._is_waiting:
            self._is_waiting = True
            answered = functools.partial(self._answered, self._asked)
            self._link.ask(self._asked, answered, lambda _: answered(None))

    def _answered(self, asked: ReadExchange, exchange: Exchange | None) -> None:
        self._is_waiting = False
        if asked is not self._asked:
            self._ask()
        elif not exchange:
            self._say(_GONE)
        else:
            self._sent = exchange.request
            self.request.show_text(_indented(exchange.request))
            self.response.show_text(_indented(exchange.answer) or "It was cancelled first.")
            self._inspect.setVisible(self._method in INSPECTABLE)

    def _say(self, text: str) -> None:
        self._note.setText(text)
        self._note.setVisible(bool(text))

    def _open(self) -> None:
        try:
            params = msgspec.json.decode(self._sent, type=_Request).params
        except (msgspec.DecodeError, RecursionError):
            self._say("The inspector cannot open this request: its parameters cannot be read.")
            return
        params.pop("_meta", None)  # It describes the other client's connection.
        if self._asked:
            self.inspection_wanted.emit(self._asked.name, self._method, params)


def _indented(message: str) -> str:
    if len(message) <= INDENTED_CHARACTERS:
        # Masking a secret that stood as a number leaves something that is no longer JSON.
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.format(message)
    return message

"""One tool: what it is, its arguments, Run, and the result."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSplitter, QWidget

from tray.ui.inspector.arguments import ArgumentsEditor
from tray.ui.inspector.background import Background
from tray.ui.inspector.checker import Verdict
from tray.ui.inspector.inputs import GrowingText, Note, one_line
from tray.ui.inspector.reports import Call
from tray.ui.inspector.result_view import ResultView
from tray.ui.inspector.tools import Tool
from tray.ui.inspector.values import clipped, counted
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Button, Label, Rule, clear, column, confirm, plain_tooltip, row

#: Finished calls whose results are kept, each of up to one message's size.
KEPT_RESULTS = 8
DESCRIPTION_LINES = 3
MAX_DESCRIPTION = 10_000
#: The percentage of the height that the arguments get, by the number of fields.
REQUEST_SHARES = (25, 36, 48, 62)

Sender = Callable[[Tool, dict[str, Any]], Call | None]


class ToolPage(QWidget):
    def __init__(self, background: Background, send: Sender) -> None:
        super().__init__()
        self._send = send
        self.tool: Tool | None = None
        self._drafts: dict[str, dict[str, Any]] = {}
        self._calls: dict[str, Call] = {}

        self.title = Label(role="heading", wrap=True, selectable=True)
        self._badges = row(gap=4)
        self.description = GrowingText("Description", "", DESCRIPTION_LINES)
        self.description.setReadOnly(True)
        self.description.setStyleSheet("border: none; background: transparent; padding: 0")
        self.description.document().setDocumentMargin(0)
        self.arguments = ArgumentsEditor(background)
        self.arguments.changed.connect(self._edited)
        keys = QKeySequence("Ctrl+Return")
        tip = f"Run ({keys.toString(QKeySequence.SequenceFormat.NativeText)})"
        self.run = Button("Run", self._submit, "primary", icon="play", tip=tip)
        shortcut = QShortcut(keys, self, self.run.click)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.send_anyway = Button("Send anyway", self._ask_and_send)
        self.verdict = Note()
        as_json = Button("JSON", None, "quiet", icon="code", tip="Show the arguments as JSON too")
        as_json.setCheckable(True)
        as_json.setChecked(True)
        as_json.toggled.connect(self.arguments.json_side.setVisible)
        self.result = ResultView(background)

        actions = row(self.run, self.send_anyway, None, as_json)
        actions.insertWidget(2, self.verdict, 100)
        request, answer = QWidget(), QWidget()
        request.setLayout(column(self.arguments, actions))
        answer.setLayout(column(Rule(), self.result))
        self._halves = halves = QSplitter(
            Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=10
        )
        for half in request, answer:
            halves.addWidget(half)
        name = row(self._badges)
        name.insertWidget(0, self.title, 1)
        heading = column(name, self.description, gap=4)
        layout = column(heading, gap=SECTION_GAP - 4)
        layout.addWidget(halves, 1)
        self.setLayout(layout)

    def show_tool(self, tool: Tool | None) -> None:
        """With None, all that was typed and answered is forgotten."""
        self.tool = tool
        clear(self._badges)
        if tool is None:
            self._drafts.clear()
            self._calls.clear()
        else:
            self.title.setText(one_line(tool.title or tool.name, 70))
            self.title.setToolTip(plain_tooltip(tool.name))
            description = clipped(tool.description, MAX_DESCRIPTION)
            self.description.setPlainText(description or "This tool has no description.")
            for word, meaning in tool.traits:
                badge = Label(word, "badge", tone="danger" if word == "Destructive" else "")
                badge.setToolTip(plain_tooltip(f"The server says that {meaning}."))
                self._badges.addWidget(badge, alignment=Qt.AlignmentFlag.AlignTop)
            self.arguments.start(tool.input_schema, self._drafts.get(tool.name))
            self._share_height()
        self._show_call()

    def _share_height(self) -> None:
        """A short form leaves more room for the result."""
        share = REQUEST_SHARES[min(len(self.arguments.form.inputs), len(REQUEST_SHARES) - 1)]
        # Sizes beyond the room that there is are taken as proportions.
        self._halves.setSizes([share * 100, (100 - share) * 100])

    def finished(self, call: Call) -> None:
        if call is self._call():
            self._show_call()
        done = [name for name, each in self._calls.items() if each.outcome and each is not call]
        for name in done[: max(0, len(done) + 1 - KEPT_RESULTS)]:
            del self._calls[name]

    def _call(self) -> Call | None:
        return self._calls.get(self.tool.name) if self.tool else None

    def _show_call(self) -> None:
        call = self._call()
        self.run.setEnabled(not call or call.outcome is not None)
        self.result.show_call(call)

    def _edited(self) -> None:
        if self.tool:
            self._drafts[self.tool.name] = self.arguments.value
        self.send_anyway.hide()
        self.verdict.say("")

    def _submit(self) -> None:
        self.arguments.submit(self._judged)

    def _judged(self, verdict: Verdict) -> None:
        if verdict.problems:
            self.verdict.say(f"{counted(len(verdict.problems), 'problem')} with the arguments")
            self.send_anyway.show()
            return
        if verdict.unchecked:
            self.verdict.say(f"Not checked: {verdict.unchecked}.")
        self._ask_and_send()

    def _ask_and_send(self) -> None:
        def send() -> None:
            # The server may have changed, or gone, while the question was open.
            if tool and tool is self.tool and (call := self._send(tool, arguments)):
                self._calls.pop(tool.name, None)
                self._calls[tool.name] = call
                self._show_call()

        tool, arguments = self.tool, self.arguments.value
        if not self.run.isEnabled():
            return
        if tool and tool.destructive:
            text = "The server marks this tool as destructive: it may delete or overwrite things."
            confirm(self, f"Run {one_line(tool.name, 60)}?", text, "Run", send, danger=True)
        else:
            send()

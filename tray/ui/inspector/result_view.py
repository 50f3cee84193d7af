"""A call while it runs, and then its outcome."""

from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QProgressBar, QTabBar, QWidget

from tray.ui.inspector.background import Background
from tray.ui.inspector.checker import Verdict
from tray.ui.inspector.content_view import Blocks
from tray.ui.inspector.contents import Content, Reading, read_message, readings
from tray.ui.inspector.inputs import Note, one_line, stack_if
from tray.ui.inspector.json_tree import JsonTree
from tray.ui.inspector.reports import Call, Ending, Outcome
from tray.ui.inspector.values import text_at, written
from tray.ui.inspector.web_page import WebPage, required_pages
from tray.ui.layouts import clear, column, row, scrolling
from tray.ui.widgets import Banner, Button, Glyph, Label
from tray.ui.words import call_time

TICK_MS = 100
BAR_STEPS = 1000
#: With less, the tabs go under the headline.
HEADING_WIDTH = 500

HEADLINES = {
    Ending.DONE: ("Done", "check", "good"),
    Ending.TOOL_ERROR: ("The tool reported an error", "warning", "warning"),
    Ending.PROTOCOL_ERROR: ("Protocol error", "state-failed", "danger"),
    Ending.FAILED: ("No answer", "state-failed", "danger"),
    Ending.CANCELLED: ("Cancelled", "stop", "muted"),
}


class ResultView(QWidget):
    followed = Signal(str)

    def __init__(self, background: Background) -> None:
        super().__init__()
        self._background = background
        self._call: Call | None = None
        self._glyph = Glyph("play")
        self.headline = Label(role="strong")
        self.duration = Label(role="caption")
        self.cancel = Button("Cancel", self._cancel, icon="stop")
        self.tabs = QTabBar()
        self.tabs.setAccessibleName("Views of the result")
        self.tabs.setStyleSheet("QTabBar::tab { padding: 4px 2px; margin: 0 6px; }")
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setExpanding(False)
        for name in "Content", "Structured", "Raw", "JSON-RPC":
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(self._show_tab)
        self.bar = QProgressBar()
        self.bar.setAccessibleName("Progress")
        self.progress = Note()
        self.remark = Banner()
        self.conformity = Note()
        self._page = column()
        self._ticker = QTimer(self, interval=TICK_MS)
        self._ticker.timeout.connect(self._tick)

        self._heading = row(self.tabs, gap=0)
        state = row(self._glyph, self.headline, self.duration, None, self.cancel)
        self._heading.insertLayout(0, state, 1)
        layout = column(self._heading, self.bar, self.progress, self.remark, self.conformity)
        layout.addLayout(self._page, 1)
        self.setLayout(layout)
        self.setMinimumWidth(1)
        self.show_call(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        stack_if(self.width() < HEADING_WIDTH, self._heading)

    def show_call(self, call: Call | None) -> None:
        self._call = call
        outcome = call.outcome if call else None
        running = bool(call and not outcome)
        self.cancel.setVisible(running)
        self.bar.setVisible(running)
        self._glyph.setVisible(bool(call))
        self.tabs.setVisible(bool(call and outcome and call.messages))
        for note in self.progress, self.conformity:
            note.say("")
        self.remark.say(outcome.remark if outcome else "")
        self._ticker.stop()
        if call and outcome:
            self._show_outcome(call, outcome)
        elif call:
            self.headline.setText("Running…")
            self._glyph.set_icon("state-starting", "accent_text")
            self._ticker.start()
            self._tick()
        else:
            self.headline.setText("Result")
            self.duration.clear()
        self._show_tab()

    def _cancel(self) -> None:
        if self._call:
            self._call.cancel()

    def _tick(self) -> None:
        assert self._call
        self.duration.setText(f"{self._call.seconds:.1f} s")
        progress = self._call.progress
        share = (progress.done or 0) / progress.total if progress and progress.total else -1
        # A range of nothing makes the bar sweep.
        self.bar.setRange(0, BAR_STEPS if share >= 0 else 0)
        if share >= 0:
            self.bar.setValue(round(min(share, 1) * BAR_STEPS))
        if progress:
            amount = "" if progress.done is None else f"{progress.done:g}"
            amount += f" of {progress.total:g}" if progress.total else ""
            self.progress.say(" · ".join(filter(None, [amount, one_line(progress.message, 200)])))

    def _show_outcome(self, call: Call, outcome: Outcome) -> None:
        headline, icon, tint = HEADLINES[outcome.ending]
        if outcome.ending is Ending.PROTOCOL_ERROR:
            headline += f" {one_line(str(outcome.body['code']), 12)}"
        self.headline.setText(headline)
        self._glyph.set_icon(icon, tint)
        self.duration.setText(call_time(outcome.seconds * 1000))
        structured = "structuredContent" in outcome.body
        self.tabs.blockSignals(True)
        self.tabs.setTabVisible(1, structured)
        self.tabs.setTabVisible(2, bool(outcome.body))
        # Hiding a tab leaves the bar's old size behind. Naming one makes it measure again.
        self.tabs.setTabText(1, self.tabs.tabText(1))
        self.tabs.setCurrentIndex(1 if structured and not outcome.body.get("content") else 0)
        self.tabs.blockSignals(False)
        if (schema := call.offer.output_schema) and outcome.ending is Ending.DONE:
            if structured:
                value = outcome.body["structuredContent"]
                self._background.check(self, schema, value, partial(self._show_verdict, call))
            else:
                self._add_remark("The tool has an output schema, but sent no structured result.")

    def _show_verdict(self, call: Call, verdict: Verdict) -> None:
        if call is not self._call:
            return
        if verdict.problems:
            found = "\n".join(map(str, verdict.problems[:3]))
            self._add_remark(f"The structured result does not match its schema.\n{found}")
        elif verdict.unchecked:
            self.conformity.say(f"The structured result was not checked: {verdict.unchecked}.")
        else:
            self.conformity.say("The structured result matches its schema.")

    def _add_remark(self, sentence: str) -> None:
        earlier = self.remark.label.text()
        if sentence not in earlier:
            self.remark.say(f"{earlier}\n{sentence}".strip())

    def _show_tab(self) -> None:
        clear(self._page)
        call = self._call
        outcome = call.outcome if call else None
        if call and outcome and self.tabs.currentIndex() == 3:
            self._show_blocks([partial(read_message, each) for each in call.messages])
        elif not call or not outcome or not outcome.body:
            hint = "" if call else "The server's answer will be shown here."
            self._page.addLayout(column(Note(hint, "muted"), None))
        elif self.tabs.currentIndex() == 1:
            self._show_tree("Structured result", outcome.body["structuredContent"])
        elif self.tabs.currentIndex() == 2:
            self._show_tree("Raw result", outcome.body)
        elif outcome.ending is Ending.PROTOCOL_ERROR:
            message = partial(Content, text=text_at(outcome.body, "message"))
            self._show_blocks([message], *map(WebPage, required_pages(outcome.body)))
        else:
            self._show_blocks(readings(call.offer.kind, outcome.body))

    def _show_blocks(self, waiting: list[Reading], *pages: WebPage) -> None:
        blocks = Blocks(waiting, self._background)
        blocks.followed.connect(self.followed)
        advice = Note("Visit this first, and then run the call again." if pages else "")
        self._page.addWidget(scrolling(column(blocks, advice, *pages, None)))

    def _show_tree(self, name: str, value: Any) -> None:
        def copy() -> None:
            self._background.run(self, lambda: written(value, 2), QApplication.clipboard().setText)

        button = Button("", copy, "quiet", icon="copy", tip="Copy as JSON")
        self._page.addLayout(row(JsonTree(name, value), column(button, None), gap=4))

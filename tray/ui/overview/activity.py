"""What a server is doing now: who uses it, for how long, and at what cost."""

import time
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from tray.control.servers import MeasureServer
from tray.control.status import ServerStatus, State, Usage, spoken_list
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, column, row
from tray.ui.switch_on import SwitchOn
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Banner, Card, Label, Rule
from tray.ui.words import duration, size

MEASURE_MILLISECONDS = 2000
UNKNOWN = "–"

_EXPLANATIONS = {
    State.OFF: "Switched off: no client can use it.",
    State.READY: "No client is using it now. It starts by itself when one does.",
    State.STARTING: "Waiting for its first answer. A first start may have things to download.",
    State.RESTARTING: "It stopped by itself, and is being started again.",
}
_REMOTE_EXPLANATIONS = _EXPLANATIONS | {
    State.READY: "No client is using it now. MCP Tray connects to it when one does.",
    State.STARTING: "Waiting for its first answer.",
    State.RESTARTING: "The connection was lost, and is being made again.",
}
_PROCESS_FIGURES = ("Memory", "CPU")


def explanation(status: ServerStatus) -> str:
    text = (_REMOTE_EXPLANATIONS if status.definition.url else _EXPLANATIONS).get(status.state, "")
    if status.state is State.RUNNING or not status.uses:
        return text
    if status.state is State.READY:
        return f"Asleep until it is next called. Connected: {spoken_list(status.clients)}."
    return f"{text} Connected: {spoken_list(status.clients)}.".strip()


def reopen_advice(status: ServerStatus) -> str:
    stale = spoken_list(list(dict.fromkeys(use.title for use in status.uses if use.must_reopen)))
    return f"Reopen {stale} to see this server's tools as they are now." if stale else ""


class Activity(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._status: ServerStatus | None = None
        self._on_screen = self._measuring = False
        self.timer = QTimer(self, interval=MEASURE_MILLISECONDS)
        self.timer.timeout.connect(self._measure)
        self.blurb = Label(wrap=True)
        self.reopen = Banner()
        self.explanation = Label(role="muted", wrap=True)
        self._rule = Rule()
        self.figures: dict[str, Label] = {}
        self._captions: dict[str, Label] = {}
        figures = row()
        for name in ("Tools", "Uptime", "Restarts", *_PROCESS_FIGURES):
            self.figures[name] = figure = Label(UNKNOWN, "heading")
            figure.setAccessibleDescription(name)
            self._captions[name] = caption = Label(name, "caption")
            figures.addLayout(column(caption, figure, gap=2), 1)
        self._figures = QWidget()
        self._figures.setLayout(figures)
        self._switch_on = SwitchOn(link)
        words = row(Grow(self.explanation), self._switch_on, gap=12)
        self._card = Card(self._figures, self._rule, words, gap=12)
        self.setLayout(column(self.reopen, self.blurb, self._card, gap=SECTION_GAP))

    def show_server(self, status: ServerStatus) -> None:
        if not (self._status and self._status.name == status.name and status.pids):
            self.timer.stop()
            self._show_usage(None)
        self._status = status
        self.blurb.setText(status.definition.blurb)
        self.blurb.setVisible(bool(status.definition.blurb))
        self.reopen.say(reopen_advice(status), "accent")
        self.explanation.setText(explanation(status))
        has_words = bool(self.explanation.text())
        has_figures = status.state not in (State.OFF, State.FAILED)
        self.explanation.setVisible(has_words)
        self._figures.setVisible(has_figures)
        self._rule.setVisible(has_words and has_figures)
        self._card.setVisible(has_words or has_figures)
        self.setVisible(bool(has_words or has_figures or status.definition.blurb))
        self._switch_on.offer(status)
        for name in _PROCESS_FIGURES:
            for widget in (self._captions[name], self.figures[name]):
                widget.setVisible(not status.definition.url)
        tools = status.tool_count
        self.figures["Tools"].setText(UNKNOWN if tools is None else str(tools))
        self.figures["Restarts"].setText(str(status.restarts))
        self._show_uptime(status)
        self._pace()

    # Unlike `isVisible`, these two also tell of a window that is minimised.
    def showEvent(self, event: QShowEvent) -> None:
        self._on_screen = True
        self._pace()

    def hideEvent(self, event: QHideEvent) -> None:
        self._on_screen = False
        self._pace()

    def _pace(self) -> None:
        status = self._status
        if not (self._on_screen and status and (status.pids or status.up_since)):
            self.timer.stop()
        elif not self.timer.isActive():
            self.timer.start()
            self._measure()

    def _measure(self) -> None:
        if not (status := self._status):
            return
        self._show_uptime(status)
        if status.pids and not self._measuring:
            self._measuring = True
            done = partial(self._measured, status.name)
            self._link.ask(MeasureServer(status.name), done, lambda _: done(None))

    def _measured(self, name: str, usage: Usage | None) -> None:
        self._measuring = False
        if self._status and self._status.name == name and self._status.pids:
            self._show_usage(usage)

    def _show_uptime(self, status: ServerStatus) -> None:
        since = status.up_since
        self.figures["Uptime"].setText(duration(time.time() - since) if since else UNKNOWN)

    def _show_usage(self, usage: Usage | None) -> None:
        self.figures["Memory"].setText(size(usage.memory_bytes) if usage else UNKNOWN)
        self.figures["CPU"].setText(f"{usage.cpu_percent:.0f}%" if usage else UNKNOWN)

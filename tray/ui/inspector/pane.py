"""The Inspector tab. It holds a session for as long as it has a server that is on to show."""

from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from tray.control.servers import RestartServer, SwitchServer
from tray.control.status import ServerStatus, State
from tray.system.program import connector_command
from tray.ui.engine import EngineLink
from tray.ui.inspector.background import Background
from tray.ui.inspector.inputs import Picker
from tray.ui.inspector.reports import Call, Connected, Ended, Era, Report, ToolsListed
from tray.ui.inspector.session import Session
from tray.ui.inspector.tool_list import ToolList
from tray.ui.inspector.tool_page import ToolPage
from tray.ui.inspector.tools import Tool
from tray.ui.theme import MARGIN, SECTION_GAP
from tray.ui.widgets import Banner, Button, EmptyView, Label, column, row

LIST_WIDTH = 184

_ERAS = {"Automatic": Era.AUTO, "Modern (2026)": Era.MODERN, "Legacy": Era.LEGACY}


class InspectorPane(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._background = Background(self)
        self._status: ServerStatus | None = None
        self._session: Session | None = None
        #: Counts sessions, so that a late report from an old one is known for that.
        self._generation = 0
        self._listing: ToolsListed | None = None
        self._ended: Ended | None = None
        self._shut = False

        self.tools = ToolList()
        self.page = ToolPage(self._background, self._call_tool)
        self.tools.chosen.connect(self.page.show_tool)
        self.era = Picker("Protocol", list(_ERAS))
        self.era.currentIndexChanged.connect(self._reconnect)
        self.version = Label(role="caption")
        self.remark = Banner()
        self.switch_on = Button("Switch on", self._switch_on, "primary", icon="power")
        self.retry = Button("Try again", self._retry, icon="restart")
        self.notice = EmptyView("tool", "", "", self.switch_on, self.retry)

        self._side = QWidget()
        self._side.setFixedWidth(LIST_WIDTH)
        protocol = column(row(Label("Protocol", "section"), None, self.version), self.era, gap=4)
        side = column(gap=12)
        side.addWidget(self.tools, 1)
        side.addStretch()
        side.addLayout(protocol)
        self._side.setLayout(side)
        self._views = QStackedWidget()
        self._views.addWidget(self.notice)
        self._views.addWidget(self.page)
        main = column(self.remark)
        main.addWidget(self._views, 1)
        layout = row(self._side, main, gap=SECTION_GAP)
        layout.setContentsMargins(MARGIN, SECTION_GAP, MARGIN, SECTION_GAP)
        self.setLayout(layout)
        self._refresh()

    def show_server(self, status: ServerStatus | None) -> None:
        before, self._status = self._status, status
        if _gist(before) == _gist(status):
            return
        if not (before and status and before.name == status.name):
            self._let_go()
            self.tools.search.clear()
            self.tools.show_tools(())
        elif status.state is State.OFF or (self._ended and status.state is not State.FAILED):
            self._let_go()
        self._connect()

    def shut_down(self) -> None:
        self._shut = True
        self._let_go()
        self._background.close()

    def showEvent(self, event: QShowEvent) -> None:
        self.window().installEventFilter(self)
        self._connect()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Closing the window hides it. So does minimising it, but that is spontaneous.
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self._let_go()
            self._background.rest()
        return False

    def _connect(self) -> None:
        status = self._status
        wanted = self.isVisible() and not (self._shut or self._session or self._ended)
        if wanted and status and status.state is not State.OFF:
            command = connector_command(self._link.home, status.name)
            hear = partial(self._hear, self._generation)
            post = self._background.post
            era = _ERAS[self.era.currentText()]
            self._session = Session(command, era, lambda report: post(partial(hear, report)))
        self._refresh()

    def _let_go(self) -> None:
        if self._session:
            self._session.close()
        self._generation += 1
        self._session = self._listing = self._ended = None
        self.version.clear()

    def _reconnect(self) -> None:
        self._let_go()
        self._connect()

    def _hear(self, generation: int, report: Report) -> None:
        if isinstance(report, Call):
            self.page.finished(report)
        elif generation != self._generation:
            return
        elif isinstance(report, Connected):
            self.version.setText(report.version)
        elif isinstance(report, ToolsListed):
            self._listing = report
            # A server that is down for a moment lists nothing: what was typed should outlast that.
            if report.tools:
                self.tools.show_tools(report.tools)
        else:
            self._let_go()
            self._ended = report
        self._refresh()

    def _call_tool(self, tool: Tool, arguments: dict[str, Any]) -> Call | None:
        return self._session.call_tool(tool, arguments) if self._session else None

    def _switch_on(self) -> None:
        if self._status:
            self._link.ask(SwitchServer(self._status.name, True))

    def _retry(self) -> None:
        if self._status and self._status.state is State.FAILED:
            self._link.ask(RestartServer(self._status.name), lambda _: self._reconnect())
        else:
            self._reconnect()

    def _refresh(self) -> None:
        status, listing = self._status, self._listing
        off = bool(status and status.state is State.OFF)
        failed = bool(status and status.state is State.FAILED)
        diagnosis = status.diagnosis.sentence if status and status.diagnosis else ""
        usable = bool(listing and listing.tools)
        self._views.setCurrentWidget(self.page if usable else self.notice)
        self.tools.setVisible(usable)
        # The picker stays in reach whenever another protocol might help.
        self._side.setVisible(
            bool(status and not off and (listing or self._ended or self.era.currentIndex()))
        )
        self.switch_on.setVisible(off)
        self.retry.setVisible(not off and bool(failed or self._ended or listing))
        self.remark.say((diagnosis if failed else listing.remark) if listing and usable else "")
        label = status.definition.label if status else ""
        if status is None:
            self.notice.say("No server chosen", "Choose a server to try its tools.")
        elif off:
            self.notice.say(f"{label} is off", "Switch it on to try its tools.")
        elif failed:
            self.notice.say(f"{label} is not working", diagnosis)
        elif self._ended:
            self.notice.say(f"Not connected to {label}", self._ended.sentence)
        elif listing:
            self.notice.say("No tools", listing.remark or f"{label} offers no tools at the moment.")
        else:
            self.notice.say(f"Connecting to {label}…", diagnosis)


def _gist(status: ServerStatus | None) -> object:
    """All of a status that the pane depends on."""
    if status is None:
        return None
    trouble = status.state if status.state in (State.OFF, State.FAILED) else None
    return status.name, status.definition.label, trouble, status.diagnosis

"""The Tools tab: what each tool may do, what it costs, and what has changed."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from tray.control.calls import Event, Request
from tray.control.servers import Logged
from tray.control.status import ServerStatus
from tray.control.tools import (
    AllowOnlyReading,
    ApproveChanges,
    HoldChanges,
    ListTools,
    Mode,
    SetTool,
    Tools,
)
from tray.ui.dialogs import confirm
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, column, row, scrolling
from tray.ui.overview.activity import reopen_advice
from tray.ui.search_box import SearchBox
from tray.ui.switch_on import SwitchOn
from tray.ui.theme import GAP, MARGIN, SECTION_GAP
from tray.ui.tools.changes import Changes
from tray.ui.tools.costs import HOW, about
from tray.ui.tools.table import ToolTable
from tray.ui.widgets import Banner, Button, EmptyView, Label, plain_tooltip
from tray.ui.words import counted

#: A call changes no status, so the counts follow the log, at most this often.
COUNT_MILLISECONDS = 1000
NO_TOOLS = Tools((), holds_changes=False)


class ToolsPane(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._status: ServerStatus | None = None
        self._tools = NO_TOOLS
        #: That of the rows on view, which may be older than the status.
        self._revision = 0
        self._recount = QTimer(self, singleShot=True, interval=COUNT_MILLISECONDS)
        self._recount.timeout.connect(self._fetch)

        self.reopen = Banner()
        self.changes = Changes()
        self.changes.approved.connect(self._approve)
        self.table = ToolTable()
        self.table.chosen.connect(self._choose)
        self.table.pointed.connect(self.changes.show_change)
        for part in (self.changes.difference, self.table):  # They share whatever room there is.
            part.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.filter = SearchBox("Filter tools")
        self.filter.textChanged.connect(self._show_rows)
        self.total = Label(role="muted", wrap=True)
        self.total.setToolTip(plain_tooltip(HOW))
        self.hold = QCheckBox("Hold new and changed tools until I approve them")
        self.hold.setAccessibleName(self.hold.text())
        self.hold.clicked.connect(self._hold)
        only_reading = Button("Allow only read-only tools", self._allow_only_reading, icon="eye")

        content = column(
            self.reopen,
            Grow(self.changes),
            row(self.filter, only_reading),
            Grow(self.table),
            self.total,
            self.hold,
        )
        content.setContentsMargins(MARGIN, SECTION_GAP, MARGIN, SECTION_GAP - GAP // 2)
        self.area = scrolling(content)
        self._switch_on = SwitchOn(link)
        self.empty = EmptyView("tool", "", "", self._switch_on)
        self.setLayout(column(self.area, self.empty))
        link.heard.connect(self._hear)
        link.linked.connect(self._fetch)

    def show_server(self, status: ServerStatus | None) -> None:
        if status is None:
            return
        before, self._status = self._status, status
        self.reopen.say(reopen_advice(status), "accent")
        if not before or before.name != status.name:
            self._tools = NO_TOOLS
            self.filter.clear()
            self.changes.show_tools(())
            self._show_rows()
            self.area.hide()
            self.empty.hide()
        if status != before:
            self._fetch()

    def shut_down(self) -> None:
        self.hide()  # A hidden tab asks the engine nothing.

    def showEvent(self, event: QShowEvent) -> None:
        self._fetch()

    def _hear(self, event: Event) -> None:
        is_ours = isinstance(event, Logged) and self._status and event.name == self._status.name
        if is_ours and self.isVisible() and not self._recount.isActive():
            self._recount.start()

    def _fetch(self) -> None:
        if (status := self._status) and self.isVisible():
            # It is refused only when the server has gone, and its page goes with it.
            self._link.ask(ListTools(status.name), partial(self._arrived, status), lambda _: None)

    def _arrived(self, status: ServerStatus, tools: Tools) -> None:
        if not self._status or status.name != self._status.name:
            return
        self._tools, self._revision = tools, status.tools.revision
        self.area.setVisible(bool(tools.rows))
        self.empty.setVisible(not tools.rows)
        self.empty.say(*_why_none(status))
        self._switch_on.offer(status if status.tool_count is None else None)
        self.changes.show_tools(tools.rows)
        self.hold.setChecked(tools.holds_changes)
        shown = f"{status.tools.shown} of {counted(len(tools.rows), 'tool')}"
        cost = about(status.tools.tokens)
        self.total.setText(f"Clients see {shown}. {cost} of context (an estimate).")
        self._show_rows()

    def _show_rows(self) -> None:
        tools = self._tools.rows
        for word in self.filter.text().casefold().split():
            tools = tuple(
                it for it in tools if word in f"{it.name} {it.title} {it.description}".casefold()
            )
        self.table.cells.show(tools)

    def _ask(self, request: Request[None]) -> None:
        self._link.ask(request, lambda _: self._fetch())

    def _choose(self, tool: str, mode: Mode) -> None:
        if self._status:
            self._ask(SetTool(self._status.name, tool, mode))

    def _hold(self, hold: bool) -> None:
        self.hold.setChecked(not hold)  # It moves when the engine says that it has.
        if self._status:
            self._ask(HoldChanges(self._status.name, hold))

    def _approve(self, tools: tuple[str, ...]) -> None:
        if self._status:
            self._ask(ApproveChanges(self._status.name, tuple(tools), self._revision))

    def _allow_only_reading(self) -> None:
        if not self._status:
            return
        request = AllowOnlyReading(self._status.name)
        rows = self._tools.rows
        if all(tool.mode is Mode.ALLOW for tool in rows):
            self._ask(request)
            return
        # The user's own choices would be lost, and a tool that they had switched off may come on.
        reading = counted(sum(tool.is_read_only for tool in rows), "tool")
        text = (
            f"This replaces the choices that you have made. It allows the {reading} that the "
            "server itself marks read-only, and switches off the rest."
        )
        title = "Allow only read-only tools?"
        confirm(self.window(), title, text, "Replace my choices", partial(self._ask, request))


def _why_none(status: ServerStatus) -> tuple[str, str]:
    if status.tool_count is not None:
        return "It has no tools", "The Inspector tab shows what else it offers."
    if not status.definition.enabled:
        return "Its tools are not known yet", "Switch it on to list them."
    why = status.diagnosis.sentence if status.diagnosis else "They appear once it has answered."
    return "Its tools are not known yet", why

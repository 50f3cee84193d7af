"""The chosen server: its name, state and switch, above tabs that are built when first shown."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, cast

from PySide6.QtWidgets import QTabWidget, QWidget

from tray.control.servers import RestartServer, SwitchServer
from tray.control.status import ServerStatus
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, column, row
from tray.ui.sidebar import Sidebar
from tray.ui.theme import GAP, MARGIN, SECTION_GAP
from tray.ui.tools.pause import look
from tray.ui.widgets import Button, Glyph, Line, Switch

if TYPE_CHECKING:
    from tray.ui.inspector.pane import InspectorPane


class Pane(Protocol):
    """The widget on a tab."""

    def show_server(self, status: ServerStatus | None) -> None: ...

    def shut_down(self) -> None: ...


def _overview(link: EngineLink) -> Pane:
    from tray.ui.overview.pane import OverviewPane

    return OverviewPane(link)


def _tools(link: EngineLink) -> Pane:
    from tray.ui.tools.pane import ToolsPane

    return ToolsPane(link)


def _logs(link: EngineLink) -> Pane:
    from tray.ui.logs.pane import LogPane

    return LogPane(link)


def _inspector(link: EngineLink) -> Pane:
    from tray.ui.inspector.pane import InspectorPane

    return InspectorPane(link)


TABS: dict[str, Callable[[EngineLink], Pane]] = {
    "Overview": _overview,
    "Tools": _tools,
    "Logs": _logs,
    "Inspector": _inspector,
}


class ServerPage(QWidget):
    def __init__(self, link: EngineLink, status: ServerStatus) -> None:
        super().__init__()
        self._link = link
        self._status = status
        self.panes: dict[str, Pane] = {}
        self.title = Line("title")
        self.state = Line("muted")
        self._mark = Glyph("state-off")
        self.restart = Button("Restart", self._restart, icon="restart")
        self.switch = Switch("Switched on")
        self.switch.clicked.connect(self._flip)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Views of this server")
        for name in TABS:
            holder = QWidget()
            holder.setLayout(column())
            self.tabs.addTab(holder, name)
        self.tabs.currentChanged.connect(self._build_tab)

        state = row(self._mark, Grow(self.state), gap=6)
        words = column(self.title, state, gap=4)
        header = row(Grow(words), self.restart, self.switch, gap=SECTION_GAP)
        header.setContentsMargins(MARGIN, SECTION_GAP + 4, MARGIN, 0)
        self.setLayout(column(header, self.tabs, gap=GAP))
        self.show_server(status)
        self._build_tab()
        link.changed.connect(self._show_state)

    def show_server(self, status: ServerStatus) -> None:
        self._status = status
        self.title.setText(status.definition.label)
        self._show_state()
        self.switch.setChecked(status.definition.enabled)
        self.restart.setVisible(status.definition.enabled)
        for pane in self.panes.values():
            pane.show_server(status)

    @property
    def tab(self) -> str:
        return list(TABS)[self.tabs.currentIndex()]

    def show_tab(self, name: str) -> None:
        self.tabs.setCurrentIndex(list(TABS).index(name))

    def shut_down(self) -> None:
        for pane in self.panes.values():
            pane.shut_down()

    def _show_state(self) -> None:
        mark, words = look(self._status, self._link.snapshot.is_paused)
        self.state.setText(words)
        self._mark.set_icon(mark.icon, mark.tint)

    def _build_tab(self) -> None:
        if (name := self.tab) not in self.panes:
            self.panes[name] = pane = TABS[name](self._link)
            if layout := self.tabs.currentWidget().layout():
                layout.addWidget(cast(QWidget, pane))
            if wanted := getattr(pane, "inspection_wanted", None):
                wanted.connect(self.inspect)
            pane.show_server(self._status)

    def inspect(self, server: str, method: str, params: dict[str, Any]) -> None:
        # In the log of all servers, the call may be another's.
        if server != self._status.name and (sidebar := self.window().findChild(Sidebar)):
            sidebar.choose(server)
        if server == self._status.name:
            self.show_tab("Inspector")
            cast("InspectorPane", self.panes["Inspector"]).open_request(method, params)

    def _flip(self, on: bool) -> None:
        # The switch moves when the engine says that it has, so a refusal leaves it truthful.
        self.switch.setChecked(not on)
        self._link.ask(SwitchServer(self._status.name, on))

    def _restart(self) -> None:
        self._link.ask(RestartServer(self._status.name))

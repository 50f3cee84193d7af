"""The main window: the sidebar, banners for the app's own troubles, and one page at a time."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from tray.control.servers import Notice
from tray.control.status import ServerStatus
from tray.ui.engine import EngineLink
from tray.ui.server_page import TABS, ServerPage
from tray.ui.sidebar import Sidebar
from tray.ui.widgets import Banner, EmptyView, column, row

FIRST_SIZE = QSize(1060, 740)
SMALLEST_SIZE = QSize(820, 520)


class MainWindow(QWidget):
    #: The user has closed it.
    closed = Signal()

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._shown: ServerStatus | None = None
        self.setWindowTitle("MCP Tray")
        self.sidebar = Sidebar(link)
        #: Faults of our own state, for as long as they last.
        self.problems = Banner()
        #: The latest refusal or notice, until it is dismissed.
        self.message = Banner(closable=True)
        self.empty = EmptyView("server", "Starting…", "Your servers will be listed in a moment.")
        self.page: ServerPage | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)

        self.setLayout(
            row(self.sidebar, column(self.problems, self.message, self._pages, gap=0), gap=0)
        )
        self.setMinimumSize(SMALLEST_SIZE)
        self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize()))
        self.sidebar.list.setFocus()

        QShortcut(QKeySequence("Ctrl+W"), self, self.close)
        QShortcut(QKeySequence("Ctrl+Q"), self, self.sidebar.quit.click)
        for number, tab in enumerate(TABS, 1):
            QShortcut(QKeySequence(f"Ctrl+{number}"), self, lambda tab=tab: self.show_tab(tab))
        self.sidebar.changed.connect(self._refresh)
        link.refused.connect(self.message.say)
        link.told.connect(lambda text: self.message.say(text, "accent"))
        # What went wrong with the last engine is no longer true of this one.
        link.linked.connect(self.message.hide)

    def present(self, server: str = "") -> None:
        if server:
            self.sidebar.choose(server)
            self.show_tab("Overview")
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def show_notice(self, notice: Notice) -> None:
        """For a desktop with no notifications."""
        if notice.server and self._shown and self._shown.name == notice.server:
            return  # Its page is saying the same.
        self.message.say(f"{notice.title}\n{notice.text}")

    def show_tab(self, name: str) -> None:
        if self.page:
            self.page.show_tab(name)

    def shut_down(self) -> None:
        if self.page:
            self.page.shut_down()

    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        self.closed.emit()

    def _refresh(self) -> None:
        self.problems.say("\n".join(self._link.snapshot.problems), "danger")
        status = self.sidebar.chosen
        if status is None:
            self.empty.say("No servers yet", "Add one with “mcp-tray add NAME -- COMMAND”.")
            self._pages.setCurrentWidget(self.empty)
        elif status != self._shown:
            if self.page:
                self.page.show_server(status)
            else:
                self.page = ServerPage(self._link, status)
                self._pages.addWidget(self.page)
            self._pages.setCurrentWidget(self.page)
        self._shown = status

"""The main window: the sidebar, banners for the app's own troubles, and one page at a time."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from tray.control.clients import Problem
from tray.control.servers import Notice
from tray.control.status import ServerStatus
from tray.ui.clients.directory import Directory
from tray.ui.drops import accept_drag, dropped
from tray.ui.engine import EngineLink
from tray.ui.layouts import column, row
from tray.ui.server_page import TABS, ServerPage
from tray.ui.sidebar import Sidebar
from tray.ui.tools import pause
from tray.ui.widgets import Banner, Button, EmptyView

if TYPE_CHECKING:
    from tray.ui.adding.dialog import AddDialog
    from tray.ui.adding.saving import Report
    from tray.ui.clients.page import ClientsPage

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
        self.directory = Directory(link, self)
        self.sidebar = Sidebar(link)
        #: Faults of our own state, for as long as they last.
        self.problems = Banner()
        self.paused = pause.pause_banner(link)
        #: The latest refusal or notice, until it is dismissed.
        self.message = Banner(closable=True)
        #: An error that nothing expected, until it is dismissed.
        self.fault = Banner(closable=True)
        #: A page that stands in for the chosen server's until the user goes elsewhere.
        self._cover: QWidget | None = None
        self._first = Button("Add server", self.add_server, "primary", icon="plus")
        self.empty = EmptyView(
            "server", "Starting…", "Your servers will be listed in a moment.", self._first
        )
        self._first.hide()
        self.page: ServerPage | None = None
        self.clients: ClientsPage | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)

        beside = column(self.problems, self.fault, self.paused, self.message, self._pages, gap=0)
        self.setLayout(row(self.sidebar, beside, gap=0))
        self.setMinimumSize(SMALLEST_SIZE)
        self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize()))
        self.sidebar.list.setFocus()
        self.setAcceptDrops(True)

        QShortcut(QKeySequence("Ctrl+N"), self, self.add_server)
        QShortcut(QKeySequence("Ctrl+W"), self, self.close)
        QShortcut(QKeySequence("Ctrl+Q"), self, self.sidebar.quit.click)
        for number, tab in enumerate(TABS, 1):
            QShortcut(QKeySequence(f"Ctrl+{number}"), self, lambda tab=tab: self.show_tab(tab))
        QShortcut(QKeySequence("Ctrl+0"), self, self.sidebar.choose_clients)
        QShortcut(QKeySequence("Ctrl+,"), self, self.sidebar.preferences.click)
        self.sidebar.picked.connect(self.uncover)
        self.directory.changed.connect(self._count_troubles)
        self.directory.removed.connect(self._offer_undo)
        self.directory.refused.connect(self._show_refusal)
        self.sidebar.add.clicked.connect(self.add_server)
        self.sidebar.changed.connect(self._refresh)
        link.refused.connect(self.message.say)
        link.told.connect(lambda text: self.message.say(text, "accent"))
        # What went wrong with the last engine is no longer true of this one.
        link.linked.connect(self.message.hide)

    def present(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def follow(self, notice: Notice) -> None:
        """Go to where a notice leads."""
        self.message.hide()
        if notice.page == "clients":
            self.sidebar.choose_clients()
        elif notice.server:
            self.sidebar.choose(notice.server)
            self.show_tab("Tools" if notice.page == "tools" else "Overview")
        self.present()

    def show_notice(self, notice: Notice) -> None:
        if self.sidebar.clients.isChecked():
            is_there = notice.page == "clients"
        else:
            is_chosen = bool(self._shown and self._shown.name == notice.server)
            on_tools = bool(self.page and self.page.tab == "Tools")
            is_there = is_chosen and (on_tools if notice.page == "tools" else not notice.page)
        if is_there:
            return  # Its page is saying the same.
        leads = notice.page or notice.server
        buttons = [Button("Show", lambda: self.follow(notice))] if leads else []
        self.message.say(f"{notice.title}\n{notice.text}", "warning", *buttons)

    def cover(self, page: QWidget) -> None:
        self._cover = page
        self._pages.addWidget(page)
        self._refresh()

    def uncover(self) -> None:
        if self._cover:
            self._cover = self._shown = None
            if not self.sidebar.clients.isChecked() and (chosen := self.sidebar.chosen):
                self.sidebar.choose(chosen.name)
            self._refresh()

    def show_tab(self, name: str) -> None:
        self.uncover()
        if self.page:
            self.page.show_tab(name)

    def add_server(self) -> "AddDialog":
        from tray.ui.adding.dialog import AddDialog

        dialog = AddDialog(self, self._link)
        dialog.saving_made.connect(lambda saving: saving.ended.connect(self._announce))
        dialog.open()
        return dialog

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_drag(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_server().take(dropped(event))

    def shut_down(self) -> None:
        if self.page:
            self.page.shut_down()

    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        self.closed.emit()

    def _count_troubles(self) -> None:
        listings = self.directory.listings.values()
        self.sidebar.show_troubles(len({it.path for it in listings if it.problem or it.loss}))

    def _ways_on(self, problem: Problem) -> list[Button]:
        from tray.ui.clients.troubles import ways_on

        return ways_on(self._link, problem)

    def _show_refusal(self, problem: Problem) -> None:
        self.message.say(problem.sentence, "warning", *self._ways_on(problem))

    def _announce(self, report: "Report") -> None:
        if report.saved:
            self.sidebar.expect(report.saved[0].name)
            self.show_tab("Overview")
            buttons = self._ways_on(report.problem) if report.problem else []
            # Not green: whether it works is for its page to say, once it has started.
            self.message.say(report.text, "warning" if report.failures else "accent", *buttons)

    def _offer_undo(self, name: str, text: str) -> None:
        from tray.control.importing import UndoRemove

        def undone(notices: list[str]) -> None:
            self.message.say("\n".join([f"{name} is back.", *notices]), "good")

        def undo() -> None:
            self.message.hide()
            self._link.ask(UndoRemove(name), undone)

        self.message.say(text, "accent", Button("Undo", undo))

    def _clients_page(self) -> QWidget:
        if not self.clients:
            from tray.ui.clients.page import ClientsPage

            self.clients = ClientsPage(self._link)
            self._pages.addWidget(self.clients)
        return self.clients

    def _refresh(self) -> None:
        self.problems.say("\n".join(self._link.snapshot.problems), "danger")
        self.paused.say(pause.SENTENCE if self._link.snapshot.is_paused else "")
        status = self.sidebar.chosen
        if self._cover:
            self._pages.setCurrentWidget(self._cover)
            self.sidebar.list.clearSelection()
            status = None
        elif self.sidebar.clients.isChecked():
            self._pages.setCurrentWidget(self._clients_page())
            status = None
        elif status is None:
            self.empty.say(
                "No servers yet", "Add one, or drop its file here. The Clients page imports yours."
            )
            self._first.show()
            self._pages.setCurrentWidget(self.empty)
        elif status != self._shown:
            if self.page:
                self.page.show_server(status)
            else:
                self.page = ServerPage(self._link, status)
                self._pages.addWidget(self.page)
            self._pages.setCurrentWidget(self.page)
        self._shown = status

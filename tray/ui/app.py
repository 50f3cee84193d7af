"""The program that the user launches: one window and one tray icon on one link to the engine."""

import signal
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from resources import FOLDER
from tray.control.calls import Event
from tray.control.client import Control
from tray.control.servers import Notice, ShowWindow, StopEverything, Stopping, WindowWanted
from tray.control.status import spoken_list
from tray.system.home import Home
from tray.system.lock import Lock
from tray.ui.engine import EngineLink
from tray.ui.theme import apply_theme
from tray.ui.widgets import confirm
from tray.ui.window import MainWindow

if TYPE_CHECKING:
    from tray.ui.tray_icon import TrayIcon


def run(home: Home) -> int:
    home.create()
    lock = Lock(home / "window.lock")
    if not lock.acquire(wait=False):
        with Control(home) as control:
            control.ask(ShowWindow())
        return 0
    # Python's handler would wait for Qt's loop to call into Python, and nothing needs saving.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    app = QApplication(["mcp-tray"])
    app.setApplicationDisplayName("MCP Tray")
    app.setWindowIcon(QIcon(str(FOLDER / "icons" / "app.svg")))
    app.setQuitOnLastWindowClosed(False)
    apply_theme(app)
    desktop = Desktop(home)
    desktop.finished.connect(app.exit)
    app.aboutToQuit.connect(desktop.shut_down)
    desktop.start()
    return app.exec()


class Desktop(QObject):
    """Decides when the window shows, where a notice goes, and when the program ends."""

    finished = Signal()

    def __init__(self, home: Home) -> None:
        super().__init__()
        self.link = EngineLink(home)
        self.window = MainWindow(self.link)
        self.icon: TrayIcon | None = None
        self.window.closed.connect(self._window_closed)
        self.window.sidebar.quit.clicked.connect(self._ask_to_quit)
        self.window.sidebar.stop.clicked.connect(self._ask_to_stop)
        self.link.heard.connect(self._hear)

    def start(self) -> None:
        self.window.present()
        self.link.start()
        QTimer.singleShot(0, self, self._find_tray)

    def shut_down(self) -> None:
        self.link.close()
        self.window.shut_down()
        self.window.hide()
        if self.icon:
            self.icon.hide()

    def _find_tray(self) -> "TrayIcon | None":
        """Asked anew each time: a tray may come or go, and an icon made too early never shows."""
        if not QSystemTrayIcon.isSystemTrayAvailable():
            return None
        if not self.icon:
            from tray.ui.tray_icon import TrayIcon

            self.icon = TrayIcon(self.link)
            self.icon.opened.connect(self.window.present)
            self.icon.followed.connect(self.window.follow)
            self.icon.quit.triggered.connect(self._ask_to_quit)
            self.icon.stop.triggered.connect(self._ask_to_stop)
            self.icon.show()
        return self.icon

    def _window_closed(self) -> None:
        if not self._find_tray():
            self.finished.emit()

    def _hear(self, event: Event) -> None:
        if isinstance(event, Stopping):
            self.finished.emit()
        elif isinstance(event, WindowWanted):
            self.window.present()
        elif isinstance(event, Notice):
            if icon := self._find_tray():
                icon.notify(event)
            else:
                self.window.show_notice(event)

    def _clients(self) -> str:
        uses = (use for server in self.link.snapshot.servers for use in server.uses)
        # Our own clients, such as the inspector, go with the window.
        titles = (use.title for use in uses if not use.client.startswith("mcp-tray-"))
        return spoken_list(list(dict.fromkeys(titles)))

    def _ask_to_quit(self) -> None:
        if not (clients := self._clients()):
            self.finished.emit()
            return
        self.window.present()
        text = (
            f"The window and the tray icon close. Servers in use stay up for {clients}. "
            "To stop those too, choose “Stop everything” instead."
        )
        confirm(self.window, "Quit MCP Tray?", text, "Quit", self.finished.emit)

    def _ask_to_stop(self) -> None:
        self.window.present()
        text = "Every server stops, and MCP Tray closes."
        if clients := self._clients():
            text += f" {clients} cannot use these servers until you open MCP Tray again."
        confirm(
            self.window,
            "Stop everything?",
            text,
            "Stop everything",
            lambda: self.link.ask(StopEverything()),
            danger=True,
        )

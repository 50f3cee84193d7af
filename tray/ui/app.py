"""The program that the user launches: one window and one tray icon on one link to the engine."""

import signal
import sys
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QDeadlineTimer, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from resources import FOLDER
from tray.control.calls import Event
from tray.control.client import Control
from tray.control.servers import Notice, ShowWindow, StopEverything, Stopping, WindowWanted
from tray.control.status import spoken_list
from tray.system.errors import Refusal
from tray.system.home import Home
from tray.system.lock import Lock
from tray.ui.chores import Chores
from tray.ui.dialogs import confirm, tell
from tray.ui.engine import EngineLink
from tray.ui.faults import Faults, summary
from tray.ui.layouts import row
from tray.ui.memory import Memory
from tray.ui.theme import apply_theme
from tray.ui.widgets import Button, Label
from tray.ui.window import MainWindow

if TYPE_CHECKING:
    from tray.ui.tools.asking import Asker
    from tray.ui.tray_icon import TrayIcon

#: How long a start at login waits for a tray, which may come up after us, and how often it looks.
TRAY_WAIT_MILLISECONDS = 30_000
TRAY_LOOK_MILLISECONDS = 500
#: While another thread is busy, the GUI thread waits this long each time it comes back from Qt.
#: Python's own 5 ms add up to a stall.
SWITCH_SECONDS = 0.001
FAULT = "MCP Tray met an unexpected error"


def run(home: Home, at_login: bool = False) -> int:
    faults = Faults(home)
    try:
        home.create()
        lock = Lock(home / "window.lock")
        if lock.acquire(wait=False):
            return _run_alone(home, lock, faults, at_login)
        if not at_login:
            with Control(home) as control:
                control.ask(ShowWindow())
        return 0
    except Refusal as refusal:
        print(why := str(refusal), file=sys.stderr)
    except Exception as error:
        faults.report(error)
        why = f"{summary(error)}\n\nThe details are in {faults.path}."
    _show_failure(why)
    return 1


def _show_failure(why: str) -> None:
    """Whoever starts the app from a menu has no terminal to read it in."""
    from PySide6.QtWidgets import QMessageBox

    if sys.stderr and sys.stderr.isatty():
        return
    if not QApplication.instance():
        QApplication(["mcp-tray"])
    box = QMessageBox(QMessageBox.Icon.Critical, "MCP Tray", f"MCP Tray cannot start.\n\n{why}")
    box.setTextFormat(Qt.TextFormat.PlainText)
    if QApplication.platformName() != "offscreen":  # There nobody could close it.
        box.exec()


def _run_alone(home: Home, lock: Lock, faults: Faults, at_login: bool) -> int:
    faults.catch_all()
    # Python's handler would wait for Qt's loop to call into Python.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    app = QApplication(["mcp-tray"])
    app.setApplicationDisplayName("MCP Tray")
    app.setWindowIcon(QIcon(str(FOLDER / "icons" / "app.svg")))
    app.setQuitOnLastWindowClosed(False)
    apply_theme(app)
    desktop = Desktop(home)
    desktop.finished.connect(app.exit)
    faults.happened.connect(desktop.show_fault)
    # First, so that a launch while this one is leaving opens a window of its own.
    app.aboutToQuit.connect(lock.release)
    app.aboutToQuit.connect(desktop.shut_down)
    if sys.platform == "darwin":
        app.applicationStateChanged.connect(desktop.follow_activation)
    desktop.launch(at_login)
    return app.exec()


class Desktop(QObject):
    """Decides when the window shows, where a notice goes, and when the program ends."""

    finished = Signal()

    def __init__(self, home: Home) -> None:
        super().__init__()
        sys.setswitchinterval(SWITCH_SECONDS)
        self.link = EngineLink(home)
        self.window = MainWindow(self.link)
        self.icon: TrayIcon | None = None
        self._chores = Chores(self.link)
        self._memory = Memory(home, self.window, self._chores)
        self._was_active = False
        self._tray_look = QTimer(self, singleShot=True)
        self.window.sidebar.preferences.clicked.connect(self._show_preferences)
        self.asker: Asker | None = None
        self.link.linked.connect(self._start_asking, Qt.ConnectionType.SingleShotConnection)
        self.window.closed.connect(self._window_closed)
        self.window.sidebar.quit.clicked.connect(self._ask_to_quit)
        self.window.sidebar.stop.clicked.connect(self._ask_to_stop)
        self.link.heard.connect(self._hear)

    def launch(self, at_login: bool = False) -> None:
        """`start`, and what a launch adds to it once the engine has answered."""
        once = Qt.ConnectionType.SingleShotConnection
        self.link.linked.connect(self._mend_login_item, once)
        if not self._memory.kept.welcomed and not at_login:
            self.link.linked.connect(self._welcome, once)
        self.start(at_login)

    def start(self, at_login: bool = False) -> None:
        if not at_login:
            self.window.present()
        self.link.start()
        deadline = QDeadlineTimer(TRAY_WAIT_MILLISECONDS)
        self._tray_look.timeout.connect(lambda: self._await_tray(deadline, at_login))
        self._tray_look.start(0)

    def show_fault(self, line: str, report: str) -> None:
        def show_report() -> None:
            from tray.ui.reading import Exhibit

            block = Exhibit("Details")
            block.show_text(report)
            where = Label(f"This is also in {self.link.home / 'window.log'}.", "muted", wrap=True)
            copy = Button("Copy", lambda: QApplication.clipboard().setText(report), icon="copy")
            tell(self.window, FAULT, block, where, row(copy, None))

        if not self.window.fault.isHidden():
            return  # The first error is the likeliest cause of the rest.
        text = f"{FAULT}. If it acts oddly, quit it and open it again.\n{line}"
        self.window.fault.say(text, "danger", Button("Details…", show_report))
        if self.icon and not self.window.isVisible():
            self.icon.notify(Notice(FAULT, line))
        else:
            self.window.show()

    def follow_activation(self, state: Qt.ApplicationState) -> None:
        """macOS starts no second copy of an app. Qt tells the first, again, that it is active."""
        is_active = state == Qt.ApplicationState.ApplicationActive
        if is_active and self._was_active:
            self.window.present()
        self._was_active = is_active

    def shut_down(self) -> None:
        self._tray_look.stop()
        self._memory.flush()
        self.link.close()
        self.window.shut_down()
        self.window.hide()
        if self.icon:
            self.icon.hide()
        if self.asker:
            self.asker.shut_down()
            self.asker = None

    def _start_asking(self) -> None:
        from tray.ui.tools.asking import Asker

        self.asker = Asker(self.link)

    def _welcome(self) -> None:
        from tray.ui.first_run import FirstRun

        page = FirstRun(self.link, self._chores)
        page.left.connect(self.window.uncover)
        page.inspection_wanted.connect(self._inspect)
        self.window.cover(page)
        self._memory.note_welcome()

    def _mend_login_item(self) -> None:
        def mend() -> None:
            from tray.system.autostart import login_item

            login_item(self.link.home).mend()

        self._chores.run(mend)

    def _inspect(self, server: str, method: str, params: dict[str, Any]) -> None:
        self.window.uncover()
        if self.window.page:
            self.window.page.inspect(server, method, params)

    def _show_preferences(self) -> None:
        from tray.ui.preferences import PreferencesDialog

        self.window.present()
        if not any(each.isVisible() for each in self.window.findChildren(PreferencesDialog)):
            PreferencesDialog(self.window, self.link.home, self._chores).open()

    def _await_tray(self, deadline: QDeadlineTimer, at_login: bool) -> None:
        if self._find_tray():
            return
        if not deadline.hasExpired():
            self._tray_look.start(TRAY_LOOK_MILLISECONDS)
        elif at_login:
            self.window.show()

    def _find_tray(self) -> "TrayIcon | None":
        """Asked anew each time: a tray may come or go, and an icon made too early never shows."""
        if not QSystemTrayIcon.isSystemTrayAvailable():
            return None
        if not self.icon:
            from tray.ui.tray_icon import TrayIcon

            self.icon = TrayIcon(self.link)
            self.icon.opened.connect(self.window.present)
            self.icon.followed.connect(self.window.follow)
            self.icon.preferences.triggered.connect(self._show_preferences)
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
            # No system promises to show a notification, so the window has it too.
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

"""The tray icon. Its shape sums up the servers, and its menu has a tick for each."""

import sys
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from tray.control.servers import Notice, SwitchServer
from tray.control.status import State
from tray.ui import theme
from tray.ui.engine import EngineLink
from tray.ui.marks import MARKS, overall
from tray.ui.tools import pause
from tray.ui.widgets import plain_caption
from tray.ui.words import clipped

SIZES = (16, 22, 32, 44, 64)
#: Of a name, and of a state. Each is cut by itself, so that a long name hides no state.
MENU_CHARACTERS = 40
#: More than this go into a submenu, or Pause and Quit would be beyond the screen's edge.
MOST_TICKS = 15
#: After a notification. Qt does not say which one was clicked, so only one should be on screen.
QUIET_MILLISECONDS = 20_000

# Linux's notification services read markup, while every other back end would show an escape as it
# is, and Qt does not say which is in use. Look-alikes are harmless in both.
_NO_MARKUP = str.maketrans("<>", "‹›")


def state_icon(state: State, is_paused: bool = False) -> QIcon:
    shape = f"tray-{(pause.PAUSED if is_paused else MARKS[state]).shape}"
    icon = QIcon()
    if sys.platform == "darwin":  # The menu bar colours a mask to suit itself.
        icon.addPixmap(theme.render(shape, "#000", 44, 1))
        icon.setIsMask(True)
        return icon
    # A panel's colour cannot be known, so the shape brings a ground of its own.
    grounds = {State.FAILED: "danger", State.OFF: "muted"}
    ground = pause.PAUSED.tint if is_paused else grounds.get(state, "accent")
    for size in SIZES:
        picture = QPixmap(size, size)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.COLOURS[ground][0]))
            painter.drawRoundedRect(picture.rect(), size / 4, size / 4)
            inset = size // 8
            painter.drawPixmap(inset, inset, theme.render(shape, "#fff", size - 2 * inset, 1))
        icon.addPixmap(picture)
    return icon


class TrayIcon(QSystemTrayIcon):
    #: The user wants the window.
    opened = Signal()
    #: The user has clicked on the notification of this `Notice`.
    followed = Signal(object)

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._state: tuple[State, bool] | None = None
        self._noticed = Notice("", "")
        self._held: dict[str, Notice] = {}
        self.quiet = QTimer(self, singleShot=True, interval=QUIET_MILLISECONDS)
        self.quiet.timeout.connect(self._release)
        self.ticks: dict[str, QAction] = {}
        self.menu = QMenu()
        self.open = self.menu.addAction("Open MCP Tray", lambda: self.opened.emit())
        self.menu.addSeparator()
        self._many = self.menu.addMenu("Servers")
        self._after_ticks = self.menu.addSeparator()
        self.pause = self.menu.addAction("", self._flip_pause)
        self.preferences = self.menu.addAction("Preferences…")
        self.stop = self.menu.addAction("Stop everything…")
        self.quit = self.menu.addAction("Quit")
        self.setContextMenu(self.menu)
        self.activated.connect(self._clicked)
        self.messageClicked.connect(lambda: self.followed.emit(self._noticed))
        link.changed.connect(self._refresh)
        self._refresh()

    def notify(self, notice: Notice) -> None:
        """Those that follow closely on another become one, which leads to the first of them."""
        if not self.quiet.isActive():
            self._show(notice)
        elif notice != self._noticed:
            self._held.setdefault(notice.title, notice)

    def _release(self) -> None:
        held, self._held = list(self._held.values()), {}
        if held:
            self._show(held[0], f"\nAnd {len(held) - 1} more." if held[1:] else "")

    def _show(self, notice: Notice, more: str = "") -> None:
        self._noticed = notice
        self.quiet.start()
        text = notice.text + more
        self.showMessage(notice.title.translate(_NO_MARKUP), text.translate(_NO_MARKUP))

    def _clicked(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        # On macOS the same click has opened the menu.
        if reason != self.ActivationReason.Context and sys.platform != "darwin":
            self.opened.emit()

    def _refresh(self) -> None:
        snapshot = self._link.snapshot
        servers = snapshot.servers
        if (state := (overall(servers), snapshot.is_paused)) != self._state:
            self._state = state
            self.setIcon(state_icon(*state))
        self.pause.setText(pause.action_words(snapshot))
        self.setToolTip(f"MCP Tray: {pause.headline(snapshot)}" if servers else "MCP Tray")

        # Ticks are kept while the names are, since the menu may be open under the pointer.
        if list(self.ticks) != [server.name for server in servers]:
            for tick in self.ticks.values():
                for menu in (self.menu, self._many):
                    menu.removeAction(tick)
                tick.deleteLater()
            self.ticks = {server.name: self._new_tick(server.name) for server in servers}
            if len(servers) > MOST_TICKS:
                self._many.addActions(list(self.ticks.values()))
            else:
                self.menu.insertActions(self._after_ticks, list(self.ticks.values()))
        self._many.menuAction().setVisible(len(servers) > MOST_TICKS)
        self._many.setTitle(f"Servers — {pause.headline(snapshot)}")
        for server in servers:
            text = clipped(server.definition.label, MENU_CHARACTERS)
            mark, words = pause.look(server, snapshot.is_paused)
            if mark not in (MARKS[State.OFF], MARKS[State.READY]):
                text += f" — {clipped(words, MENU_CHARACTERS)}"
            self.ticks[server.name].setText(plain_caption(text))
            self.ticks[server.name].setChecked(server.definition.enabled)

    def _new_tick(self, name: str) -> QAction:
        tick = QAction(self.menu, checkable=True)
        tick.triggered.connect(partial(self._flip, name))
        return tick

    def _flip_pause(self) -> None:
        pause.set_paused(
            self._link,
            not self._link.snapshot.is_paused,
            lambda why: self._show(Notice("That did not work", why)),
        )

    def _flip(self, name: str, *_: object) -> None:
        tick = self.ticks[name]
        on = tick.isChecked()
        tick.setChecked(not on)  # It moves when the engine says that it has.
        self._link.ask(
            SwitchServer(name, on),
            refused=lambda why: self._show(Notice("The switch did not work", why, name)),
        )

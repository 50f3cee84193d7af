"""The tray icon. Its shape sums up the servers, and its menu has a tick for each."""

import sys
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from tray.control.servers import Notice, SwitchServer
from tray.control.status import State
from tray.ui import theme
from tray.ui.engine import EngineLink
from tray.ui.marks import MARKS, overall, tally
from tray.ui.widgets import plain_caption

SIZES = (16, 22, 32, 44, 64)
MENU_ITEM_WIDTH = 420

# Linux's notification services read markup, while every other back end would show an escape as it
# is, and Qt does not say which is in use. Look-alikes are harmless in both.
_NO_MARKUP = str.maketrans("<>", "‹›")


def state_icon(state: State) -> QIcon:
    shape = f"tray-{MARKS[state].shape}"
    icon = QIcon()
    if sys.platform == "darwin":  # The menu bar colours a mask to suit itself.
        icon.addPixmap(theme.render(shape, "#000", 44, 1))
        icon.setIsMask(True)
        return icon
    # A panel's colour cannot be known, so the shape brings a ground of its own.
    ground = {State.FAILED: "danger", State.OFF: "muted"}.get(state, "accent")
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
        self._state: State | None = None
        self._noticed = Notice("", "")
        self.ticks: dict[str, QAction] = {}
        self.menu = QMenu()
        self.open = self.menu.addAction("Open MCP Tray", lambda: self.opened.emit())
        self.menu.addSeparator()
        self._after_ticks = self.menu.addSeparator()
        self.stop = self.menu.addAction("Stop everything…")
        self.quit = self.menu.addAction("Quit")
        self.setContextMenu(self.menu)
        self.activated.connect(self._clicked)
        self.messageClicked.connect(lambda: self.followed.emit(self._noticed))
        link.changed.connect(self._refresh)
        self._refresh()

    def notify(self, notice: Notice) -> None:
        self._noticed = notice
        self.showMessage(notice.title.translate(_NO_MARKUP), notice.text.translate(_NO_MARKUP))

    def _clicked(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        # On macOS the same click has opened the menu.
        if reason != self.ActivationReason.Context and sys.platform != "darwin":
            self.opened.emit()

    def _refresh(self) -> None:
        servers = self._link.snapshot.servers
        if (state := overall(servers)) != self._state:
            self._state = state
            self.setIcon(state_icon(state))
        self.setToolTip(f"MCP Tray: {tally(servers)}" if servers else "MCP Tray")

        # Ticks are kept while the names are, since the menu may be open under the pointer.
        if list(self.ticks) != [server.name for server in servers]:
            for tick in self.ticks.values():
                self.menu.removeAction(tick)
                tick.deleteLater()
            self.ticks = {server.name: self._add_tick(server.name) for server in servers}
        for server in servers:
            text = server.definition.label
            if server.state not in (State.OFF, State.READY):
                text += f" — {server.summary}"
            text = self.menu.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, MENU_ITEM_WIDTH
            )
            self.ticks[server.name].setText(plain_caption(text))
            self.ticks[server.name].setChecked(server.definition.enabled)

    def _add_tick(self, name: str) -> QAction:
        tick = QAction(self.menu, checkable=True)
        tick.triggered.connect(partial(self._flip, name))
        self.menu.insertAction(self._after_ticks, tick)
        return tick

    def _flip(self, name: str, *_: object) -> None:
        tick = self.ticks[name]
        on = tick.isChecked()
        tick.setChecked(not on)  # It moves when the engine says that it has.
        self._link.ask(
            SwitchServer(name, on),
            refused=lambda why: self.notify(Notice("The switch did not work", why, name)),
        )

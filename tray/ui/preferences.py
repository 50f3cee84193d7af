"""The choices that are about the app, not about a server."""

from functools import partial

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from tray.system.autostart import login_item
from tray.system.home import Home
from tray.ui.chores import Chores
from tray.ui.dialogs import Dialog
from tray.ui.layouts import column
from tray.ui.widgets import Banner, explained

AT_LOGIN = "It waits in the tray, with no window, and tells you when a server fails."


class LoginTick(QWidget):
    """Shows what the system says, never what was last asked for."""

    def __init__(self, home: Home, chores: Chores) -> None:
        super().__init__()
        self._item = login_item(home)
        self._run = partial(chores.run, owner=self)
        self.tick = QCheckBox("Start MCP Tray when I log in")
        self.tick.clicked.connect(self._flip)
        self._problem = Banner()
        self.setLayout(column(explained(self.tick, AT_LOGIN), self._problem))

    def event(self, event: QEvent) -> bool:
        # Activation: the user may be back from the system's own settings.
        if event.type() in (QEvent.Type.Show, QEvent.Type.WindowActivate):
            self._read()
        return super().event(event)

    def _read(self) -> None:
        self._run(self._item.is_on, self.tick.setChecked, self._problem.say)

    def _flip(self, on: bool) -> None:
        self.tick.setChecked(not on)
        self._problem.hide()
        self._run(partial(self._item.switch, on), refused=self._problem.say)
        self._read()


class PreferencesDialog(Dialog):
    def __init__(self, window: QWidget, home: Home, chores: Chores) -> None:
        super().__init__(window, "Preferences", "Done", LoginTick(home, chores))
        self.cancel.hide()
        self.fit(480)

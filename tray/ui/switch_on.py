"""The button that a tab offers in place of what it cannot show while its server is off."""

from tray.control.servers import SwitchServer
from tray.control.status import ServerStatus
from tray.ui.engine import EngineLink
from tray.ui.widgets import Button


class SwitchOn(Button):
    def __init__(self, link: EngineLink) -> None:
        super().__init__("Switch on", self._ask, "primary", icon="power")
        self._link = link
        self._name = ""

    def offer(self, status: ServerStatus | None) -> None:
        """It shows only for a server that is off."""
        self._name = status.name if status else ""
        self.setVisible(bool(status and not status.definition.enabled))

    def _ask(self) -> None:
        self._link.ask(SwitchServer(self._name, True))

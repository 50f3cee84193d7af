"""The Overview tab's sections, in order of urgency."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from tray.control.status import ServerStatus
from tray.ui.engine import EngineLink
from tray.ui.layouts import column, scrolling
from tray.ui.overview.actions import FileActions
from tray.ui.overview.activity import Activity
from tray.ui.overview.address import AddressCard
from tray.ui.overview.diagnosis import DiagnosisBanner
from tray.ui.overview.places import Places
from tray.ui.overview.setup import Setup
from tray.ui.theme import MARGIN, SECTION_GAP


class OverviewPane(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.diagnosis = DiagnosisBanner(link)
        self.activity = Activity(link)
        self.places = Places(link)
        self.files = FileActions(link)
        self.setup = Setup(link)
        self.address = AddressCard(link)
        self._sections = (
            self.diagnosis,
            self.activity,
            self.places,
            self.files,
            self.setup,
            self.address,
        )
        content = column(*self._sections, None, gap=SECTION_GAP)
        content.setContentsMargins(MARGIN, SECTION_GAP, MARGIN, MARGIN)
        self.area = scrolling(content)
        self._name = ""
        self.places.registrar.answered.connect(
            lambda: QTimer.singleShot(0, self, self._reveal_outcome)
        )
        self.setLayout(column(self.area))

    def show_server(self, status: ServerStatus | None) -> None:
        if status is None:
            return
        if status.name != self._name:
            self._name = status.name
            self.area.verticalScrollBar().setValue(0)
        for section in self._sections:
            section.show_server(status)

    def shut_down(self) -> None:
        self.hide()  # Hidden sections ask the engine nothing.

    def _reveal_outcome(self) -> None:
        self.area.ensureWidgetVisible(self.places.registrar, 0, SECTION_GAP)

"""The search box and the filters above the log."""

from collections.abc import Mapping

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QComboBox, QSizePolicy, QWidget

from tray.timeline.entries import Kind
from tray.timeline.levels import Level
from tray.timeline.query import Query
from tray.ui.layouts import Grow, row
from tray.ui.search_box import SearchBox

TYPING_MILLISECONDS = 120
#: With less room than this beside the filters, the search box gets a line of its own.
SEARCH_WIDTH = 170

SCOPES = {"This server": False, "All servers": True}
KINDS = {
    "All kinds": (),
    "Calls": (Kind.CALL,),
    "Output": (Kind.STDERR,),
    "Stray stdout": (Kind.STDOUT,),
    "Log messages": (Kind.LOG,),
    "Starts and exits": (Kind.EVENT, Kind.FAULT),
}
LEVELS = {
    "All levels": Level.DEBUG,
    "Info and up": Level.INFO,
    "Warnings and up": Level.WARNING,
    "Errors": Level.ERROR,
}


class FilterBar(QWidget):
    changed = Signal()
    scope_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.search = SearchBox("Search the log")
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MILLISECONDS)
        self._typing.timeout.connect(self.changed)
        self.search.textChanged.connect(lambda: self._typing.start())
        self._scope = _choice("Servers", SCOPES)
        self._kind = _choice("Kind", KINDS)
        self._level = _choice("Level", LEVELS)
        self._client = _choice("Client", {"All clients": ""})
        self._scope.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        self._scope.setMinimumWidth(0)  # Its words are short, and must not be cut.
        self._scope.activated.connect(self.scope_changed)
        for box in (self._kind, self._level, self._client):
            box.activated.connect(self.changed)
        self._choices = row(self._scope, self._kind, self._level, self._client)
        self._layout = row(Grow(self.search), self._choices)
        self.setLayout(self._layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        fits = self.width() >= self._choices.sizeHint().width() + SEARCH_WIDTH
        way = QBoxLayout.Direction
        self._layout.setDirection(way.LeftToRight if fits else way.TopToBottom)

    @property
    def all_servers(self) -> bool:
        return SCOPES[self._scope.currentText()]

    def query(self) -> Query:
        kinds, level = KINDS[self._kind.currentText()], LEVELS[self._level.currentText()]
        client = self._client.currentText() if self._client.currentIndex() else ""
        return Query(self.search.text().strip(), kinds, level, client)

    def offer_clients(self, clients: set[str]) -> None:
        offered = {self._client.itemText(number) for number in range(1, self._client.count())}
        self._client.addItems(sorted(clients - offered))

    def clear(self) -> None:
        self.search.clear()
        self._typing.stop()
        for box in (self._kind, self._level, self._client):
            box.setCurrentIndex(0)
        self.changed.emit()

    def show_one_server(self) -> None:
        self._scope.setCurrentIndex(0)


def _choice(name: str, choices: Mapping[str, object]) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.addItems(list(choices))
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    # So that the bar fits a narrow window, whatever a client calls itself.
    box.setMinimumWidth(80)
    box.setMaximumWidth(170)
    box.setStyleSheet("QComboBox { padding-right: 0 }")
    return box

"""The window's one copy of what the clients' files hold, kept fresh while it can be seen."""

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

from tray.control.calls import Event
from tray.control.clients import ClientsChanged, ListClients, Listing, Place, WatchClients
from tray.control.importing import Offer, PreviewImport
from tray.ui.engine import EngineLink

# Activation: the user is back from another program, which may have just been installed.
_WORTH_A_LOOK = (QEvent.Type.Show, QEvent.Type.WindowActivate)


class Directory(QObject):
    #: `listings` or `offers` has a new value.
    changed = Signal()
    #: A server has been removed, from every client too: its name, and what to tell the user.
    removed = Signal(str, str)
    #: The `Problem` of a file, where the view that asked for the change is no longer there to say.
    refused = Signal(object)

    def __init__(self, link: EngineLink, window: QWidget) -> None:
        super().__init__(link)
        self._link = link
        self._window = window
        self._is_linked = self._is_asking = self._is_stale = False
        self.listings: dict[Place, Listing] = {}
        self.offers: dict[Place, Offer] = {}
        window.installEventFilter(self)
        link.linked.connect(self._watch)
        link.heard.connect(self._hear)

    @staticmethod
    def of(link: EngineLink) -> "Directory":
        directory = link.findChild(Directory)
        assert directory, "the window makes it"
        return directory

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _WORTH_A_LOOK:
            self._refresh()
        return False

    def _watch(self) -> None:
        self._is_linked = True
        self._refresh()
        # Also with the window hidden: the engine notices a wiped file only while someone watches.
        self._link.ask(WatchClients())

    def _hear(self, event: Event) -> None:
        if isinstance(event, ClientsChanged):
            self._refresh()

    def _refresh(self) -> None:
        """One round at a time, since Claude Code rewrites its file all day."""
        self._is_stale = True
        if self._is_linked and not self._is_asking and self._window.isVisible():
            self._is_asking, self._is_stale = True, False
            self._link.ask(ListClients(), self._listed, self._unlisted)

    def _listed(self, listings: tuple[Listing, ...]) -> None:
        if listings != tuple(self.listings.values()):
            self.listings = {each.place: each for each in listings}
            self.changed.emit()
        # "Import…" asks again, and tells of a refusal.
        self._link.ask(PreviewImport(unbidden=True), self._offered, lambda _: self._offered(()))

    def _unlisted(self, why: str) -> None:
        self._link.refused.emit(why)
        self._end_round()

    def _offered(self, offers: tuple[Offer, ...]) -> None:
        if offers != tuple(self.offers.values()):
            self.offers = {each.place: each for each in offers}
            self.changed.emit()
        self._end_round()

    def _end_round(self) -> None:
        self._is_asking = False
        if self._is_stale:
            self._refresh()

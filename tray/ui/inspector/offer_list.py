"""The searchable list of a server's tools, resources or prompts."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidgetItem, QWidget

from tray.ui.inspector.inputs import Note, RowList, one_line
from tray.ui.inspector.offers import Kind, Offer
from tray.ui.layouts import column
from tray.ui.search_box import SearchBox
from tray.ui.widgets import plain_tooltip
from tray.ui.words import counted


class OfferList(QWidget):
    chosen = Signal()

    def __init__(self, kind: Kind) -> None:
        super().__init__()
        self._kind = kind
        self.offers: tuple[Offer, ...] = ()
        self._found: list[Offer] = []
        self.current: Offer | None = None
        self.search = SearchBox(f"Search {kind}s")
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._choose_first)
        self.list = RowList(f"{kind.title()}s")
        self.list.currentRowChanged.connect(self._row_changed)
        self.nothing = Note()
        self.setLayout(column(self.search, self.nothing, self.list))

    def show_offers(self, offers: tuple[Offer, ...]) -> None:
        """The chosen one stays chosen if it is still there, or was never listed.

        It outlasts an empty list too: that is what a server lists once it is switched off, and
        this can arrive before the news that it is off.
        """
        offers = tuple({offer.key: offer for offer in offers}.values())
        if offers == self.offers:
            return
        self.offers, current = offers, self.current
        self.search.setPlaceholderText(f"Search {counted(len(offers), self._kind)}")
        kept = current and (self._find(current) or (None if current.listed else current))
        self._choose(kept or next(iter(offers), current))
        self._filter()

    def forget(self) -> None:
        self.offers, self.current = (), None
        self.search.clear()
        self._filter()

    def open(self, wanted: Offer) -> None:
        """Choose it, whether or not the server lists it."""
        self._choose(self._find(wanted) or Offer.unlisted(*wanted.key))
        self.search.clear()
        self._filter()

    def _find(self, wanted: Offer) -> Offer | None:
        return next((offer for offer in self.offers if offer.key == wanted.key), None)

    def _filter(self) -> None:
        self._found = [offer for offer in self.offers if offer.matches(self.search.text())]
        nothing = f"No {self._kind} has those words."
        if self._kind is Kind.RESOURCE:
            nothing += " Press Enter to open this as an address."
        self.nothing.say(nothing if self.search.text() and not self._found else "")
        with QSignalBlocker(self.list):
            self.list.clear()
            for offer in self._found:
                item = QListWidgetItem(one_line(offer.label), self.list)
                item.setData(
                    Qt.ItemDataRole.ToolTipRole,
                    plain_tooltip(f"{offer.name[:200]}\n{offer.description[:300]}"),
                )
                if self.current and offer.key == self.current.key:
                    self.list.setCurrentItem(item)

    def _choose_first(self) -> None:
        if self._found:
            self.list.setCurrentRow(0)
        elif self._kind is Kind.RESOURCE and (address := self.search.text().strip()):
            self.open(Offer.unlisted(Kind.RESOURCE, address))

    def _row_changed(self, index: int) -> None:
        if index >= 0:
            self._choose(self._found[index])

    def _choose(self, offer: Offer | None) -> None:
        changed, self.current = offer != self.current, offer
        if changed:
            self.chosen.emit()

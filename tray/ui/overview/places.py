"""The clients and projects that a server can be added to, each with its one button."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from tray.control.clients import Listing, Place
from tray.control.importing import Offer
from tray.control.status import ServerStatus
from tray.ui.clients.directory import Directory
from tray.ui.clients.importing import Invitation
from tray.ui.clients.registrar import Registrar
from tray.ui.clients.standing import client_icon, is_usual, place_title, standing
from tray.ui.clients.troubles import TroubleBanner
from tray.ui.dialogs import pick_path
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, clear, column, row
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Button, Card, Glyph, Label, Rule, plain_tooltip, set_variant

PROJECT_FILES = {"claude-code": "Claude Code (.mcp.json)", "cursor": "Cursor (.cursor/mcp.json)"}


class PlaceRow(QWidget):
    """It outlives changes to its listing, so that its button keeps the keyboard's focus."""

    def __init__(self, link: EngineLink, listing: Listing) -> None:
        super().__init__()
        self._title = place_title(listing.title, listing.place)
        icon = "folder" if listing.place.project else client_icon(listing.place)
        self.state = Label(role="caption", wrap=True)
        self.button = Button()
        self._trouble = TroubleBanner(link)
        words = column(Label(self._title, "strong", wrap=True), self.state, gap=1)
        line = row(Glyph(icon, size=22), Grow(words), self.button, gap=12)
        layout = column(line, self._trouble)
        layout.setContentsMargins(SECTION_GAP, 10, SECTION_GAP, 10)
        self.setLayout(column(layout, Rule(), gap=0))

    def show_listing(self, listing: Listing, offer: Offer | None, status: ServerStatus) -> None:
        is_added = status.name in listing.servers
        words = standing(listing, offer, status)
        self.state.setText(words.text)
        set_variant(self.state, "tone", words.tone)
        self._trouble.show_listing(listing)
        add = "Add to project" if listing.place.project else f"Add to {listing.title}"
        name = f"{'Remove from' if is_added else 'Add to'} {self._title}"
        self.button.relabel("Remove" if is_added else add, name)
        self.button.setToolTip(plain_tooltip(listing.path))
        set_variant(self.button, "role", "normal" if is_added else "accent")


class Places(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._directory = Directory.of(link)
        self._status: ServerStatus | None = None
        self._show_all = False
        self.rows: dict[Place, PlaceRow] = {}
        self._rows = column(gap=0)
        self.registrar = Registrar(link)
        self.project = Button("Add to a project…", role="quiet", icon="plus")
        menu = QMenu(self.project)
        for client, text in PROJECT_FILES.items():
            menu.addAction(text, partial(self._pick_project, client))
        self.project.setMenu(menu)
        self.more = Button("Show other clients", self._reveal, "quiet")
        self.more.hide()
        invitation = Invitation(link, closable=True)
        card = Card(self._rows, row(self.project, None, self.more, margin=8), gap=0, margin=0)
        self.setLayout(column(Label("Clients", "section"), card, self.registrar, invitation))
        invitation.refresh()
        self._directory.changed.connect(self._refresh)

    def show_server(self, status: ServerStatus) -> None:
        if self._status and self._status.name != status.name:
            self.registrar.hide()
        self._status = status
        self._refresh()

    def _reveal(self) -> None:
        self._show_all = True
        self._refresh()

    def _is_shown(self, listing: Listing, status: ServerStatus) -> bool:
        if not listing.place.project:
            return self._show_all or is_usual(listing)
        offer = self._directory.offers.get(listing.place)
        return bool(listing.servers) or standing(listing, offer, status).is_news

    def _refresh(self) -> None:
        if not (status := self._status):
            return
        listings = self._directory.listings
        shown = [place for place, each in listings.items() if self._is_shown(each, status)]
        self.more.setVisible(any(not place.project and place not in shown for place in listings))
        if shown != list(self.rows):
            clear(self._rows)
            self.rows = {place: PlaceRow(self._link, listings[place]) for place in shown}
            for place, line in self.rows.items():
                line.button.clicked.connect(partial(self._flip, place))
                self._rows.addWidget(line)
        for place, line in self.rows.items():
            line.show_listing(listings[place], self._directory.offers.get(place), status)

    def _flip(self, place: Place, *_: object) -> None:
        if self._status:
            self.registrar.flip(self._status.name, self._directory.listings[place])

    def _pick_project(self, client: str) -> None:
        if status := self._status:
            pick_path(
                self,
                "Choose the project's folder",
                lambda folder: self.registrar.add(status.name, Place(client, folder)),
                folder=True,
            )

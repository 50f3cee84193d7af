"""The page of the first launch: what was found here, and the shortest ways to a working tool."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from tray.control.clients import Listing
from tray.control.servers import SwitchServer
from tray.control.status import spoken_list
from tray.ui.chores import Chores
from tray.ui.clients.directory import Directory
from tray.ui.clients.importing import start_import
from tray.ui.clients.registrar import Registrar
from tray.ui.clients.standing import client_icon, importable, is_present, place_title
from tray.ui.clients.troubles import named
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, Part, clear, column, row, scrolling
from tray.ui.preferences import LoginTick
from tray.ui.theme import GAP, MARGIN, SECTION_GAP
from tray.ui.widgets import Button, Card, Glyph, Label, Rule

#: The bundled server that is offered to clients, and the one that is tried here.
STARTER = "notes"
SAMPLE = "add-server"
SAMPLE_CALL = {"name": "add_numbers", "arguments": {"a": 2, "b": 3}}
BUTTONS_IN_A_ROW = 2

LEAD = (
    "Servers give your AI its tools. Here you switch them on and off, add them to your AI apps, "
    "and see why one fails. No app's settings change until you ask."
)
NOTES = "Notes comes with MCP Tray. It lets your AI save notes and find them again."
NO_CLIENT = (
    "No AI app, such as Claude Desktop or Cursor, was found on this computer. "
    "Install one, and it appears here and under Clients."
)


def _card(icon: str, title: str, *parts: Part, button: Button | None = None) -> Card:
    line = row(gap=14)
    line.addLayout(column(Glyph(icon, "accent_text", 22), None))
    line.addLayout(column(Label(title, "strong", wrap=True), *parts), 1)
    if button:
        line.addLayout(column(None, button, None))
    return Card(line)


class FirstRun(QWidget):
    #: The user has finished with the page, or skipped it.
    left = Signal()
    #: Open a request in the inspector: the server, the method and its parameters.
    inspection_wanted = Signal(str, str, object)

    def __init__(self, link: EngineLink, chores: Chores) -> None:
        super().__init__()
        self._link = link
        self._directory = Directory.of(link)
        self._found = column(gap=6)
        self._clients = QGridLayout()
        self._clients.setSpacing(GAP)
        self._adders: dict[str, Button] = {}
        self._about_notes = Label("Looking for your AI apps…", "muted", wrap=True)
        self._registrar = Registrar(link)
        self._hint = Label(wrap=True)
        self._own = _card(
            "server",
            "Bring in the servers that you have",
            self._found,
            button=Button("Import…", lambda: start_import(self, link), "primary"),
        )
        notes = _card(
            "chat",
            "Give your AI a first tool",
            self._about_notes,
            row(self._clients, None),
            self._registrar,
            self._hint,
        )
        sample = _card(
            "tool",
            "Try a tool here",
            Label("Run one by hand, as an AI would. It needs no AI app.", "muted", wrap=True),
            button=Button("Try it", self._try, icon="play"),
        )
        self._leave = Button("Skip", self.left.emit)
        heading = column(Label("Welcome to MCP Tray", "title"), Label(LEAD, "muted", wrap=True))
        cards = column(heading, self._own, notes, sample, None, gap=SECTION_GAP)
        cards.setContentsMargins(MARGIN, SECTION_GAP + 4, MARGIN, GAP)
        footer = row(Grow(LoginTick(link.home, chores)), self._leave, gap=SECTION_GAP)
        footer.setContentsMargins(MARGIN, 12, MARGIN, SECTION_GAP)
        self.setLayout(column(scrolling(cards), Rule(), footer, gap=0))
        self._directory.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        listings = [it for it in self._directory.listings.values() if not it.place.project]
        present = [each for each in listings if is_present(each)]
        if listings:
            self._about_notes.setText(NOTES if present else NO_CLIENT)
        self._show_own()
        for listing in present:
            self._show_client(listing)
        served = [each.title for each in present if STARTER in each.servers]
        self._hint.setText(f"Then tell {spoken_list(served)}: “Save a note that I like herons.”")
        self._hint.setVisible(bool(served))
        if any(each.servers for each in listings):
            self._leave.relabel("Done")

    def _show_own(self) -> None:
        lines = [
            (client_icon(offer.place), f"{place_title(offer.title, offer.place)}: {named(names)}")
            for offer in self._directory.offers.values()
            if not offer.team and (names := [each.entry for each in importable(offer)])
        ]
        clear(self._found)
        for icon, text in lines:
            self._found.addLayout(row(Glyph(icon), Grow(Label(text, "muted", wrap=True))))
        self._own.setVisible(bool(lines))

    def _show_client(self, listing: Listing) -> None:
        """Its button is kept, since it may have the keyboard."""
        place = listing.place
        if not (button := self._adders.get(place.client)):
            add = partial(self._switch_on, STARTER, lambda: self._registrar.add(STARTER, place))
            button = Button("", add, "accent")
            self._clients.addWidget(button, *divmod(len(self._adders), BUTTONS_IN_A_ROW))
            self._adders[place.client] = button
        is_added = STARTER in listing.servers
        button.relabel(f"{'Notes is in' if is_added else 'Add Notes to'} {listing.title}")
        button.setDisabled(is_added)

    def _try(self) -> None:
        self._switch_on(
            SAMPLE, lambda: self.inspection_wanted.emit(SAMPLE, "tools/call", SAMPLE_CALL)
        )

    def _switch_on(self, name: str, then: Callable[[], None]) -> None:
        self._link.ask(SwitchServer(name, True), lambda _: then())

"""The clients and projects that a server can be added to, each with its one button."""

import os
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from tray.control.calls import Event
from tray.control.clients import (
    ClientsChanged,
    ListClients,
    Listing,
    Outcome,
    Place,
    Problem,
    Register,
    Unregister,
)
from tray.control.status import ServerStatus
from tray.ui.dialogs import pick_path
from tray.ui.engine import EngineLink
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import (
    Banner,
    Button,
    Card,
    Glyph,
    Label,
    Rule,
    clear,
    column,
    plain_tooltip,
    row,
    set_variant,
)

PROJECT_FILES = {"claude-code": "Claude Code (.mcp.json)", "cursor": "Cursor (.cursor/mcp.json)"}
#: The best-known clients come first, and are listed even where they were not found.
ALWAYS_OFFERED = 3
_ICONS = {"claude-desktop": "chat", "claude-code": "terminal", "cursor": "code"}


def place_title(listing: Listing) -> str:
    project = listing.place.project
    return (
        f"{listing.title} in {os.path.basename(project) or project}" if project else listing.title
    )


class PlaceRow(QWidget):
    """It outlives changes to its listing, so that its button keeps the keyboard's focus."""

    def __init__(self, listing: Listing) -> None:
        super().__init__()
        title = place_title(listing)
        icon = "folder" if listing.place.project else _ICONS.get(listing.place.client, "window")
        self.state = Label(role="caption", wrap=True)
        self.button = Button()
        layout = row(Glyph(icon, size=22), self.button, gap=12)
        layout.insertLayout(1, column(Label(title, "strong", wrap=True), self.state, gap=1), 1)
        layout.setContentsMargins(SECTION_GAP, 10, SECTION_GAP, 10)
        self.setLayout(column(layout, Rule(), gap=0))

    def show_listing(self, listing: Listing, server: str) -> None:
        entry = listing.servers.get(server)
        tone = "warning" if listing.problem else "good" if entry else ""
        if listing.problem:
            state = listing.problem.sentence
        elif entry:
            state = "Added" if entry == server else f"Added as “{entry}”"
        else:
            state = "Not added" if listing.installed else "Not found on this computer"
        self.state.setText(state)
        set_variant(self.state, "tone", tone)
        add = "Add to project" if listing.place.project else f"Add to {listing.title}"
        self.button.setText("Remove" if entry else add)
        verb = "Remove from" if entry else "Add to"
        self.button.setAccessibleName(f"{verb} {place_title(listing)}")
        self.button.setToolTip(plain_tooltip(listing.path))
        set_variant(self.button, "role", "normal" if entry else "accent")


class Places(QWidget):
    #: `outcome` has something new to say.
    answered = Signal()

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._name = ""
        self._listings: dict[Place, Listing] = {}
        self._show_all = False
        self.rows: dict[Place, PlaceRow] = {}
        self._rows = column(gap=0)
        #: What came of the last click.
        self.outcome = Banner(closable=True)
        self._offers = row()
        self.outcome.body.addLayout(self._offers)
        self.project = Button("Add to a project…", role="quiet", icon="plus")
        menu = QMenu(self.project)
        for client, text in PROJECT_FILES.items():
            menu.addAction(text, partial(self._pick_project, client))
        self.project.setMenu(menu)
        self.more = Button("Show other clients", self._reveal, "quiet")
        self.more.hide()
        card = Card(self._rows, row(self.project, None, self.more, margin=8), gap=0, margin=0)
        self.setLayout(column(Label("Clients", "section"), card, self.outcome))
        link.heard.connect(self._hear)
        link.linked.connect(self._list)

    def show_server(self, status: ServerStatus) -> None:
        if status.name != self._name:
            self._name = status.name
            self.outcome.hide()
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._list()

    def event(self, event: QEvent) -> bool:
        # Back from another program, which may have been installed or have changed its file.
        if event.type() == QEvent.Type.WindowActivate:
            self._list()
        return super().event(event)

    def _hear(self, event: Event) -> None:
        if isinstance(event, ClientsChanged):
            self._list()

    def _list(self) -> None:
        if self.isVisible():
            self._link.ask(ListClients(), self._listed)

    def _listed(self, listings: tuple[Listing, ...]) -> None:
        self._listings = {listing.place: listing for listing in listings}
        self._refresh()

    def _reveal(self) -> None:
        self._show_all = True
        self._refresh()

    def _refresh(self) -> None:
        clients = [each for each in self._listings.values() if not each.place.project]
        usual = clients[:ALWAYS_OFFERED] + [each for each in clients if each.installed]
        shown = {
            place: each
            for place, each in self._listings.items()
            if each.servers or each in (clients if self._show_all else usual)
        }
        self.more.setVisible(any(each.place not in shown for each in clients))
        if list(shown) != list(self.rows):
            clear(self._rows)
            self.rows = {place: PlaceRow(listing) for place, listing in shown.items()}
            for place, line in self.rows.items():
                line.button.clicked.connect(partial(self._flip, place))
                self._rows.addWidget(line)
        for place, line in self.rows.items():
            line.show_listing(shown[place], self._name)

    def _flip(self, place: Place, *_: object) -> None:
        added = self._name in self._listings[place].servers
        self._send(Unregister(self._name, place) if added else Register(self._name, place))

    def _pick_project(self, client: str) -> None:
        name = self._name
        pick_path(
            self,
            "Choose the project's folder",
            lambda folder: self._send(Register(name, Place(client, folder))),
            folder=True,
        )

    def _send(self, request: Register | Unregister) -> None:
        self.outcome.hide()
        self._link.ask(request, partial(self._answered, request))

    def _answered(self, request: Register | Unregister, outcome: Outcome) -> None:
        if request.name != self._name:  # The user has moved on, but must still hear of a failure.
            if outcome.refused:
                self._link.refused.emit(outcome.refused.sentence)
            return
        clear(self._offers)
        if outcome.refused:
            self._offer(request, outcome.refused)
            self.outcome.say(outcome.refused.sentence)
        else:
            done = "Added." if isinstance(request, Register) else "Removed."
            self.outcome.say(" ".join([done, *outcome.mended, outcome.next_step]).strip(), "good")
        self.answered.emit()

    def _offer(self, request: Register | Unregister, problem: Problem) -> None:
        if isinstance(request, Register) and problem.other_name:
            again = partial(self._send, replace(request, entry=problem.other_name))
            self._offers.addWidget(Button(f"Add as “{problem.other_name}”", again, "primary"))
        if isinstance(request, Register) and problem.repairable:
            again = partial(self._send, replace(request, repair=True))
            self._offers.addWidget(Button("Repair and add", again, "primary"))
        folder = QUrl.fromLocalFile(os.path.dirname(problem.path))
        self._offers.addWidget(Button("Show its folder", lambda: QDesktopServices.openUrl(folder)))
        self._offers.addStretch(1)

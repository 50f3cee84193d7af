"""Bringing clients' own servers under management: the invitation, the preview and the result."""

from PySide6.QtWidgets import QCheckBox, QWidget
from shiboken6 import isValid

from tray.control.clients import Place
from tray.control.importing import Candidate, Import, Offer, Pick, PreviewImport, Transfer
from tray.control.status import spoken_list
from tray.ui.clients.directory import Directory
from tray.ui.clients.standing import importable, place_title
from tray.ui.clients.transfers import moved, place_card, report
from tray.ui.dialogs import Dialog, tell
from tray.ui.engine import EngineLink
from tray.ui.layouts import FittedArea, Part, column
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Banner, Button, Label, explained, plain_caption
from tray.ui.words import clipped, counted

LEAD = (
    "Each keeps its name in the client, and gets a switch and a log here. Secrets move to the "
    "keychain, or to a private file if there is none. You can restore the entries at any time."
)
TEAM = (
    "This file is in a git repository. An imported entry works on this computer alone, so it "
    "would stop working for your teammates."
)
REMOTE = "A remote server, which stays as it is unless you tick it. You may have to sign in again."
#: Of a command in the preview. The rest of it tells nobody which server it is.
COMMAND_CHARACTERS = 200
#: A tick's words cannot wrap.
NAME_CHARACTERS = 56


def start_import(parent: QWidget, link: EngineLink, client: str = "", project: str = "") -> None:
    window = parent.window()

    def previewed(offers: tuple[Offer, ...]) -> None:
        if offers:
            ImportDialog(window, link, offers).open()
        else:
            text = "No server was found there that MCP Tray does not manage already."
            tell(window, "Nothing to import", Label(text, wrap=True))

    link.ask(PreviewImport(client, project), previewed)


def _fate(candidate: Candidate) -> str:
    joins = "The same as the server “{}”, which it joins."
    text = (joins if candidate.merged else "Becomes the server “{}”.").format(candidate.server)
    if not candidate.enabled:
        text += " It stays switched off."
    if candidate.secrets:
        text += f" To the keychain: {spoken_list(list(candidate.secrets))}."
    command = clipped(candidate.command, COMMAND_CHARACTERS)
    return "\n".join([command, *[REMOTE] * candidate.is_remote, text])


class ImportDialog(Dialog):
    def __init__(self, window: QWidget, link: EngineLink, offers: tuple[Offer, ...]) -> None:
        self._link = link
        self._ticks: dict[Place, dict[str, QCheckBox]] = {}
        cards = FittedArea(column(*map(self._card, offers), None, gap=SECTION_GAP))
        super().__init__(window, "Import servers", "Import", Label(LEAD, "muted", wrap=True), cards)
        self.fit(640)
        self._count()

    def _card(self, offer: Offer) -> QWidget:
        parts: list[Part] = [Label(TEAM, "caption", tone="warning", wrap=True)] * offer.team
        ticks = self._ticks[offer.place] = {}
        for each in (it for it in offer.candidates if it.server):
            ticks[each.entry] = tick = QCheckBox(
                plain_caption(clipped(each.entry, NAME_CHARACTERS))
            )
            tick.setAccessibleName(f"{each.entry} from {place_title(offer.title, offer.place)}")
            tick.setChecked(not (offer.team or each.is_remote))
            tick.toggled.connect(self._count)
            parts.append(explained(tick, _fate(each)))
        parts += [
            Label(f"{each.entry} is left alone. {each.reason}", "caption", wrap=True)
            for each in offer.candidates
            if not each.server
        ]
        return place_card(self._link, offer.title, offer.place, offer.problem, *parts)

    def _picks(self) -> tuple[Pick, ...]:
        picks = (
            Pick(place, tuple(entry for entry, tick in ticks.items() if tick.isChecked()))
            for place, ticks in self._ticks.items()
        )
        return tuple(pick for pick in picks if pick.entries)

    def _count(self) -> None:
        self.action.setEnabled(bool(self._picks()))

    def submit(self) -> None:
        self.action.setEnabled(False)
        self._link.ask(Import(self._picks()), self._done, self.fail)

    def _done(self, transfers: tuple[Transfer, ...]) -> None:
        if isValid(self):
            self.accept()
        title = "Imported" if any(map(moved, transfers)) else "Nothing was imported"
        tell(self._window, title, report(self._link, transfers, "Imported"))


class Invitation(Banner):
    """Shown while a client has servers of its own. A team's entries are not the user's own."""

    def __init__(self, link: EngineLink, *, closable: bool = False) -> None:
        super().__init__(closable=closable)
        self._directory = Directory.of(link)
        self.beside(Button("Import…", lambda: start_import(self, link)))
        self._directory.changed.connect(self.refresh)

    def refresh(self) -> None:
        offers = [it for it in self._directory.offers.values() if importable(it) and not it.team]
        titles = list(dict.fromkeys(offer.title for offer in offers))
        servers = {each.server for offer in offers for each in importable(offer)}
        has, own = ("has", "its") if len(titles) == 1 else ("have", "their")
        text = f"{spoken_list(titles)} {has} {counted(len(servers))} of {own} own."
        text = text if offers else ""
        if text != self.label.text():  # Once dismissed, it stays away until there is news.
            self.say(text, "accent")

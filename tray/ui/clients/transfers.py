"""What an import or a restore did in each place, and what it left alone."""

from PySide6.QtWidgets import QWidget

from tray.control.clients import Place, Problem
from tray.control.importing import Transfer
from tray.ui.clients.standing import place_title
from tray.ui.clients.troubles import done_text, named, ways_on
from tray.ui.engine import EngineLink
from tray.ui.layouts import FittedArea, Part, column
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Banner, Card, Label


def place_card(
    link: EngineLink, title: str, place: Place, problem: Problem | None, *parts: Part
) -> Card:
    card = Card(Label(place_title(title, place), "strong", wrap=True), *parts, gap=10)
    if problem:
        card.body.addWidget(banner := Banner())
        banner.say(problem.sentence, "warning", *ways_on(link, problem))
    return card


def moved(transfer: Transfer) -> list[str]:
    if transfer.outcome.refused:
        return []
    return [each.entry for each in transfer.entries if not each.reason]


def report(link: EngineLink, transfers: tuple[Transfer, ...], verb: str) -> QWidget:
    cards = []
    for each in transfers:
        lines = [
            Label(f"{it.entry} was left as it is. {it.reason}", tone="warning", wrap=True)
            for it in each.entries
            if it.reason
        ]
        if names := moved(each):
            lines.insert(0, Label(done_text(f"{verb} {named(names)}.", each.outcome), wrap=True))
        cards.append(place_card(link, each.title, each.place, each.outcome.refused, *lines))
    return FittedArea(column(*cards, None, gap=SECTION_GAP))

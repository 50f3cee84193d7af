"""The dialog's last page: a tick for each installed client."""

from collections.abc import Iterable

from PySide6.QtWidgets import QCheckBox, QWidget

from tray.control.clients import Listing
from tray.sources.answers import shown_command
from tray.sources.drafts import Answers, Draft
from tray.ui.clients.standing import client_icon, is_present
from tray.ui.layouts import column, row, scrolling
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Card, CodeBlock, Glyph, Label, plain_caption

LEAD = "You can change this at any time on the Clients page, and add projects there."
NONE_FOUND = "No client was found on this computer. You can add one later on the Clients page."


class Destinations(QWidget):
    def __init__(self, listings: Iterable[Listing], chosen: list[tuple[Draft, Answers]]) -> None:
        super().__init__()
        self._ticks: list[tuple[QCheckBox, Listing]] = []
        names = [draft.definition.name for draft, _ in chosen]
        card = Card(gap=14)
        for listing in listings:
            if is_present(listing) and not listing.place.project:
                card.body.addWidget(self._line(listing, names))
        layout = column(
            Label(LEAD if self._ticks else NONE_FOUND, "muted", wrap=True), gap=SECTION_GAP
        )
        if self._ticks:
            layout.addWidget(card)
            self.setFocusProxy(self._ticks[0][0])
        # Saving starts each once, and of several the user may have looked at only the first.
        if len(chosen) > 1:
            commands = CodeBlock("Commands")
            commands.show_text(
                "\n".join(
                    f"{name}: {shown_command(*it)}" for name, it in zip(names, chosen, strict=True)
                )
            )
            layout.addLayout(column(Label("What will run", "strong"), commands))
        layout.addStretch(1)
        self.setLayout(column(scrolling(layout)))

    def ticked(self) -> list[Listing]:
        return [listing for tick, listing in self._ticks if tick.isChecked()]

    def _line(self, listing: Listing, names: list[str]) -> QWidget:
        tick = QCheckBox(plain_caption(listing.title))
        tick.setAccessibleName(listing.title)
        self._ticks.append((tick, listing))
        state = Label(role="caption")
        if listing.problem:
            state = Label("Its file has a problem", "caption", tone="warning")
        elif all(name in listing.servers for name in names):  # A bundle's new version.
            state.setText("Already added")
            tick.setChecked(True)
            tick.setDisabled(True)
        line = QWidget()
        line.setLayout(row(Glyph(client_icon(listing.place), size=20), tick, None, state, gap=12))
        return line

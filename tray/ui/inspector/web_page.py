"""A page that a server wants the user to visit. Nothing opens until the button is pressed."""

from typing import Any

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices

from tray.ui.inspector.inputs import GrowingText, Note
from tray.ui.inspector.values import list_of, object_of, text_at
from tray.ui.layouts import row
from tray.ui.widgets import Button, Card
from tray.ui.words import clipped

MAX_ADDRESS = 20_000
ADDRESS_LINES = 5
MAX_WORDS = 1000
#: Of one error.
MAX_PAGES = 10

#: The error of the 2025-11-25 revision for a call that must wait for such a visit.
_VISIT_REQUIRED = -32042


def required_pages(error: dict[str, Any]) -> list[Any]:
    pages = list_of(object_of(error.get("data")).get("elicitations"))
    return pages[:MAX_PAGES] if error.get("code") == _VISIT_REQUIRED else []


class WebPage(Card):
    opened = Signal()

    def __init__(self, request: Any, *more_buttons: Button) -> None:
        super().__init__(margin=12)
        text = text_at(request, "url")
        self._url = url = QUrl(text)
        # The encoded form, in which one alphabet cannot pass for another.
        host = url.host(QUrl.ComponentFormattingOption.FullyEncoded)
        web = url.isValid() and url.scheme() in ("http", "https") and bool(host)
        address = GrowingText("Address", clipped(text, MAX_ADDRESS), ADDRESS_LINES, mono=True)
        address.setReadOnly(True)
        self._site = Note(
            f"The site is {host}." if web else "Only web addresses can be opened.", "strong"
        )
        visit = Button("Open in browser", self._visit, "primary")
        visit.setEnabled(web)
        for part in Note(clipped(text_at(request, "message"), MAX_WORDS), "body"), address:
            self.body.addWidget(part)
        self.body.addWidget(self._site)
        self.body.addLayout(row(visit, *more_buttons, None))

    def _visit(self) -> None:
        if QDesktopServices.openUrl(self._url):
            self.opened.emit()
        else:
            self._site.say("No browser was found. Copy the address instead.")

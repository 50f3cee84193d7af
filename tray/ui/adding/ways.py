"""The dialog's first page: paste, a file or folder, a web address, or browse."""

import json
from collections.abc import Callable

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtWidgets import QPlainTextEdit, QTabWidget, QWidget

from tray.catalog.definition import Definition
from tray.control.adding import ReadPath, ReadSnippet
from tray.control.calls import Request
from tray.sources.drafts import Draft
from tray.system.errors import Refusal
from tray.ui import theme
from tray.ui.adding.browse import Browser
from tray.ui.adding.ticket import Ticket
from tray.ui.address_form import AddressForm
from tray.ui.dialogs import pick_path
from tray.ui.layouts import column, scrolling_form
from tray.ui.widgets import Button, Card, EmptyView, Label

#: A longer text is read without being shown: laying it out would freeze the window.
SHOWN_CHARACTERS = 50_000
PASTE = (
    "Paste what its instructions give you: JSON or TOML for any client, a command or an address."
)
EXAMPLE = "npx -y @modelcontextprotocol/server-memory"
FILES = (
    "A .mcpb bundle, a Python, JavaScript or TypeScript script, a program, "
    "or the folder of a Python, Node or Cargo project."
)


class PasteBox(QPlainTextEdit):
    def __init__(self, read: Callable[[str], None]) -> None:
        super().__init__(placeholderText=EXAMPLE, tabChangesFocus=True)
        self._read = read
        self.setAccessibleName("Text to read")
        self.setFont(theme.mono_font())
        self.setAcceptDrops(False)  # The dialog takes them, files included.

    def insertFromMimeData(self, source: QMimeData) -> None:
        if len(text := source.text()) > SHOWN_CHARACTERS:
            self._read(text)
        else:
            self.insertPlainText(text)


class Ways(QTabWidget):
    #: Drafts, and whether they are forms of one server.
    found = Signal(object, bool)
    #: `can_continue` may have another value.
    changed = Signal()

    def __init__(self, ticket: Ticket) -> None:
        super().__init__()
        self._ticket = ticket
        self.box = PasteBox(self._read_snippet)
        self.browser = Browser(ticket)
        self._web = AddressForm(Definition(name=""))
        self._files = Card(
            EmptyView(
                "folder",
                "Drop a file or a folder here",
                FILES,
                Button("Choose a file…", lambda: self._pick(folder=False), "accent"),
                Button("Choose a folder…", lambda: self._pick(folder=True), "accent"),
            )
        )
        tabs = {
            "Paste": (Label(PASTE, "muted", wrap=True), self.box),
            "A file or folder": (self._files,),
            "A web address": (scrolling_form(self._web),),
            "Browse": (self.browser,),
        }
        for title, parts in tabs.items():
            layout = column(*parts, gap=12)
            layout.setContentsMargins(0, theme.SECTION_GAP, 0, 0)
            page = QWidget()
            page.setLayout(layout)
            self.addTab(page, title)
        self.tabBar().setAccessibleName("Ways to add a server")
        self.currentChanged.connect(ticket.stop)
        self.currentChanged.connect(self.changed)
        self.box.textChanged.connect(self.changed)
        self._web.address.textChanged.connect(self.changed)
        self.browser.list.currentRowChanged.connect(self.changed)
        self.browser.opened.connect(lambda drafts: self.found.emit(drafts, True))

    @property
    def can_continue(self) -> bool:
        if self._is_on(self.browser):
            return self.browser.chosen is not None
        if self._is_on(self._web):
            return bool(self._web.address.text().strip())
        return self._is_on(self.box) and bool(self.box.toPlainText().strip())

    def go_on(self) -> None:
        if self._is_on(self.browser):
            self.browser.open_chosen()
        elif self._is_on(self._web):
            self._read_address()
        else:
            self._read_snippet(self.box.toPlainText())

    def take_text(self, text: str) -> None:
        self._turn_to(self.box)
        self.box.setPlainText(text if len(text) <= SHOWN_CHARACTERS else "")
        self._read_snippet(text)

    def take_path(self, path: str) -> None:
        self._turn_to(self._files)
        self._read(ReadPath(path))

    def _is_on(self, part: QWidget) -> bool:
        return self.currentWidget().isAncestorOf(part)

    def _turn_to(self, part: QWidget) -> None:
        if page := part.parentWidget():
            self.setCurrentWidget(page)

    def _pick(self, *, folder: bool) -> None:
        title = f"Choose the server's {'folder' if folder else 'file'}"
        pick_path(self, title, self.take_path, folder=folder)

    def _read_address(self) -> None:
        try:
            url, headers = self._web.typed()
        except Refusal as refusal:
            self._ticket.refused.emit(str(refusal))
        else:
            self._read_snippet(json.dumps({"url": url, "headers": headers}))

    def _read_snippet(self, text: str) -> None:
        self._read(ReadSnippet(text))

    def _read(self, request: Request[list[Draft]]) -> None:
        self._ticket.run("Reading…", request, lambda drafts: self.found.emit(drafts, False))

"""The built-in list of servers, and the registry's, which is asked only when the user searches."""

import os
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget
from shiboken6 import isValid

from tray.control.adding import ListReferenceServers, OpenListing, SearchRegistry
from tray.sources.drafts import Listing, Page
from tray.ui.adding.ticket import Ticket
from tray.ui.dialogs import is_web_page, open_page
from tray.ui.entry_list import EntryList
from tray.ui.layouts import Grow, column, row
from tray.ui.search_box import SearchBox
from tray.ui.widgets import Banner, Button, EmptyView, Label

#: Names another registry with the same interface, such as a company's own.
REGISTRY_VARIABLE = "MCP_TRAY_REGISTRY"
MOST_LISTINGS = 2000
BUILT_IN = "The official reference servers. The registry is contacted only when you search."
STRANGERS = "Anyone can publish in the registry. Add only what you trust."


def _aside(listing: Listing) -> str:
    # A name in the registry says who published it.
    name = listing.name if listing.title and "/" in listing.name else ""
    facts = ("Deprecated" * listing.is_deprecated, name, listing.version, ", ".join(listing.forms))
    return " · ".join(filter(None, facts))


class Browser(QWidget):
    #: The drafts of the chosen listing.
    opened = Signal(object)

    def __init__(self, ticket: Ticket) -> None:
        super().__init__()
        self._ticket = ticket
        self._built_in: list[Listing] | None = None
        self._listings: list[Listing] = []
        #: The search whose results are shown. Empty: the built-in list is.
        self._query = ""
        self._cursor = ""
        self._box = SearchBox("Search the registry by name")
        self._box.textChanged.connect(self._typed)
        self._trouble = Banner()
        self._caption = Label(BUILT_IN, "caption", wrap=True)
        self.list = EntryList("Servers to add")
        self.list.itemDoubleClicked.connect(self.open_chosen)
        self.list.currentRowChanged.connect(self._offer_website)
        self._nothing = EmptyView("search")
        self._results = QStackedWidget()
        self._results.addWidget(self.list)
        self._results.addWidget(self._nothing)
        self._more = Button("Show more", lambda: self._ask(self._query, self._cursor))
        self._website = Button("Open its website", self._visit, "quiet", icon="window")
        footer = row(Grow(self._caption), self._website, self._more)
        footer.addStrut(self._more.sizeHint().height())
        search = row(self._box, Button("Search", self._search))
        layout = column(search, self._trouble, Grow(self._results), footer)
        self.setLayout(layout)
        self._show("", Page())

    @property
    def chosen(self) -> Listing | None:
        number = self.list.currentRow()
        return self._listings[number] if 0 <= number < len(self._listings) else None

    def open_chosen(self) -> None:
        if listing := self.chosen:
            self._ticket.run("Opening…", OpenListing(self._ticket.id, listing), self.opened.emit)

    def showEvent(self, event: QShowEvent) -> None:
        if self._built_in is None:
            self._built_in = []
            self._ticket.link.ask(ListReferenceServers(), self._listed)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """In the search box, Enter must not also press the dialog's button."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and self.focusWidget() is self._box:
            self._search()
        else:
            super().keyPressEvent(event)

    def _listed(self, listings: list[Listing]) -> None:
        self._built_in = listings
        if isValid(self) and not self._query:
            self._show_built_in()

    def _show_built_in(self) -> None:
        self._show("", Page(tuple(self._built_in or ())))

    def _typed(self, text: str) -> None:
        if not text:
            self._ticket.stop()
            self._show_built_in()

    def _search(self) -> None:
        if query := self._box.text().strip():
            self._ask(query, "")

    def _ask(self, query: str, cursor: str) -> None:
        self._trouble.hide()
        address = os.environ.get(REGISTRY_VARIABLE, "")
        request = SearchRegistry(self._ticket.id, query, cursor, address)
        self._ticket.run("Searching…", request, partial(self._answered, request))

    def _answered(self, request: SearchRegistry, page: Page) -> None:
        if page.trouble:  # What was listed stays, and can still be added.
            again = Button("Try again", lambda: self._ask(request.query, request.cursor))
            self._trouble.say(page.trouble, "warning", again)
        elif request.cursor:
            self._extend(page)
        else:
            self._show(request.query, page)

    def _show(self, query: str, page: Page) -> None:
        self._query, self._listings = query, []
        self._trouble.hide()
        self.list.clear()
        self._caption.setText(STRANGERS if query else BUILT_IN)
        self._nothing.say("Nothing found", f"No server has “{query}” in its name. Try one word.")
        self._extend(page)
        self._offer_website()

    def _extend(self, page: Page) -> None:
        first = len(self._listings)
        self._listings += page.listings
        for each in page.listings:
            self.list.append(each.title or each.name, each.description, _aside(each))
        if first and (item := self.list.item(first)):
            self.list.scrollToItem(item, self.list.ScrollHint.PositionAtCenter)
        self._cursor = page.cursor
        self._more.setVisible(bool(page.cursor) and len(self._listings) < MOST_LISTINGS)
        is_fruitless = self._query and not (self._listings or page.cursor)
        self._results.setCurrentWidget(self._nothing if is_fruitless else self.list)

    def _offer_website(self) -> None:
        self._website.setVisible(bool(self.chosen and is_web_page(self.chosen.website)))

    def _visit(self) -> None:
        if self.chosen:
            open_page(self, self.chosen.website)

"""A server's own address, for clients that connect over HTTP. The token is copied, never shown."""

import json
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication, QWidget

from tray.control.address import Access, CloseAddress, MoveAddresses, OpenAddress
from tray.control.status import ServerStatus
from tray.ui.dialogs import confirm
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, column, row
from tray.ui.widgets import Banner, Button, Card, Label, Tone, set_variant

OFFER = "For a client on this computer that asks for a URL in place of a command."
RULE = "Only programs on this computer can reach it, and only with its token."
TAKEN = "Nothing answers here while MCP Tray cannot have the port."


def snippet(name: str, access: Access) -> str:
    return json.dumps({"mcpServers": {name: {"type": "http", **access.entry()}}}, indent=2)


class AddressCard(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._name = self._url = ""
        self.url = Label(role="mono", wrap=True, selectable=True)
        self._offer = Label(OFFER, "muted", wrap=True)
        self._note = Label(RULE, "caption", wrap=True)
        self._switch = Button("", self._flip)
        self._trouble = Banner()
        self._trouble.body.addLayout(row(Button("Use another port…", self._move), None))
        self._actions = QWidget()
        copies = row(
            Button("Copy address", self._copy_address, icon="copy"),
            Button("Copy token", self._copy_token),
            Button("Copy as JSON", self._copy_snippet),
            None,
        )
        last = row(Grow(self._note), Button("Renew token…", self._renew, "quiet"), gap=12)
        self._actions.setLayout(column(copies, last, gap=12))
        top = row(Grow(column(self.url, self._offer)), self._switch, gap=12)
        card = Card(top, self._trouble, self._actions, gap=12)
        self.setLayout(column(Label("Its own address", "section"), card))
        link.changed.connect(self._refresh)

    def show_server(self, status: ServerStatus) -> None:
        self._name = status.name
        self._refresh()

    def _refresh(self) -> None:
        snapshot = self._link.snapshot
        url = snapshot.addresses.get(self._name, "")
        if url != self._url:
            self._say(self._url, RULE, "")
        self._url = url
        self.url.setText(url)
        self.url.setVisible(bool(url))
        self._actions.setVisible(bool(url))
        self._offer.setVisible(not url)
        name = f"Turn its address {'off' if url else 'on'}"
        self._switch.relabel("Turn off…" if url else "Turn on", name)
        self._trouble.say(TAKEN if url and snapshot.is_port_taken else "")

    def _flip(self) -> None:
        if not self._url:
            self._link.ask(OpenAddress(self._name))
            return
        text = "Clients that use it are disconnected, and its token stops working for good."
        close = partial(self._link.ask, CloseAddress(self._name))
        confirm(self.window(), "Turn this address off?", text, "Turn off", close)

    def _renew(self) -> None:
        text = "Clients that use the address are disconnected until you give them the new token."
        done = partial(self._say, self._url, "The token is new. Copy it into your clients.")
        renew = partial(self._link.ask, OpenAddress(self._name, renew=True), lambda _: done())
        confirm(self.window(), "Renew the token?", text, "Renew", renew)

    def _move(self) -> None:
        text = "Every server's address and token change, so each client needs them again."
        move = partial(self._link.ask, MoveAddresses())
        confirm(self.window(), "Use another port?", text, "Change port", move)

    def _copy_address(self) -> None:
        QApplication.clipboard().setText(self._url)
        self._say(self._url, "Copied the address. The client needs the token too.")

    def _copy_token(self) -> None:
        sentence = "Copied the token. Give it to the client as a bearer token."
        self._copy(lambda access: access.token, sentence)

    def _copy_snippet(self) -> None:
        sentence = "Copied the address with its token. Keep it out of files that you share."
        self._copy(partial(snippet, self._name), sentence)

    def _copy(self, text_of: Callable[[Access], str], sentence: str) -> None:
        def copy(access: Access) -> None:
            QApplication.clipboard().setText(text_of(access))
            self._say(access.url, sentence)

        self._link.ask(OpenAddress(self._name), copy)

    def _say(self, url: str, sentence: str, tone: Tone = "good") -> None:
        if url == self._url:  # The user may have gone on to another server.
            self._note.setText(sentence)
            set_variant(self._note, "tone", tone)

"""One process for all of a server's clients: `protocol.sharing`, wired to real connections."""

import asyncio
import time
from typing import TYPE_CHECKING

import tray
from tray.control.status import State
from tray.engine.client_kinds import SHARED
from tray.engine.connection import Connection
from tray.engine.launch import neutral_origin
from tray.engine.visit import Visit
from tray.protocol import eras, frames, messages
from tray.protocol.messages import Message
from tray.protocol.sharing import Sharing

if TYPE_CHECKING:
    from tray.engine.server import Server


class Share:
    """Lasts from the first guest to the last."""

    def __init__(self, server: "Server", is_stopgap: bool) -> None:
        """A stopgap is a second process, for clients whose era cannot be changed any more."""
        self._server = server
        self.is_stopgap = is_stopgap
        self._loop = asyncio.get_running_loop()
        self._guests: set[Guest] = set()
        self.host = Connection(server, neutral_origin(), self._from_host, hang_up=lambda: None)
        self.host.is_internal = True
        self._sharing = Sharing[Guest](server.known, self._to_host, self._to_guest)
        if not (is_stopgap or server.known.is_modern_only):
            self._sharing.open({"name": SHARED, "version": tray.__version__})

    def join(self, guest: "Guest") -> None:
        self._guests.add(guest)
        self._sharing.join(guest)

    def leave(self, guest: "Guest", why: str) -> None:
        self._guests.remove(guest)
        self._sharing.leave(guest, time.monotonic())
        if not self._guests:
            del self._server.shares[self.is_stopgap]
            self.host.stop(why)

    def from_guest(self, guest: "Guest", line: bytes) -> None:
        if message := messages.parse(line):
            self._sharing.from_guest(guest, message, time.monotonic())

    def _from_host(self, kind: int, ticket: int, line: bytes) -> None:
        if message := messages.parse(line):
            self._sharing.from_host(message, time.monotonic())

    # A relay must not be called from inside one of its ports, so these take a turn of the loop.

    def _to_host(self, message: Message) -> None:
        def deliver() -> None:
            if self._guests:
                self.host.relay.from_connector(frames.LINE, 0, message.line)

        self._loop.call_soon(deliver)

    def _to_guest(self, guest: "Guest", message: Message) -> None:
        def deliver() -> None:
            if guest in self._guests:
                guest.relay.from_server(message)

        self._loop.call_soon(deliver)


class Guest(Visit):
    _share: Share | None = None
    _joining: asyncio.Handle | None = None

    @property
    def state(self) -> State:
        if self._share:
            return self._share.host.state
        return State.OFF if self.relay.outage else State.STARTING if self._joining else State.READY

    @property
    def pid(self) -> int | None:
        return self._share.host.pid if self._share else None

    @property
    def is_slow(self) -> bool:
        return bool(self._share and self._share.host.is_slow)

    @property
    def must_reopen(self) -> bool:
        return super().must_reopen or bool(self._share and self._share.is_stopgap)

    def present(self, request: Message, answer: Message) -> Message:
        is_undecided = not (self.relay.ledger.opening.is_made or self.server.known.is_modern_only)
        if request.method == eras.DISCOVER and self.relay.outage and is_undecided:
            return messages.error(
                request.key, messages.METHOD_NOT_FOUND, self.relay.outage.sentence
            )
        return super().present(request, answer)

    def notified(self, notification: Message) -> None:
        if notification.method == eras.TOOLS_CHANGED:
            self.look_at_tools_again()

    def stop(self, why: str) -> None:
        if self._joining:
            self._joining.cancel()
        if self._share:
            self._share.leave(self, why)
        self._share = self._joining = None
        self.relay.process_lost(self.stopped_sentence(why))
        self.server.changed()

    def start_process(self) -> None:
        self._joining = asyncio.get_running_loop().call_soon(self._join)

    def to_server(self, line: bytes) -> None:
        if self._share:
            self._share.from_guest(self, line)

    def opening_refused(self, reason: str) -> None:
        """It has only the new era. Let the client's requests hear that from the server itself."""
        asyncio.get_running_loop().call_soon(self.relay.open_regardless)

    def _join(self) -> None:
        self._joining = None
        server = self.server
        is_stopgap = bool(self.relay.ledger.opening.identity) and not server.known.is_modern_only
        if is_stopgap not in server.shares:
            server.shares[is_stopgap] = Share(server, is_stopgap)
        self._share = server.shares[is_stopgap]
        self._share.join(self)
        self.relay.process_started()
        self.server.changed()

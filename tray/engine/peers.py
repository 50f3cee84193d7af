"""Whoever is at the other end of the private socket: a connector or a front end."""

import asyncio
import logging
import socket
from collections.abc import Callable
from typing import cast

import msgspec

import tray
from tray.control.calls import Event, pack, unpack
from tray.engine.caller import OPERATIONS, Caller
from tray.engine.core import Engine, Farewell
from tray.engine.launch import Origin
from tray.engine.server import Server
from tray.engine.visit import Visit
from tray.protocol import frames, messages
from tray.system.channel import BUFFER_BYTES
from tray.system.errors import Refusal

#: With this much unsent, a peer counts as not reading.
BACKLOG_BYTES = 4 << 20
#: With this much it is dropped, as a window or a shared process cannot wait.
#: One answer alone can be 64 MiB.
FROZEN_BYTES = 80 << 20
#: A client that has closed its output may still be reading: time for its last answers.
LAST_ANSWER_SECONDS = 2.0
#: The same, for a server that has yet to come up.
LAST_START_SECONDS = 5.0

log = logging.getLogger(__name__)


class Peer(asyncio.Protocol):
    _transport: asyncio.Transport

    def __init__(self, engine: Engine, peers: set["Peer"]) -> None:
        self._engine = engine
        self._peers = peers
        self._frames = frames.FrameSplitter()
        self._handle: Callable[[int, int, bytes], None] = self._greet
        self._caller: Caller | None = None
        self._server: Server | None = None
        self.connection: Visit | None = None
        self._is_done = False
        self.closed = asyncio.get_running_loop().create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(BACKLOG_BYTES)
        if endpoint := transport.get_extra_info("socket"):
            endpoint.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
        self._peers.add(self)
        self._engine.hold(self)

    def data_received(self, data: bytes) -> None:
        for frame in self._frames.feed(bytes(data)):  # On Windows it comes as a bytearray.
            self._handle(*frame)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._server and self.connection:
            self._server.detach(self.connection)
        for undo in self._caller.on_leaving if self._caller else ():
            undo()
        self._peers.discard(self)
        self._engine.release(self)
        self.closed.set_result(None)

    def pause_writing(self) -> None:
        self._set_behind(True)

    def resume_writing(self) -> None:
        self._set_behind(False)

    def send(self, kind: int, number: int = 0, payload: bytes = b"") -> None:
        if not self._transport.is_closing():
            for part in frames.encode(kind, number, payload):
                self._transport.write(part)
        if self._transport.get_write_buffer_size() > FROZEN_BYTES:
            self._transport.abort()  # If it wakes, it connects again.
        elif self._is_done:
            self._close_if_answered()

    def close(self) -> None:
        self._transport.close()

    def _set_behind(self, is_behind: bool) -> None:
        """Take nothing more that would have to be sent to it."""
        if self.connection:
            self.connection.hold_output(is_behind)
            (self._transport.pause_reading if is_behind else self._transport.resume_reading)()

    def _greet(self, kind: int, number: int, payload: bytes) -> None:
        if kind == frames.RETIRE:
            self._engine.end(Farewell.GIVE_WAY)
            return
        if kind != frames.HELLO or self._engine.ending.is_set():
            self.close()
            return
        greeting = frames.Greeting.decode(payload)
        origin = Origin(greeting.env, greeting.cwd)
        if greeting.is_newer_than(tray.__version__):
            self.send(frames.OUTDATED)
        elif greeting.server:
            self._welcome_connector(greeting.server, origin)
        else:
            self._engine.launcher.notice(origin)
            self._caller = Caller(self._engine, origin, self._tell)
            self._handle = self._from_front_end
            self.send(frames.WELCOME)

    # A connector.

    def _welcome_connector(self, name: str, origin: Origin) -> None:
        try:
            self._server = self._engine.server(name)
        except Refusal as refusal:
            self._refuse(0, str(refusal))
            return
        self.send(frames.WELCOME)
        self.connection = self._server.attach(origin, self.send, self.close)
        self._handle = self._from_connector

    def _from_connector(self, kind: int, ticket: int, line: bytes) -> None:
        assert self.connection
        relay = self.connection.relay
        if kind != frames.END:
            relay.from_connector(kind, ticket, line)
            return
        self._is_done = True
        seconds = LAST_ANSWER_SECONDS if relay.is_up else LAST_START_SECONDS
        asyncio.get_running_loop().call_later(seconds, self.close)
        self._close_if_answered()

    def _close_if_answered(self) -> None:
        if self.connection and not self.connection.relay.ledger.is_busy:
            asyncio.get_running_loop().call_soon(self.close)

    # A front end.

    def _from_front_end(self, kind: int, number: int, payload: bytes) -> None:
        self._engine.hold_for(self._answer(number, payload))

    async def _answer(self, number: int, payload: bytes) -> None:
        assert self._caller
        try:
            await self._engine.guardian.mend_if_moved(self._caller.origin)
            request = unpack(payload)
            if type(request) not in OPERATIONS:
                raise Refusal("MCP Tray has been updated. Close it and open it again.")
            result = msgspec.json.encode(await OPERATIONS[type(request)](self._caller, request))
        except Refusal as refusal:
            self._refuse(number, str(refusal))
        except Exception as error:
            log.exception("A request failed")
            where = self._engine.home / "engine.log"
            self._refuse(number, f"MCP Tray met an unexpected error ({error}). See {where}.")
        else:
            self._engine.publish()  # So that a window's state is never older than its answers.
            self.send(frames.RESULT, number, result)

    def _tell(self, event: Event) -> None:
        self.send(frames.EVENT, 0, pack(event))

    def _refuse(self, number: int, sentence: str) -> None:
        self.send(frames.REFUSAL, number, messages.printable(sentence).encode())

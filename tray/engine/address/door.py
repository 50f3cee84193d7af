"""One server's address under one token, and the clients that have come in by it."""

import abc
import asyncio
import contextlib
from collections.abc import Iterator

from starlette.requests import Request
from starlette.responses import Response

from tray.engine.launch import neutral_origin
from tray.engine.server import Server
from tray.protocol import frames, messages
from tray.protocol.messages import Id, Message

#: Each may have a process. One more ends the longest idle, and is refused if none is idle.
CLIENTS = 32
#: HTTP does not tell when a client has gone. This long with no request and no stream must do.
IDLE_SECONDS = 30 * 60.0


class Turned(Exception):
    """A request is turned away, with an HTTP status and a JSON-RPC error."""

    def __init__(
        self,
        status: int,
        sentence: str,
        code: int = messages.INVALID_REQUEST,
        key: Id | None = None,
        data: object = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        error = messages.error(key, code, sentence)
        if data is not None:
            error = messages.replaced(error, ("error", "data"), data)
        self.response = Response(error.line, status, headers, "application/json")


async def message_in(request: Request) -> Message:
    if not (message := messages.parse(messages.as_line(await request.body()))):
        raise Turned(400, "The body is not one JSON-RPC message.", messages.PARSE_ERROR)
    return message


class Door:
    def __init__(self, server: Server, digest: str) -> None:
        self.server = server
        self.digest = digest
        #: A legacy client by its session's id, and a modern one by its name and version.
        self.clients: dict[str | bytes, HttpClient] = {}
        self.is_closed = False

    def make_room(self) -> None:
        if len(self.clients) < CLIENTS:
            return
        idle = {it: it.expiry.when() for it in self.clients.values() if it.expiry}
        if not idle:
            raise Turned(503, f"“{self.server.label}” has {CLIENTS} busy clients at its address.")
        min(idle, key=idle.__getitem__).close("its address was needed for another client")

    def close(self, why: str) -> None:
        self.is_closed = True
        for client in list(self.clients.values()):
            client.close(why)


class HttpClient(abc.ABC):
    """To the rest of the engine, a client like any other."""

    def __init__(self, door: Door, key: str | bytes) -> None:
        door.make_room()
        door.clients[key] = self
        self._door = door
        self._key = key
        self._requests = 0
        self.is_closed = False
        #: Set while it is idle.
        self.expiry: asyncio.TimerHandle | None = None
        self.visit = door.server.attach(neutral_origin(), self._deliver, self._hung_up)

    @abc.abstractmethod
    def receive(self, message: Message) -> None:
        """From the relay, which must not be called before this returns."""

    @abc.abstractmethod
    def end_streams(self, sentence: str) -> None:
        """Answer with that whatever is still open."""

    def send(self, message: Message) -> None:
        if not self.is_closed:
            self.visit.relay.from_connector(frames.LINE, 0, message.line)

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        """For as long as an HTTP request lasts."""
        self._requests += 1
        self._cancel_expiry()
        try:
            yield
        finally:
            self._requests -= 1
            if not (self._requests or self.is_closed):
                loop, why = asyncio.get_running_loop(), "its client has been silent for a long time"
                self.expiry = loop.call_later(IDLE_SECONDS, self.close, why)

    def close(self, why: str) -> None:
        """`why` follows "because"."""
        if not self.is_closed:
            self.is_closed = True
            self._cancel_expiry()
            del self._door.clients[self._key]
            self._door.server.detach(self.visit, why)
            self._door.server.changed()
            self.end_streams(self.visit.stopped_sentence(why))

    def _cancel_expiry(self) -> None:
        if self.expiry:
            self.expiry.cancel()
            self.expiry = None

    def _deliver(self, kind: int, ticket: int, line: bytes) -> None:
        if line and (message := messages.parse(line)):
            self.receive(message)

    def _hung_up(self) -> None:
        self.close("MCP Tray has ended the connection")

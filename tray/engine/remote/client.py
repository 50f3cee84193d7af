"""The HTTP client under the SDK's transport. It gives the transport stubs in place of messages.

The transport would decode each message and write it anew. That changes its bytes, rejects half an
emoji, and for a large result holds up the engine for seconds. To keep a session it needs only a
message's method and id, so the real line goes past it, in both directions.
"""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Callable
from typing import Any

import anyio
import anyio.lowlevel
import httpx2
import msgspec

from tray.engine.remote.attempt import CURRENT, Attempt
from tray.protocol import eras, messages
from tray.protocol.intake import TOO_LARGE
from tray.protocol.lines import MESSAGE_BYTES
from tray.protocol.messages import Message

#: Less than a request's patience, so that a client hears the real cause.
CONNECT_SECONDS = 15.0
#: For the server to answer an opening, or to take a notification: all later messages wait behind
#: those. A host that had put the server to sleep takes up to a minute.
OPEN_SECONDS = 60
#: For a stream to end after its answer.
END_SECONDS = 0.25
#: For the server to hear that the session is over.
FAREWELL_SECONDS = 1.5
#: The member of a stub's result or parameters that numbers the real message.
HELD = "mcp-tray/held"

Observer = Callable[[Attempt, httpx2.Request, httpx2.Response | Exception], None]


class StubbingClient(httpx2.AsyncClient):
    def __init__(self, observe: Observer, **options: Any) -> None:
        super().__init__(timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS), **options)
        self._observe = observe
        self._numbers = itertools.count()
        #: The server's messages, until their stubs have come through the transport.
        self.held: dict[int, Message] = {}

    def build_request(self, method: str, url: httpx2.URL | str, **options: Any) -> httpx2.Request:
        if method == "POST" and (attempt := CURRENT.get()):
            options |= {"json": None, "content": attempt.message.line.rstrip()}
            if attempt.message.method in eras.OPENINGS or not attempt.is_request:
                options["timeout"] = httpx2.Timeout(OPEN_SECONDS, connect=CONNECT_SECONDS)
        return super().build_request(method, url, **options)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "DELETE" or not (attempt := CURRENT.get()):
            async with asyncio.timeout(FAREWELL_SECONDS):
                return await super().send(request, **options)
        try:
            response = await self._exchange(attempt, request, options)
        except Exception as error:
            self._observe(attempt, request, error)
            raise
        self._observe(attempt, request, response)
        return response

    async def _exchange(
        self, attempt: Attempt, request: httpx2.Request, options: dict[str, Any]
    ) -> httpx2.Response:
        if "last-event-id" in request.headers and "mcp-session-id" not in request.headers:
            raise httpx2.ReadError("Without a session, a stream that is resumed stays silent.")
        with attempt.waiting():
            await anyio.lowlevel.checkpoint_if_cancelled()
            real = await super().send(request, **options)
            kind = real.headers.get("content-type", "").lower()
            if real.is_success and kind.startswith("text/event-stream"):
                return _like(real, stream=_Events(real, attempt, self._stub))
            body = await _read_whole(real)
            if real.is_success and attempt.is_request:
                stub = self._stub(attempt, body) or b""
                body = stub if b'"result"' in stub else b""  # Which the transport then refuses.
            return _like(real, content=body)
        raise httpx2.ReadError("The request was cancelled.")

    def _stub(self, attempt: Attempt, text: bytes) -> bytes | None:
        if not (message := messages.parse(messages.as_line(text))):
            return None
        self.held[number := next(self._numbers)] = message
        stub: dict[str, object] = {"method": HELD, "params": {HELD: number}}
        if attempt.is_request and not message.method:
            stub = {"id": attempt.end, "result": {HELD: number}}
        return msgspec.json.encode({"jsonrpc": "2.0", **stub})


class _Events(httpx2.AsyncByteStream):
    def __init__(
        self,
        real: httpx2.Response,
        attempt: Attempt,
        stub: Callable[[Attempt, bytes], bytes | None],
    ) -> None:
        self._real = real
        self._attempt = attempt
        self._stub = stub
        self._events = aiter(httpx2.EventSource(real, max_event_size=MESSAGE_BYTES))

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        if not (event := await self._next()):
            raise StopAsyncIteration
        fields = [f"id: {event.id}\n"] if event.id else []
        if event.retry is not None:
            fields.append(f"retry: {event.retry}\n")
        is_message = event.event == "message"
        stub = self._stub(self._attempt, event.data.encode()) if is_message else None
        return b"%bdata: %b\n\n" % ("".join(fields).encode(), stub or b"")

    async def aclose(self) -> None:
        """The transport closes a stream at its answer, just short of its end. That would cost the
        connection, and so each call a new TLS handshake."""
        try:
            with anyio.move_on_after(END_SECONDS):
                await self._next()
        finally:
            await self._real.aclose()

    async def _next(self) -> httpx2.ServerSentEvent | None:
        """A stream that breaks has simply ended: after two errors the transport would never open
        its standalone stream again, and gateways cut idle ones all day."""
        with self._attempt.waiting(), contextlib.suppress(httpx2.RequestError):
            try:
                return await anext(self._events, None)
            except httpx2.SSEError:
                self._attempt.error = httpx2.DecodingError(TOO_LARGE)
        return None


async def _read_whole(response: httpx2.Response) -> bytes:
    parts, size = [], 0
    async with contextlib.aclosing(response):
        async for part in response.aiter_bytes():
            parts.append(part)
            if (size := size + len(part)) > MESSAGE_BYTES:
                raise httpx2.DecodingError(TOO_LARGE)
    return b"".join(parts)


def _like(real: httpx2.Response, **body: Any) -> httpx2.Response:
    headers = {"content-type", "mcp-session-id"}.intersection(real.headers)
    kept = {name: real.headers[name] for name in headers}
    response = httpx2.Response(real.status_code, headers=kept, request=real.request, **body)
    response.next_request = real.next_request
    return response

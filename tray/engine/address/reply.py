"""The response to one request: plain JSON if its answer comes first, and otherwise a stream."""

import asyncio
import collections
from collections.abc import Callable

from sse_starlette import ServerSentEvent
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from tray.engine.peers import FROZEN_BYTES
from tray.protocol.messages import Message

#: Clients give up on a response that is silent for long.
PING_SECONDS = 15.0

_STREAM_HEADERS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]
_PING = ServerSentEvent(comment="ping").encode()


class Reply:
    def __init__(self, count: Callable[[int], None] = lambda size: None) -> None:
        """`count` hears of each change in the bytes that wait for the client."""
        self._count = count
        self._lines: collections.deque[bytes] = collections.deque()
        self._size = 0
        #: Set once the last line is in.
        self._status = 0
        self._stirred = asyncio.Event()

    def add(self, message: Message) -> None:
        if self._status:
            return
        self._lines.append(message.line)
        self._grow(len(message.line))
        if self._size > FROZEN_BYTES:  # A process that serves others too cannot wait.
            self._abandon()
        self._stirred.set()

    def finish(self, message: Message, status: int = 200) -> None:
        self.add(message)
        self._status = self._status or status

    async def write(self, request: Request, send: Send) -> None:
        """Until the last line is sent, or the client has gone."""
        # With the body read, nothing but the end of the connection is left to receive.
        gone = asyncio.ensure_future(request.receive())
        gone.add_done_callback(lambda _: self._abandon())
        try:
            await self._wait()
            if self._status and len(self._lines) == 1:
                whole = Response(self._take(), self._status, media_type="application/json")
                await whole(request.scope, request.receive, send)
            else:
                await self._stream(send)
        finally:
            gone.cancel()
            self._abandon()

    async def _stream(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        while self._lines or not self._status:
            event = _PING
            if self._lines:
                event = ServerSentEvent(self._take().decode().rstrip(), event="message").encode()
            await send({"type": "http.response.body", "body": event, "more_body": True})
            await self._wait()
        await send({"type": "http.response.body"})

    async def _wait(self) -> None:
        if not (self._lines or self._status):
            self._stirred.clear()
            timer = asyncio.get_running_loop().call_later(PING_SECONDS, self._stirred.set)
            await self._stirred.wait()
            timer.cancel()

    def _take(self) -> bytes:
        self._grow(-len(self._lines[0]))
        return self._lines.popleft()

    def _grow(self, size: int) -> None:
        self._size += size
        self._count(size)

    def _abandon(self) -> None:
        self._lines.clear()
        self._grow(-self._size)
        self._status = 200
        self._stirred.set()

"""A client of the handshake's era: a session of the SDK's transport, joined to a relay.

The transport carries all but the calls. A call gets a `Reply`, as in the modern era: the
transport's stream takes five tasks for each, which makes a small call three times as slow.
"""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterable
from typing import Any

import anyio
from mcp.server.streamable_http import (
    LAST_EVENT_ID_HEADER,
    MCP_SESSION_ID_HEADER,
    StreamableHTTPServerTransport,
    check_accept_headers,
)
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp_types import JSONRPCNotification, JSONRPCResponse
from starlette.requests import Request
from starlette.types import Message as AsgiMessage
from starlette.types import Send

from tray.engine.address.door import Door, HttpClient, Turned, message_in
from tray.engine.address.reply import Reply
from tray.engine.peers import BACKLOG_BYTES, FROZEN_BYTES
from tray.protocol import eras
from tray.protocol.messages import Id, Message
from tray.protocol.streams import Streams

#: For a closed session's last answers to leave.
FLUSH_SECONDS = 1.0
_ENDED = "That session has ended. Connect again."
_SESSION_ID_BYTES = 16
#: In a request's scope: its message, with the bytes that it came in.
_MESSAGE = "mcp-tray.message"


async def serve(door: Door, request: Request, send: Send) -> None:
    if (key := request.headers.get(MCP_SESSION_ID_HEADER)) is None:
        # Checked here, so that a stray request never ends an idle client to make room.
        opening = await message_in(request) if request.method == "POST" else None
        if not opening or opening.method != eras.INITIALIZE or opening.key is None:
            raise Turned(400, "Without a session's id, the request must be an initialize.")
        await Session(door).open(opening, request, send)
    elif isinstance(session := door.clients.get(key), Session):
        await session.serve(request, send)
    else:
        raise Turned(404, _ENDED)


class _Verbatim:
    """The transport writes a message by dumping it. These are ours to pass on, not to rewrite."""

    line: bytes

    def model_dump_json(self, **_: Any) -> str:
        return self.line.decode().rstrip()


class _Answer(_Verbatim, JSONRPCResponse):
    """Ends its stream."""


class _Other(_Verbatim, JSONRPCNotification):
    pass


class Session(HttpClient):
    def __init__(self, door: Door) -> None:
        key = os.urandom(_SESSION_ID_BYTES).hex()
        self._transport = StreamableHTTPServerTransport(key)
        self._streams = Streams(self._pass_on)
        self._outbox = asyncio.Queue[tuple[Id | None, Message]]()
        self._backlog = 0
        self._is_held = False
        self._is_connected = asyncio.Event()
        self._has_ended = asyncio.Event()
        #: The requests that the transport is at work on.
        self._posts: set[asyncio.Future[None]] = set()
        self._replies: dict[Id | None, Reply] = {}
        super().__init__(door, key)
        self._task = asyncio.create_task(self._run())

    async def open(self, opening: Message, request: Request, send: Send) -> None:
        with self.busy():
            await self._is_connected.wait()
            await self._through_transport(opening, request, send)
        if not self.visit.relay.ledger.opening.initialize:
            self.close("the client did not get through its opening")

    async def serve(self, request: Request, send: Send) -> None:
        with self.busy():
            if request.method == "GET":
                await self._serve_standalone(request, send)
                return
            message = await message_in(request) if request.method == "POST" else None
            if message and _is_call(message, request):
                await self._reply_to(message, request, send)
            else:
                await self._through_transport(message, request, send)

    def receive(self, message: Message) -> None:
        self._streams.from_server(message)

    def end_streams(self, sentence: str) -> None:
        self._streams.fail_all(sentence)
        self._has_ended.set()

    async def _serve_standalone(self, request: Request, send: Send) -> None:
        is_open = False

        async def watch(event: AsgiMessage) -> None:
            nonlocal is_open
            await send(event)
            if event.get("status") == 200:
                is_open = True
                self._streams.set_standalone(True)

        if LAST_EVENT_ID_HEADER in request.headers:  # The transport would leave it unanswered.
            raise Turned(400, "MCP Tray keeps no events to send again.")
        await self._transport.handle_request(request.scope, request.receive, watch)
        if is_open:
            self._streams.set_standalone(False)

    async def _reply_to(self, message: Message, request: Request, send: Send) -> None:
        if message.key in self._replies:
            raise Turned(400, "Another request has this id.", key=message.key)
        reply = self._replies[message.key] = Reply(self._count)
        self._take(message)
        try:
            await reply.write(request, send)
        finally:
            self._streams.lose(message)
            if self._replies.get(message.key) is reply:
                del self._replies[message.key]

    async def _through_transport(
        self, message: Message | None, request: Request, send: Send
    ) -> None:
        request.scope[_MESSAGE] = message
        unread: list[AsgiMessage] = [{"type": "http.request", "body": await request.body()}]

        async def receive() -> AsgiMessage:
            return unread.pop() if unread else await request.receive()

        self._posts.add(post := asyncio.Future[None]())
        try:
            await self._transport.handle_request(request.scope, receive, send)
        finally:
            self._posts.remove(post)
            post.set_result(None)
        if message:
            self._streams.lose(message)

    async def _run(self) -> None:
        async with self._transport.connect() as (incoming, outgoing):
            self._is_connected.set()
            work = [asyncio.create_task(it) for it in (self._read(incoming), self._write(outgoing))]
            await self._has_ended.wait()
            self._transport.close_standalone_sse_stream()
            if self._posts:
                await asyncio.wait(self._posts, timeout=FLUSH_SECONDS)
            for task in work:
                task.cancel()
            await self._transport.terminate()

    async def _write(self, outgoing: Any) -> None:
        with contextlib.suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            while True:
                stream, message = await self._outbox.get()
                await outgoing.send(_for_transport(stream, message))
                self._count(-len(message.line))

    async def _read(self, incoming: AsyncIterable[SessionMessage | Exception]) -> None:
        with contextlib.suppress(anyio.ClosedResourceError):
            async for item in incoming:
                metadata = item.metadata if isinstance(item, SessionMessage) else None
                if isinstance(metadata, ServerMessageMetadata) and metadata.request_context:
                    self._take(metadata.request_context.scope[_MESSAGE])
        self.close("the client has left")

    def _take(self, message: Message) -> None:
        self._streams.from_client(message)
        self.send(message)
        if self.is_closed:  # While the transport was reading it.
            self._streams.fail_all(_ENDED)

    def _pass_on(self, stream: Id | None, message: Message) -> None:
        if stream in self._replies and message.method:
            self._replies[stream].add(message)
        elif stream in self._replies:
            self._replies.pop(stream).finish(message)
        elif self._backlog <= FROZEN_BYTES:
            self._outbox.put_nowait((stream, message))
            self._count(len(message.line))
        else:  # Only a shared process goes on while it is asked to hold.
            asyncio.get_running_loop().call_soon(self.close, "the client has stopped reading")

    def _count(self, size: int) -> None:
        self._backlog += size
        if self._is_held != (self._backlog > BACKLOG_BYTES):
            self._is_held = not self._is_held
            self.visit.hold_output(self._is_held)


def _is_call(message: Message, request: Request) -> bool:
    """One that the transport would accept."""
    is_work = bool(message.method) and message.method not in eras.HOUSEKEEPING
    return is_work and isinstance(message.key, int | str) and all(check_accept_headers(request))


def _for_transport(stream: Id | None, message: Message) -> SessionMessage:
    if not message.method:
        return SessionMessage(_Answer.model_construct(id=stream, line=message.line))
    metadata = ServerMessageMetadata(related_request_id=None if stream is None else str(stream))
    return SessionMessage(_Other.model_construct(line=message.line), metadata)

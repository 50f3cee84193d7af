"""Clients of the era without sessions. Each request is a guest of its client's one relay.

The SDK's handler for this era runs a `Server`'s own handlers and writes each message anew. So we
take only its checks and its table of statuses, and pass the messages on as they are.
"""

import asyncio
import collections
import time
from typing import Any

import msgspec
from mcp.server.streamable_http import check_accept_headers
from mcp.shared import inbound
from mcp_types import HEADER_MISMATCH
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from tray.engine.address.door import Door, HttpClient, Turned, message_in
from tray.engine.address.reply import Reply
from tray.protocol import eras, messages
from tray.protocol.messages import Message
from tray.protocol.sharing import Sharing

_LEGACY_ONLY = (eras.INITIALIZE, eras.PING, eras.SET_LEVEL, eras.SUBSCRIBE, eras.UNSUBSCRIBE)
#: These mean 400 only of a message's envelope, which has passed our checks.
_OF_A_HANDLER = (messages.PARSE_ERROR, messages.INVALID_REQUEST, messages.INVALID_PARAMS)


async def serve(door: Door, request: Request, send: Send) -> None:
    if request.method != "POST":
        raise Turned(405, "This revision of MCP has only POST.", headers={"Allow": "POST"})
    if not all(check_accept_headers(request)):
        raise Turned(406, "The client must accept application/json and text/event-stream.")
    message = await message_in(request)
    if not message.method or message.id is None:
        raise Turned(400, "The body is neither a request nor a notification.")
    if message.key is None:
        # This era has none from clients, and a cancel could not tell whose request it means.
        await Response(status_code=202)(request.scope, request.receive, send)
        return
    if fault := _fault_in(door, request, message):
        status = inbound.ERROR_CODE_HTTP_STATUS[fault.code]
        raise Turned(status, fault.message, fault.code, message.key, fault.data)
    # Not its capabilities, which may differ in each request.
    identity = msgspec.json.encode(eras.identity_of(message).get(eras.CLIENT_KEY), order="sorted")
    client = door.clients.get(identity) or ModernClient(door, identity)
    assert isinstance(client, ModernClient)
    await client.serve(message, request, send)


def _fault_in(
    door: Door, request: Request, message: Message
) -> inbound.InboundLadderRejection | None:
    headers, method = request.headers, message.method
    if name := inbound.find_duplicated_routing_header(headers.items()):
        return inbound.InboundLadderRejection(HEADER_MISMATCH, f"There are two {name} headers.")
    params = messages.read(message.params, dict[str, Any]) or {}
    route = inbound.classify_inbound_request({"method": method, "params": params}, headers=headers)
    if isinstance(route, inbound.InboundLadderRejection):
        return route
    if method in _LEGACY_ONLY:
        sentence = f"This revision of MCP has no {method}."
        return inbound.InboundLadderRejection(messages.METHOD_NOT_FOUND, sentence)
    arguments = params.get("arguments") or {}
    if method == eras.CALL_TOOL and isinstance(arguments, dict):
        for tool in door.server.known.lists.get(eras.LIST_TOOLS, ()):
            if isinstance(tool, dict) and tool.get("name") == params.get("name"):
                schema = tool.get("inputSchema")
                return inbound.validate_mcp_param_headers(schema, arguments, headers)
    return None


class ModernClient(HttpClient):
    """All the callers that give the same name and version. They cannot be told apart."""

    def __init__(self, door: Door, identity: bytes) -> None:
        self._replies: dict[Reply, Message] = {}
        self._sharing = Sharing[Reply](door.server.known, self._send_soon, self._pass_on)
        self._waiting: collections.deque[Message] = collections.deque()
        self._has_succeeded = False
        super().__init__(door, identity)

    async def serve(self, message: Message, request: Request, send: Send) -> None:
        reply = Reply()
        self._replies[reply] = message
        self._sharing.join(reply)
        self._sharing.from_guest(reply, message, time.monotonic())
        self._send_waiting()  # The server can work while the response is being set up.
        try:
            with self.busy():
                await reply.write(request, send)
        finally:
            del self._replies[reply]
            self._sharing.leave(reply, time.monotonic())  # Which cancels it, if it has no answer.
            if message.method == eras.DISCOVER and not (self._has_succeeded or self._replies):
                self.close("the client's probe came to nothing")  # It comes back with a session.

    def receive(self, message: Message) -> None:
        self._sharing.from_host(message, time.monotonic())

    def end_streams(self, sentence: str) -> None:
        for reply, request in self._replies.items():
            reply.finish(messages.error(request.key, messages.UNAVAILABLE, sentence))

    def _send_soon(self, message: Message) -> None:
        self._waiting.append(message)
        asyncio.get_running_loop().call_soon(self._send_waiting)

    def _send_waiting(self) -> None:
        while self._waiting:
            self.send(self._waiting.popleft())

    def _pass_on(self, reply: Reply, message: Message) -> None:
        request = self._replies[reply]
        if not message.method:
            self._has_succeeded |= bool(message.result)
            reply.finish(*_with_status(request, message))
        elif message.key is not None:
            refusal = messages.error(message.key, messages.METHOD_NOT_FOUND, "It cannot be asked.")
            self._sharing.from_guest(reply, refusal, time.monotonic())
        elif message.method == eras.CANCELLED and request.method == eras.LISTEN:
            reply.finish(message)
        elif request.method == eras.LISTEN or not message.method.endswith("/list_changed"):
            reply.add(message)


def _with_status(request: Message, answer: Message) -> tuple[Message, int]:
    if answer.result:
        return answer, 200
    failure = messages.failure_of(answer)
    if request.method == eras.DISCOVER and failure.code != messages.UNSUPPORTED_VERSION:
        # As an older server answers over HTTP. Any status from the table would mark it as modern.
        return messages.error(request.key, messages.INVALID_REQUEST, failure.message), 400
    if failure.code in _OF_A_HANDLER:
        return answer, 200
    return answer, inbound.ERROR_CODE_HTTP_STATUS.get(failure.code, 200)

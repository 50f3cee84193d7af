"""One client's session with a server at a web address, which stands where a process would.

When the connection drops or the server forgets the session, it ends as a process does at a crash,
and the relay opens another.
"""

import asyncio
import contextlib
import contextvars
import logging
from collections.abc import Callable
from typing import Any

import httpx2
import pydantic
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import JSONRPCError, JSONRPCRequest, JSONRPCResponse, jsonrpc_message_adapter

import tray
from tray.catalog import web
from tray.engine.instance import Exit, Instance, Reader, Trouble
from tray.engine.journal import Output
from tray.engine.launch import Launch
from tray.engine.remote import verdicts
from tray.engine.remote.route import Route
from tray.engine.remote.stamps import Stamps
from tray.engine.remote.verdicts import Attempt
from tray.protocol import eras, messages
from tray.protocol.intake import TOO_LARGE
from tray.protocol.lines import MESSAGE_BYTES
from tray.protocol.messages import Id

#: Less than a request's patience, so that a client hears the real cause.
CONNECT_SECONDS = 15.0
#: For it to take a notification or an answer, which all later messages wait behind.
ACCEPT_SECONDS = 30.0
#: After a fault, for the other requests in flight to show whether the server has read them.
DRAIN_SECONDS = 0.5
#: For the server to hear that the session is over.
FAREWELL_SECONDS = 1.5

#: The SDK makes each POST in the context of whoever sent its message.
_attempt = contextvars.ContextVar[Attempt | None]("attempt", default=None)

# What these would put in engine.log is on the timeline, and there its secrets are masked.
for _name in ("mcp.client", "httpx2", "httpcore2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)


class Session(Instance):
    def __init__(
        self,
        reader: Reader,
        output: Output,
        ended: Callable[[Exit], None],
        stamps: Stamps,
        auth: httpx2.Auth | None,
    ) -> None:
        super().__init__(reader, output, ended)
        self._stamps = stamps
        self._auth = auth
        self._outbox = asyncio.Queue[tuple[bytes, int]]()
        self._written = 0
        self._attempts: dict[Id, Attempt] = {}
        #: Where the last request ends that failed after the server may have read it.
        self._read_until = 0
        self._has_answered = self._had_stream = False
        self._trouble: Trouble | None = None
        #: Set while no request that does work is unanswered; and while none holds the others up.
        self._calm, self._opened = asyncio.Event(), asyncio.Event()
        self._flowing = asyncio.Event()
        for event in (self._calm, self._opened, self._flowing):
            event.set()

    async def start(self, launch: Launch) -> None:
        self._url = launch.url
        self.title = f"the session with {web.host_of(launch.url)}"
        client = _WatchedClient(
            self._observe,
            transport=Route(launch.env),
            headers=[("User-Agent", f"mcp-tray/{tray.__version__}")],
            auth=self._auth,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            trust_env=False,
        )
        client.headers.update(launch.headers)
        self.gone = asyncio.create_task(self._run(client))

    def write(self, line: bytes) -> None:
        self._written += len(line)
        self._outbox.put_nowait((line, self._written))

    def hold_output(self, hold: bool) -> None:
        (self._flowing.clear if hold else self._flowing.set)()

    async def _run(self, client: httpx2.AsyncClient) -> None:
        transport = streamable_http_client(
            self._url,
            http_client=client,
            max_sse_event_size=MESSAGE_BYTES,
            keep_open_on_network_error=True,
        )
        try:
            async with client, transport as (incoming, outgoing), asyncio.TaskGroup() as group:
                sending = group.create_task(self._send_all(outgoing))
                receiving = group.create_task(self._receive_all(incoming))
                await self._over.wait()
                sending.cancel()
                if self._reader:
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(self._calm.wait(), DRAIN_SECONDS)
                receiving.cancel()
        except Exception as error:  # Whatever the transport dies of, the client must hear of it.
            self._end(verdicts.trouble_of(error))
        working = (it.end for it in self._attempts.values() if it.method != eras.LISTEN)
        unread = self._written - max(self._read_until, max(working, default=0))
        self._report(Exit(1, unread, "lost its connection", self._trouble))

    # To the server.

    async def _send_all(self, outgoing: Any) -> None:
        while True:
            line, end = await self._outbox.get()
            await self._opened.wait()  # What follows `initialize` needs its session's id.
            try:
                message = jsonrpc_message_adapter.validate_json(line, by_name=False)
            except pydantic.ValidationError:
                if (refused := messages.parse(line)) and refused.method and refused.key is not None:
                    sentence = "That request is not valid JSON-RPC, so it cannot be sent over HTTP."
                    self._pass(messages.error(refused.key, messages.INVALID_REQUEST, sentence))
                continue
            attempt, headers = None, self._stamps.for_others()
            if isinstance(message, JSONRPCRequest):
                attempt = self._attempts[message.id] = Attempt(message.method, end)
                headers = self._stamps.for_request(message.method, message.params or {})
                if message.method != eras.LISTEN:
                    self._calm.clear()
                if message.method == eras.INITIALIZE:
                    self._opened.clear()
            elif getattr(message, "method", "") == eras.CANCELLED and (it := messages.parse(line)):
                self._settle(eras.params_of(it).request_id)
            _attempt.set(attempt)
            await outgoing.send(SessionMessage(message, ClientMessageMetadata(headers=headers)))

    def _observe(self, request: httpx2.Request, outcome: httpx2.Response | Exception) -> None:
        if attempt := _attempt.get():
            if request.method == "POST":  # Not a GET that resumes its stream.
                is_error = isinstance(outcome, Exception)
                setattr(attempt, "error" if is_error else "response", outcome)
            return
        # Some servers answer every GET with 404, so only the loss of a stream tells anything.
        if request.method == "DELETE" or (request.method == "GET" and not self._had_stream):
            self._had_stream |= isinstance(outcome, httpx2.Response) and outcome.is_success
        elif isinstance(outcome, Exception):
            self._end(verdicts.trouble_of(outcome), when_calm=request.method == "GET")
        elif verdicts.has_lost_session(outcome):
            self._end(Trouble("url-session", may_pass=True))

    # From the server.

    async def _receive_all(self, incoming: Any) -> None:
        async for item in incoming:
            await self._flowing.wait()
            if isinstance(item, Exception):
                self.output.stderr(b"The server sent something that is not JSON-RPC.\n")
            elif isinstance(item.message, JSONRPCError) and item.message.id is not None:
                self._failed(item)
            else:
                if isinstance(answer := item.message, JSONRPCResponse):
                    self._has_answered = True
                    if attempt := self._attempts.get(answer.id):
                        self._stamps.learn(attempt.method, answer.result)
                self._pass_on(item)
                if isinstance(answer, JSONRPCResponse):
                    self._settle(answer.id)
        self._end(Trouble("url-dropped", may_pass=True))

    def _failed(self, item: SessionMessage) -> None:
        assert isinstance(item.message, JSONRPCError)
        key = item.message.id
        if key is None or not (attempt := self._attempts.get(key)):
            return
        # Only the transport's own errors have metadata.
        attempt.is_cut = bool(item.metadata and attempt.response and attempt.response.is_success)
        verdict = verdicts.verdict_on(attempt, self._url)
        if not verdict:
            self._pass_on(item)
        elif verdict.is_alone and self._has_answered:
            cause = verdict.trouble.values.get("status") or " ".join(verdict.trouble.evidence[:1])
            sentence = f"{web.host_of(self._url)} failed this request: {cause}"
            self._pass(messages.error(key, messages.UNAVAILABLE, sentence))
        else:
            is_listen = attempt.method == eras.LISTEN
            if not (verdict.is_unread or is_listen):
                self._read_until = max(self._read_until, attempt.end)
            # Gateways cut idle listens, which is no reason to cut a call short.
            self._end(verdict.trouble, when_calm=is_listen)
        self._settle(key)

    def _pass_on(self, item: SessionMessage) -> None:
        text = jsonrpc_message_adapter.dump_json(item.message, by_alias=True, exclude_unset=True)
        if message := messages.parse(text + b"\n"):
            self._pass(message)

    def _pass(self, message: messages.Message) -> None:
        if self._reader:
            self._reader.from_server(message)

    def _settle(self, key: Id | None) -> None:
        attempt = None if key is None else self._attempts.pop(key, None)
        if attempt and attempt.method == eras.INITIALIZE:
            self._opened.set()
        if all(it.method == eras.LISTEN for it in self._attempts.values()):
            self._calm.set()
            if self._trouble:
                self._over.set()

    def _end(self, trouble: Trouble, when_calm: bool = False) -> None:
        if not self._over.is_set():
            self._trouble = trouble
        if not when_calm or self._calm.is_set():
            self._over.set()


class _WatchedClient(httpx2.AsyncClient):
    """Tells how each request went, and bounds what the SDK would read without limit."""

    def __init__(
        self,
        observe: Callable[[httpx2.Request, httpx2.Response | Exception], None],
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._observe = observe

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        is_notice = request.method == "POST" and not _attempt.get()
        seconds = FAREWELL_SECONDS if request.method == "DELETE" else None
        try:
            async with asyncio.timeout(ACCEPT_SECONDS if is_notice else seconds):
                response = await super().send(request, **options)
                kind = response.headers.get("content-type", "").lower()
                if not (response.is_success and kind.startswith("text/event-stream")):
                    response = await _read_whole(response)
        except Exception as error:
            self._observe(request, error)
            raise
        self._observe(request, response)
        return response


async def _read_whole(response: httpx2.Response) -> httpx2.Response:
    parts, size = [], 0
    async with contextlib.aclosing(response):
        async for part in response.aiter_bytes():
            parts.append(part)
            if (size := size + len(part)) > MESSAGE_BYTES:
                raise httpx2.DecodingError(TOO_LARGE)
    response.headers.pop("content-encoding", None)
    whole = httpx2.Response(
        response.status_code,
        headers=response.headers,
        content=b"".join(parts),
        request=response.request,
    )
    whole.next_request = response.next_request
    return whole

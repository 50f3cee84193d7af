"""One client's session with a server at a web address, which stands where a process would.

When the connection drops or the server forgets the session, it ends as a process does at a crash,
and the relay opens another.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import JSONRPCError, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse

import tray
from tray.catalog import web
from tray.engine.instance import Exit, Instance, Reader, Trouble
from tray.engine.journal import Output
from tray.engine.launch import Launch
from tray.engine.remote import verdicts
from tray.engine.remote.attempt import CURRENT, Attempt
from tray.engine.remote.client import HELD, StubbingClient
from tray.engine.remote.route import Route
from tray.engine.remote.stamps import Stamps
from tray.protocol import changes, eras, messages
from tray.protocol.messages import Message

#: After a fault, for the other requests in flight to show whether the server has read them.
DRAIN_SECONDS = 0.5
#: A listen that is cut after this long was cut for being idle, and is simply sent again.
HEALTHY_SECONDS = 2.0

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
        self._outbox = asyncio.Queue[Attempt]()
        self._written = 0
        #: The requests in flight, by their `end`.
        self._attempts: dict[int, Attempt] = {}
        #: Where the last request ends that failed after the server may have read it.
        self._read_until = 0
        self._has_answered = self._had_stream = False
        self._trouble: Trouble | None = None
        #: Set while no request but a listen is unanswered; and while `initialize` is not.
        self._calm, self._opened = asyncio.Event(), asyncio.Event()
        self._flowing = asyncio.Event()
        for event in (self._calm, self._opened, self._flowing):
            event.set()

    async def start(self, launch: Launch) -> None:
        self._url = launch.url
        self.title = f"the session with {web.host_of(launch.url)}"
        self._client = StubbingClient(
            self._observe,
            transport=Route(launch.env),
            headers={"User-Agent": f"mcp-tray/{tray.__version__}"},
            auth=self._auth,
            trust_env=False,
        )
        self._client.headers.update(launch.headers)
        self.gone = asyncio.create_task(self._run())

    def write(self, line: bytes) -> None:
        self._written += len(line)
        if message := messages.parse(line):
            self._outbox.put_nowait(Attempt(message, self._written))

    def hold_output(self, hold: bool) -> None:
        (self._flowing.clear if hold else self._flowing.set)()

    async def _run(self) -> None:
        transport = streamable_http_client(
            self._url, http_client=self._client, keep_open_on_network_error=True
        )
        try:
            async with self._client, transport as streams, asyncio.TaskGroup() as group:
                receiving = group.create_task(self._receive_all(streams[0]))
                sending = group.create_task(self._send_all(streams[1]))
                await self._over.wait()
                sending.cancel()
                if self._reader:
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(self._calm.wait(), DRAIN_SECONDS)
                receiving.cancel()
        except Exception as error:  # Whatever the transport dies of, the client must hear of it.
            self._end(verdicts.trouble_of(error))
        read_until = max([self._read_until, *(it.end for it in self._working())])
        self._report(Exit(1, self._written - read_until, "lost its connection", self._trouble))

    # To the server.

    async def _send_all(self, outgoing: Any) -> None:
        while True:
            attempt = await self._outbox.get()
            await self._opened.wait()  # What follows `initialize` needs its session's id.
            CURRENT.set(attempt)
            metadata = ClientMessageMetadata(headers=self._stamps.for_message(attempt.message))
            await outgoing.send(SessionMessage(self._enter(attempt), metadata))

    def _enter(self, attempt: Attempt) -> JSONRPCRequest | JSONRPCResponse | JSONRPCNotification:
        """Returns its stub."""
        method = attempt.message.method
        if not method:
            return JSONRPCResponse(jsonrpc="2.0", id=attempt.end, result={})
        if attempt.is_request:
            attempt.began = time.monotonic()
            self._attempts[attempt.end] = attempt
            if method != eras.LISTEN:
                self._calm.clear()
            if method == eras.INITIALIZE:
                self._opened.clear()
            return JSONRPCRequest(jsonrpc="2.0", id=attempt.end, method=method)
        if method == eras.CANCELLED:
            self._cancel(attempt.message)
        return JSONRPCNotification(jsonrpc="2.0", method=method)

    def _cancel(self, cancel: Message, only: str = "") -> None:
        key = eras.params_of(cancel).request_id
        for attempt in list(self._attempts.values()):
            if attempt.message.key == key and only in ("", attempt.message.method):
                attempt.cancel()
                self._settle(attempt)

    def _observe(
        self, attempt: Attempt, request: httpx2.Request, outcome: httpx2.Response | Exception
    ) -> None:
        is_post = request.method == "POST"
        if attempt.is_request:
            if is_post:  # Not a GET that resumes its stream.
                setattr(attempt, "error" if isinstance(outcome, Exception) else "response", outcome)
        elif not is_post and isinstance(outcome, httpx2.Response) and outcome.is_success:
            self._had_stream = True
        # Some servers answer every GET with 404, so only the loss of a stream tells anything.
        elif (is_post or self._had_stream) and (it := verdicts.loss_in(attempt, request, outcome)):
            self._end(it, when_calm=not is_post)

    # From the server.

    async def _receive_all(self, incoming: Any) -> None:
        async for item in incoming:
            await self._flowing.wait()
            match getattr(item, "message", None):
                case JSONRPCNotification(params=dict(params)) if HELD in params:
                    message = self._client.held.pop(params[HELD])
                    self._pass(message)
                    if message.method == eras.CANCELLED:  # One way in which servers end a listen.
                        self._cancel(message, only=eras.LISTEN)
                case JSONRPCResponse(id=int(end), result=result) if HELD in result:
                    self._answered(end, self._client.held.pop(result[HELD]))
                case JSONRPCError(id=int(end)) if end in self._attempts:
                    self._failed(self._attempts[end], item)
        self._end(Trouble("url-dropped", may_pass=True))

    def _answered(self, end: int, answer: Message) -> None:
        if attempt := self._attempts.get(end):
            request = attempt.message
            if answer.key != request.key:  # An error may have none.
                answer = messages.replaced(answer, ("id",), request.key)
            self._has_answered |= bool(answer.result)
            self._stamps.learn(request, answer)
            self._pass(answer)
            self._settle(attempt)

    def _failed(self, attempt: Attempt, item: Any) -> None:
        request, response = attempt.message, attempt.response
        is_listen = request.method == eras.LISTEN
        # Only the transport's own errors have metadata.
        attempt.is_cut = bool(item.metadata and response and response.is_success)
        verdict = verdicts.verdict_on(attempt, self._url)
        if not verdict:
            summary = messages.error(None, item.message.error.code, item.message.error.message)
            own = response and messages.parse(messages.as_line(response.content))
            self._answered(attempt.end, own if own and own.error else summary)
        elif verdict.sentence and self._has_answered:
            sentence = f"{web.host_of(self._url)} {verdict.sentence}"
            self._pass(messages.error(request.key, messages.UNAVAILABLE, sentence))
        elif is_listen and attempt.is_cut and time.monotonic() - attempt.began > HEALTHY_SECONDS:
            self._outbox.put_nowait(Attempt(request, attempt.end))
            for line in changes.announcements(eras.CHANGING, request):  # It may have missed some.
                self._pass(messages.parse(line))
        else:
            if not (verdict.is_unread or is_listen):
                self._read_until = max(self._read_until, attempt.end)
            self._end(verdict.trouble, when_calm=is_listen)
        self._settle(attempt)

    def _pass(self, message: Message | None) -> None:
        if self._reader and message:
            self._reader.from_server(message)

    def _working(self) -> list[Attempt]:
        return [it for it in self._attempts.values() if it.message.method != eras.LISTEN]

    def _settle(self, attempt: Attempt) -> None:
        self._attempts.pop(attempt.end, None)
        if attempt.message.method == eras.INITIALIZE:
            self._opened.set()
        if all(it.message.method == eras.LISTEN for it in self._attempts.values()):
            self._calm.set()
            if self._trouble:
                self._over.set()

    def _end(self, trouble: Trouble, when_calm: bool = False) -> None:
        if not self._over.is_set():
            self._trouble = trouble
        if not when_calm or self._calm.is_set():
            self._over.set()

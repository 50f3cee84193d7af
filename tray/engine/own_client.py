"""A small client inside the engine, for `call` and for checking a server."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import tray
from tray.engine.visit import Visit
from tray.protocol import eras, frames, messages, tool_calls
from tray.protocol.ledger import Deliver
from tray.protocol.messages import Id, Message

V = TypeVar("V", bound=Visit)


class OwnClient(Generic[V]):
    def __init__(self, name: str, connect: Callable[[Deliver, Callable[[], None]], V]) -> None:
        self.connection = connect(self._receive, self._hung_up)
        self._info = {"name": name, "version": tray.__version__}
        self._meta: dict[str, Any] = {}
        self._ids = itertools.count(1)
        self._waiting: dict[Id | None, asyncio.Future[Message]] = {}

    async def open(self) -> Message:
        """The handshake comes first: a probe makes some older servers exit or fill their log."""
        params = {"protocolVersion": eras.LEGACY_VERSIONS[-1], "capabilities": {}}
        answer = await self.ask(eras.INITIALIZE, params | {"clientInfo": self._info})
        if answer.result:
            self._send(messages.notification(eras.INITIALIZED))
            return answer
        identity = {eras.VERSION_KEY: eras.MODERN_VERSION, eras.CAPABILITIES_KEY: {}}
        self._meta = {"_meta": identity | {eras.CLIENT_KEY: self._info}}
        discovered = await self.ask(eras.DISCOVER, {})
        return discovered if discovered.result else answer

    async def list_tools(self) -> None:
        """For the sake of what the engine learns on the way."""
        params: dict[str, Any] = {}
        for _ in range(tool_calls.PAGES):
            if not (cursor := tool_calls.next_cursor(await self.ask(eras.LIST_TOOLS, params))):
                return
            params = {"cursor": cursor}

    async def ask(self, method: str, params: dict[str, Any]) -> Message:
        key = next(self._ids)
        answer = self._waiting[key] = asyncio.Future[Message]()
        self._send(messages.request(key, method, params | self._meta))
        return await answer

    def _hung_up(self) -> None:
        for key in list(self._waiting):
            sentence = "The server's settings were changed during this call."
            self._receive(0, 0, messages.error(key, messages.UNAVAILABLE, sentence).line)

    def _send(self, message: Message) -> None:
        self.connection.relay.from_connector(frames.LINE, 0, message.line)

    def _receive(self, kind: int, ticket: int, line: bytes) -> None:
        if not (message := messages.parse(line)):
            return
        if not message.method:
            if (answer := self._waiting.pop(message.key, None)) and not answer.done():
                answer.set_result(message)
        elif message.key is not None:
            reply = messages.error(message.key, messages.METHOD_NOT_FOUND, "Nobody is here to ask.")
            if message.method == eras.PING:
                reply = messages.result(message.key, {})
            asyncio.get_running_loop().call_soon(self._send, reply)

"""Putting a client's requests and a server's log messages on the timeline.

The timeline says who called what, and how it went. The bodies stay in memory.
"""

import collections
import itertools
import os
import time
from typing import Any

import msgspec

from tray.engine.journal import Journal
from tray.protocol import eras, messages
from tray.protocol.messages import Id, Message
from tray.timeline.calls import Call, Outcome
from tray.timeline.entries import Kind

BODY_BYTES = 32 << 20
#: Roughly what keeping an exchange costs besides its two lines.
_EXCHANGE_BYTES = 300
#: Of other requests only the method is recorded: a resource's address is the user's data.
_NAMED = (eras.CALL_TOOL, "prompts/get")
_UNRECORDED = (eras.PING, eras.LISTEN)


class Bodies:
    """The latest requests and answers of all servers."""

    def __init__(self) -> None:
        # A timeline outlives the engine, and must not lead to another engine's call.
        prefix = os.urandom(3).hex()
        self._keys = (f"{prefix}-{number}" for number in itertools.count(1))
        self._kept: collections.OrderedDict[str, tuple[bytes, bytes]] = collections.OrderedDict()
        self._size = 0

    def keep(self, request: bytes, answer: bytes) -> str:
        key = next(self._keys)
        if (size := _size(request, answer)) <= BODY_BYTES:
            self._kept[key] = (request, answer)
            self._size += size
            while self._size > BODY_BYTES:
                self._size -= _size(*self._kept.popitem(last=False)[1])
        return key

    def get(self, key: str) -> tuple[bytes, bytes] | None:
        return self._kept.get(key)


def _size(request: bytes, answer: bytes) -> int:
    return len(request) + len(answer) + _EXCHANGE_BYTES


class _Named(msgspec.Struct):
    name: str = ""


class _Result(msgspec.Struct, rename="camel"):
    is_error: bool | None = False
    result_type: str = ""


class _LogMessage(msgspec.Struct):
    level: str = "info"
    logger: str | None = None
    data: Any = None


class CallLog:
    """For one connection."""

    def __init__(self, journal: Journal, bodies: Bodies) -> None:
        self._journal = journal
        self._bodies = bodies
        self._began: dict[Id | None, float] = {}

    def asked(self, request: Message) -> None:
        if request.method not in _UNRECORDED:
            self._began[request.key] = time.perf_counter()

    def finished(self, client: str, request: Message, answer: Message | None) -> None:
        if (began := self._began.pop(request.key, None)) is None:
            return
        named = messages.read(request.params, _Named) if request.method in _NAMED else None
        call = Call(
            request.method,
            named.name if named else "",
            outcome_of(answer),
            (time.perf_counter() - began) * 1000,
            self._bodies.keep(request.line, answer.line if answer else b""),
        )
        self._journal.note(str(call), client, Kind.CALL)

    def logged(self, client: str, notification: Message) -> None:
        if logged := messages.read(notification.params, _LogMessage):
            data = logged.data
            text = data if isinstance(data, str) else msgspec.json.encode(data).decode()
            source = f"{logged.logger}: " if logged.logger else ""
            self._journal.note(f"[{logged.level}] {source}{text}", client, Kind.LOG)


def outcome_of(answer: Message | None) -> Outcome:
    if answer is None:
        return Outcome.CANCELLED
    if not answer.result:
        return Outcome.ERROR
    result = messages.read(answer.result, _Result) or _Result()
    if result.result_type == "input_required":
        return Outcome.ASKED_BACK
    return Outcome.TOOL_ERROR if result.is_error else Outcome.OK

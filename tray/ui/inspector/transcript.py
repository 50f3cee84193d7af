"""The messages of a connection as they crossed the wire, and which call each belongs to."""

import collections
import time
from contextvars import ContextVar
from typing import Any

from tray.protocol import eras
from tray.ui.inspector.reports import Call, Message
from tray.ui.inspector.values import object_of
from tray.ui.words import clipped

MAX_MESSAGES = 1000
MAX_BYTES = 16 << 20
#: Past this, a call keeps only the latest of its messages in place of the one before.
MAX_FOR_CALL = 100

#: The call that the current task works for.
current_call: ContextVar[Call | None] = ContextVar("call", default=None)


class Transcript:
    """The session's thread writes. Any thread may take a `list` of `messages`."""

    def __init__(self) -> None:
        self.messages: collections.deque[Message] = collections.deque()
        self._bytes = 0
        #: Open requests by whether we sent them and their id: the method, and whose they are.
        self._open: dict[tuple[bool, object], tuple[str, set[Call]]] = {}

    def record(self, line: bytes, key: object, method: str, params: Any, *, sent: bool) -> None:
        params = object_of(params)
        if not method:
            asked, calls = self._open.pop((not sent, key), ("", set()))
            subject = f"Answer to {asked or 'an unknown request'}"
        else:
            subject = clipped(method, 80)
            calls = self._owners(key, params, sent)
            if key is not None:
                self._open[sent, key] = subject, calls
            elif method == eras.CANCELLED and isinstance(params.get("requestId"), int | str):
                self._open.pop((sent, params["requestId"]), None)
            if len(self._open) > MAX_MESSAGES:
                del self._open[next(iter(self._open))]
        message = Message(time.time(), sent, subject, line)
        for call in calls:
            call.messages[MAX_FOR_CALL - 1 :] = [message]
        self.messages.append(message)
        self._bytes += len(line)
        while self.messages[0] is not message and (
            len(self.messages) > MAX_MESSAGES or self._bytes > MAX_BYTES
        ):
            self._bytes -= len(self.messages.popleft().line)

    def _owners(self, key: object, params: dict[str, Any], sent: bool) -> set[Call]:
        if sent and (call := current_call.get()):
            return {call}
        if not sent and key is not None:
            # A legacy server's question does not say which call it is for.
            waiting = (calls for (ours, _), (_, calls) in self._open.items() if ours)
            return {call for calls in waiting for call in calls if not call.outcome}
        # The SDK uses a request's id as its progress token.
        about = params.get("progressToken", params.get("requestId"))
        found = self._open.get((True, about)) if isinstance(about, int | str) else None
        return found[1] if found else set()

"""Which of a legacy HTTP client's streams each message of its server's rides on.

Over HTTP each request has a stream, and the client may keep one more open for the rest. A server
on stdio knows nothing of that, and only its answers and its progress name a request. The rules:

- An answer goes with its request, or nowhere if that stream has closed.
- Progress goes with its request while that is open. A task's may come later.
- A log message or a question goes with the newest call. All the streams lead to one client, so a
  wrong guess does no harm.
- The rest goes on the standalone stream, or else on any, or else waits for one.
"""

import collections
from collections.abc import Callable

from tray.protocol import eras, messages
from tray.protocol.messages import Id, Message

#: Of messages that wait for a stream. Past this the oldest are dropped.
WAITING_BYTES = 1 << 20
#: In this era only an answer ends a stream, so the SDKs give this one to a cancelled request.
REQUEST_CANCELLED = -32800


class Streams:
    def __init__(self, send: Callable[[Id | None, Message], None]) -> None:
        """`send` is given the id of the request whose stream it is, or None for the standalone."""
        self._send = send
        self._requests: dict[Id, Message] = {}
        self._has_standalone = False
        self._waiting: collections.deque[Message] = collections.deque()
        self._waiting_bytes = 0

    def from_client(self, message: Message) -> None:
        if message.method == eras.CANCELLED:
            key = eras.params_of(message).request_id
            self.from_server(messages.error(key, REQUEST_CANCELLED, "The request was cancelled."))
        elif message.method and message.key is not None:
            self._requests[message.key] = message
            self._send_waiting()

    def lose(self, request: Message) -> None:
        """Its stream has closed. In this era that cancels nothing."""
        if request.key is not None and self._requests.get(request.key) is request:
            del self._requests[request.key]

    def set_standalone(self, is_open: bool) -> None:
        self._has_standalone = is_open
        self._send_waiting()

    def fail_all(self, sentence: str) -> None:
        for key in list(self._requests):
            self.from_server(messages.error(key, messages.UNAVAILABLE, sentence))

    def from_server(self, message: Message) -> None:
        if not message.method:
            if message.key in self._requests:
                del self._requests[message.key]
                self._send(message.key, message)
        elif (key := self._related_to(message)) is not None:
            self._send(key, message)
        elif self._has_standalone:
            self._send(None, message)
        elif self._requests:
            self._send(next(reversed(self._requests)), message)
        else:
            self._waiting.append(message)
            self._waiting_bytes += len(message.line)
            while self._waiting_bytes > WAITING_BYTES:
                self._waiting_bytes -= len(self._waiting.popleft().line)

    def _related_to(self, message: Message) -> Id | None:
        if message.method == eras.PROGRESS:
            return self._owner_of(message)
        if message.key is not None or message.method in (eras.LOG_MESSAGE, eras.CANCELLED):
            return self._newest_call()
        return None

    def _owner_of(self, progress: Message) -> Id | None:
        token = eras.params_of(progress).progress_token
        for key, request in self._requests.items():
            if token is not None and eras.params_of(request).meta.get("progressToken") == token:
                return key
        return None

    def _newest_call(self) -> Id | None:
        requests = reversed(self._requests.items())
        return next((key for key, it in requests if it.method not in eras.HOUSEKEEPING), None)

    def _send_waiting(self) -> None:
        if self._waiting:
            waiting, self._waiting, self._waiting_bytes = self._waiting, collections.deque(), 0
            for message in waiting:
                self.from_server(message)

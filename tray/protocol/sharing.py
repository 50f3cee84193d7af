"""Several clients, the *guests*, as one client of one process, the *host*.

Each guest has a relay of its own in front of this, and the host has one behind it. So crashes,
outages and replays are none of our business here. Keeping the guests apart is:

- Ids and progress tokens are replaced on the way in and put back on the way out.
- What a server says or asks without naming a request goes to the one guest that has a call in
  flight. If that could be several, or none, it goes to nobody.
- The host is told of no roots, and is opened with the handshake unless it has only the new era.
"""

import itertools
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import msgspec

from tray.protocol import eras, messages
from tray.protocol.messages import Id, Message
from tray.protocol.standin import Known

G = TypeVar("G")

#: A server may go on with a cancelled call for a while, and ask about it.
CANCELLED_SECONDS = 60.0
UNCLEAR = "This server is shared, and MCP Tray cannot tell which client the question is for."
NO_ROOTS = "This server is shared, so no client's folders apply to it."
_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
_OPENING_ID = 0
_TOKEN = ("params", "_meta", "progressToken")


class _Call(msgspec.Struct, Generic[G], frozen=True):
    guest: G
    key: Id
    method: str
    #: The guest's progress token, and the resource that it subscribes to.
    token: Any
    uri: Any


class _Level(msgspec.Struct):
    level: str = ""


class Sharing(Generic[G]):
    def __init__(
        self,
        known: Known,
        to_host: Callable[[Message], None],
        to_guest: Callable[[G, Message], None],
    ) -> None:
        """Neither function may call back before it returns."""
        self._known = known
        self._to_host = to_host
        self._to_guest = to_guest
        self._ids = itertools.count(_OPENING_ID + 1)
        #: With the level of log messages that each has asked for.
        self._guests: dict[G, int] = {}
        self._calls: dict[Id, _Call[G]] = {}
        self._questions: dict[Id, G] = {}
        self._subscribers: dict[str, set[G]] = {}
        #: The oldest first.
        self._cancelled_at: dict[G, float] = {}
        self._opened: Message | None = None
        #: Until the host has answered the handshake.
        self._waiting: list[tuple[G, Message]] | None = None

    def open(self, client: dict[str, str]) -> None:
        """With the handshake. Without this, requests pass as they are, as the new era has it."""
        self._waiting = []
        capabilities: dict[str, object] = {"sampling": {}, "elicitation": {"form": {}, "url": {}}}
        params = {"protocolVersion": eras.LEGACY_VERSIONS[-1], "capabilities": capabilities}
        self._to_host(
            messages.request(_OPENING_ID, eras.INITIALIZE, params | {"clientInfo": client})
        )

    def join(self, guest: G) -> None:
        self._guests[guest] = 0

    def leave(self, guest: G, now: float) -> None:
        del self._guests[guest]
        if self._waiting:
            self._waiting = [each for each in self._waiting if each[0] != guest]
        for own in [own for own, call in self._calls.items() if call.guest == guest]:
            self._cancel(own, now)
        for key in [key for key, asked in self._questions.items() if asked == guest]:
            del self._questions[key]
            self._to_host(messages.error(key, messages.UNAVAILABLE, "The client has left."))
        for uri in list(self._subscribers):
            if self._unsubscribe(guest, uri):
                self._to_host(messages.request(next(self._ids), eras.UNSUBSCRIBE, {"uri": uri}))

    # From a guest.

    def from_guest(self, guest: G, message: Message, now: float) -> None:
        key, method = message.key, message.method
        if self._waiting is not None:
            self._waiting.append((guest, message))
        elif not method:
            if key is not None and self._questions.get(key) == guest:
                del self._questions[key]
                self._to_host(message)
        elif key is not None:
            self._request(guest, key, message)
        elif method == eras.CANCELLED:
            wanted = (guest, eras.params_of(message).request_id)
            for own in [own for own, it in self._calls.items() if (it.guest, it.key) == wanted]:
                self._cancel(own, now)
        elif method not in (eras.INITIALIZED, eras.ROOTS_CHANGED):
            self._to_host(message)

    def _request(self, guest: G, key: Id, request: Message) -> None:
        params, method = eras.params_of(request), request.method
        if self._opened and method == eras.INITIALIZE:
            self._to_guest(guest, messages.result(key, self._opening_for(params.protocol_version)))
        elif self._opened and method == eras.DISCOVER:
            self._to_guest(guest, messages.error(key, messages.METHOD_NOT_FOUND, "Use initialize."))
        elif method == eras.UNSUBSCRIBE and not self._unsubscribe(guest, str(params.uri)):
            self._to_guest(guest, messages.result(key, {}))
        else:
            own = next(self._ids)
            token = params.meta.get("progressToken")
            self._calls[own] = _Call(guest, key, method, token, params.uri)
            if method == eras.SUBSCRIBE:
                self._subscribers.setdefault(str(params.uri), set()).add(guest)
            if method == eras.SET_LEVEL and (level := _level_of(request)) is not None:
                self._guests[guest] = level + 1
                lowest = min(filter(None, self._guests.values())) - 1
                request = messages.replaced(request, ("params", "level"), _LEVELS[lowest])
            if token is not None:
                request = messages.replaced(request, _TOKEN, own)
            self._to_host(messages.replaced(request, ("id",), own))

    def _opening_for(self, version: object) -> dict[str, Any]:
        assert self._opened
        result = self._known.openings.get(eras.INITIALIZE)
        result = result or messages.read(self._opened.result, dict[str, Any]) or {}
        agreed = [
            it for it in eras.LEGACY_VERSIONS if it in (version, result.get("protocolVersion"))
        ]
        offered = result.get("capabilities")
        # In the old era any client of a process can list and read all of its tasks.
        capabilities = (
            {k: v for k, v in offered.items() if k != "tasks"} if isinstance(offered, dict) else {}
        )
        return (
            result
            | {"capabilities": capabilities}
            | ({"protocolVersion": agreed[0]} if agreed else {})
        )

    def _cancel(self, own: Id, now: float) -> None:
        call = self._calls.pop(own)
        if call.method not in eras.HOUSEKEEPING:
            self._forget_old_cancels(now)
            self._cancelled_at.pop(call.guest, None)
            self._cancelled_at[call.guest] = now
        self._to_host(messages.notification(eras.CANCELLED, {"requestId": own}))

    def _unsubscribe(self, guest: G, uri: str) -> bool:
        """Whether nobody is left."""
        subscribers = self._subscribers.get(uri, set())
        subscribers.discard(guest)
        if not subscribers:
            self._subscribers.pop(uri, None)
        return not subscribers

    # From the host.

    def from_host(self, message: Message, now: float) -> None:
        key = message.key
        if not message.method:
            self._answer(key, message, now)
        elif key is None:
            self._notification(message, now)
        elif message.method == eras.PING:
            self._to_host(messages.result(key, {}))
        elif message.method == eras.LIST_ROOTS:
            self._to_host(messages.error(key, messages.METHOD_NOT_FOUND, NO_ROOTS))
        elif (guest := self._only_caller(now)) is None:
            self._to_host(messages.error(key, messages.UNAVAILABLE, UNCLEAR))
        else:
            self._questions[key] = guest
            self._to_guest(guest, message)

    def _answer(self, key: Id | None, answer: Message, now: float) -> None:
        if key == _OPENING_ID and (waiting := self._waiting) is not None:
            self._waiting = None
            if answer.result:
                self._opened = answer
                self._to_host(messages.notification(eras.INITIALIZED))
            for guest, message in waiting:
                self.from_guest(guest, message, now)
        elif key is not None and (call := self._calls.pop(key, None)):
            if call.method == eras.SUBSCRIBE and not answer.result:
                self._unsubscribe(call.guest, str(call.uri))
            if call.method == eras.LISTEN and answer.result:
                answer = messages.replaced(
                    answer, ("result", "_meta", eras.SUBSCRIPTION_KEY), call.key
                )
            self._to_guest(call.guest, messages.replaced(answer, ("id",), call.key))

    def _notification(self, message: Message, now: float) -> None:
        params, method = eras.params_of(message), message.method
        if (listen := eras.subscription_of(message)) is not None:
            if call := self._calls.get(listen):
                path: tuple[str, ...] = ("params", "_meta", eras.SUBSCRIPTION_KEY)
                self._to_guest(call.guest, messages.replaced(message, path, call.key))
        elif method == eras.PROGRESS:
            call = None if params.progress_token is None else self._calls.get(params.progress_token)
            if call and call.token is not None:
                path = ("params", "progressToken")
                self._to_guest(call.guest, messages.replaced(message, path, call.token))
        elif method == eras.CANCELLED:
            self._host_cancelled(params.request_id, message)
        else:
            for guest in self._audience(message, str(params.uri), now):
                self._to_guest(guest, message)

    def _host_cancelled(self, key: Id | None, cancel: Message) -> None:
        if key in self._questions:
            self._to_guest(self._questions.pop(key), cancel)
        elif key in self._calls and self._calls[key].method == eras.LISTEN:
            call = self._calls.pop(key)
            self._to_guest(call.guest, messages.replaced(cancel, ("params", "requestId"), call.key))

    def _audience(self, notification: Message, uri: str, now: float) -> list[G]:
        if notification.method.endswith("/list_changed"):
            return list(self._guests)
        if notification.method == eras.RESOURCE_UPDATED:
            # An update may name a part of what was subscribed to.
            parts = (it for it in self._subscribers if f"{uri}/".startswith(f"{it.rstrip('/')}/"))
            return list({guest for it in parts for guest in self._subscribers[it]})
        guest = self._only_caller(now)
        level = _level_of(notification) if notification.method == eras.LOG_MESSAGE else None
        if guest is None or (level is not None and level + 1 < self._guests[guest]):
            return []
        return [guest]

    def _forget_old_cancels(self, now: float) -> None:
        cancels = self._cancelled_at
        while cancels and now - next(iter(cancels.values())) >= CANCELLED_SECONDS:
            del cancels[next(iter(cancels))]

    def _only_caller(self, now: float) -> G | None:
        self._forget_old_cancels(now)
        callers = {it.guest for it in self._calls.values() if it.method not in eras.HOUSEKEEPING}
        is_clear = len(callers) == 1 and self._cancelled_at.keys() <= callers
        return callers.pop() if is_clear else None


def _level_of(message: Message) -> int | None:
    level = (messages.read(message.params, _Level) or _Level()).level
    return _LEVELS.index(level) if level in _LEVELS else None

"""Answering in a server's place while it is off, broken or slow to start."""

from collections.abc import Callable
from typing import Any

import msgspec

from tray.protocol import eras, messages
from tray.protocol.messages import Message

#: Resource lists are the user's data, so only these are remembered.
_REMEMBERED_LISTS = (eras.LIST_TOOLS, eras.LIST_PROMPTS)
_REMEMBERED_BYTES = 4 << 20
_REMEMBERED_ITEMS = 10_000


class Outage(msgspec.Struct, frozen=True):
    """Why there is no process."""

    sentence: str
    #: Go on listing the last known tools, so that mending the server needs no new list.
    keeps_lists: bool = False
    #: Try a new process when the client asks for real work.
    retries: bool = False


class Known(msgspec.Struct):
    """What a server last said about itself."""

    #: The results of `initialize` and `server/discover`, by method.
    openings: dict[str, dict[str, Any]] = {}
    #: The items of each list, by method.
    lists: dict[str, list[Any]] = {}
    #: By method: the one audience that has been given that list. A server may fit a list to a
    #: client's project or keys, and it is then no business of another's.
    private: dict[str, str] = {}
    #: It has refused the handshake, and not because of a probe.
    is_modern_only: bool = False

    def may_show(self, audience: str) -> bool:
        return all(owner == audience for owner in self.private.values())

    def learn(
        self, request: Message, answer: Message, masked: Callable[[Any], Any], audience: str
    ) -> bool:
        """Whether anything is new. Some servers put their settings into a description."""
        method = request.method
        is_opening = method in eras.OPENINGS
        if not (is_opening or method in _REMEMBERED_LISTS) or len(answer.line) > _REMEMBERED_BYTES:
            return False
        result: dict[str, Any] | None = masked(messages.read(answer.result, dict[str, Any]))
        if result is None:
            return method == eras.DISCOVER and self.openings.pop(method, None) is not None
        if is_opening:
            changed = self.openings.get(method) != result
            self.openings[method] = result
            return changed
        items = result.get(eras.LISTS[method])
        if not isinstance(items, list):
            return False
        before = self.lists.get(method)
        if eras.params_of(request).cursor is not None and before:
            names = {_name(item) for item in before}
            items = before + [item for item in items if _name(item) not in names]
        self.lists[method] = items[:_REMEMBERED_ITEMS]
        is_new, owner = before != self.lists[method], self.private.pop(method, "")
        if audience and (is_new or owner == audience):
            self.private[method] = audience
        return is_new or owner != self.private.get(method, "")


def _name(item: object) -> str:
    return str(item.get("name") if isinstance(item, dict) else item)


def answer(request: Message, server: str, outage: Outage, known: Known) -> Message:
    """To anything but a listen, which has no answer."""
    method = request.method
    if method == eras.INITIALIZE:
        return messages.result(request.key, _initialize_result(request, server, outage, known))
    if method == eras.DISCOVER:
        if eras.DISCOVER in known.openings:
            return messages.result(
                request.key,
                known.openings[eras.DISCOVER] | {"ttlMs": 0, "instructions": _reason(outage)},
            )
        # An error makes the client fall back to `initialize`, which nearly every server takes.
        return messages.error(request.key, messages.METHOD_NOT_FOUND, outage.sentence)
    if method in eras.LISTS:
        first_page = eras.params_of(request).cursor is None
        return listing(
            request, known.lists.get(method, []) if outage.keeps_lists and first_page else []
        )
    if method in eras.HOUSEKEEPING:
        return _result(request, {})
    return refusal(request, outage.sentence)


def refusal(request: Message, sentence: str) -> Message:
    if request.method == eras.CALL_TOOL and eras.params_of(request).task is None:
        # As a tool's failure the sentence reaches the model, which can tell the user.
        content = [{"type": "text", "text": messages.printable(sentence)}]
        return _result(request, {"content": content, "isError": True})
    return messages.error(request.key, messages.UNAVAILABLE, sentence)


def listing(request: Message, items: list[Any]) -> Message:
    caching = {"ttlMs": 0, "cacheScope": "private"} if eras.is_modern(request) else {}
    return _result(request, {eras.LISTS[request.method]: items, **caching})


def _result(request: Message, value: dict[str, Any]) -> Message:
    era = {"resultType": "complete"} if eras.is_modern(request) else {}
    return messages.result(request.key, value | era)


def _initialize_result(request: Message, server: str, outage: Outage, known: Known) -> object:
    last = known.openings.get(eras.INITIALIZE, {})
    # The lower of what the client asks for and what the server chose last time.
    offered = (eras.params_of(request).protocol_version, last.get("protocolVersion"))
    agreed = [version for version in eras.LEGACY_VERSIONS if version in offered]
    return {
        "capabilities": {name: {} for name in eras.CHANGING},
        "serverInfo": {"name": messages.printable(server), "version": "unknown"},
        **last,
        "protocolVersion": agreed[0] if agreed else eras.LEGACY_VERSIONS[-1],
        "instructions": _reason(outage),
    }


def _reason(outage: Outage) -> str:
    """In place of the server's last instructions, which may have been about another client.

    A client keeps instructions for the whole connection, so these must stay true afterwards.
    """
    reason = f"When this connection opened, the server was not available: {outage.sentence}"
    return messages.printable(reason)

"""What a client has set up on its connection, and a new process must therefore be told."""

from typing import Any

from tray.protocol import eras, messages
from tray.protocol.messages import Message

_ORDER = (eras.INITIALIZE, eras.INITIALIZED, eras.SET_LEVEL, eras.SUBSCRIBE)


class Opening:
    def __init__(self) -> None:
        #: The client's name for itself.
        self.client = ""
        #: A modern client's `_meta`. A probe does not set it: `initialize` may still follow.
        self.identity: dict[str, Any] = {}
        self._kept: dict[tuple[str, str], tuple[Message, int]] = {}

    @property
    def initialize(self) -> Message | None:
        kept = self._kept.get((eras.INITIALIZE, ""))
        return kept[0] if kept else None

    @property
    def is_made(self) -> bool:
        return bool(self.identity or self.initialize)

    def notice(self, request: Message) -> None:
        """Learn who the client is, and its era, from any of its requests."""
        self.client = self.client or eras.client_name(request)
        if request.method not in eras.OPENINGS:
            self.identity = eras.identity_of(request)

    def record(self, message: Message, ticket: int) -> tuple[bool, int]:
        """Take in a message that succeeded: is it to be kept, and which ticket does it outdate?"""
        method = eras.SUBSCRIBE if message.method == eras.UNSUBSCRIBE else message.method
        if method not in _ORDER:
            return False, 0
        slot = (method, str(eras.params_of(message).uri) if method == eras.SUBSCRIBE else "")
        _, outdated = self._kept.pop(slot, (None, 0))
        if keep := method == message.method:
            self._kept[slot] = (message, ticket)
        return keep, outdated

    def character(self) -> list[Any]:
        """What a server may fit its lists to: the client's name and capabilities, and the era."""
        asked = messages.read(self.initialize.params, dict[str, Any]) if self.initialize else None
        offered = asked.get("capabilities") if asked else self.identity.get(eras.CAPABILITIES_KEY)
        return [self.client, offered, bool(asked)]

    @property
    def has_subscriptions(self) -> bool:
        return any(method == eras.SUBSCRIBE for method, _ in self._kept)

    def request(self, method: str, **params: Any) -> Message:
        """As this client would make it."""
        return messages.request(
            0, method, params | ({"_meta": self.identity} if self.identity else {})
        )

    def after_initialize(self) -> list[Message]:
        later = (message for message, _ in self._kept.values() if message is not self.initialize)
        return sorted(later, key=lambda message: _ORDER.index(message.method))

"""Whether a client that ignores `list_changed` still has the server's real tools."""

from typing import Any

import msgspec

from tray.protocol import messages
from tray.protocol.messages import Message


class _Listed(msgspec.Struct):
    tools: list[Any]


class ShownTools:
    def __init__(self) -> None:
        self._first: int | None = None
        self.are_outdated = False

    @property
    def exist(self) -> bool:
        return self._first is not None

    def show(self, answer: Message, is_current: bool) -> None:
        """`is_current`: the answer is the server's own, not ours in its place."""
        if listed := messages.read(answer.result, _Listed):
            digest = hash(msgspec.json.encode(listed.tools, order="sorted"))
            if self._first is None:
                self._first = digest
            if is_current:
                self.are_outdated = digest != self._first

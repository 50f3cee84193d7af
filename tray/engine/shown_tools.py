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

    def note_shown(self, answer: Message) -> None:
        """It may be the server's list, or ours in its place."""
        if self._first is None:
            self._first = _digest(answer)

    def compare(self, answer: Message) -> None:
        """With the server's own list."""
        self.are_outdated = self.exist and _digest(answer) not in (None, self._first)


def _digest(answer: Message) -> int | None:
    listed = messages.read(answer.result, _Listed)
    return hash(msgspec.json.encode(listed.tools, order="sorted")) if listed else None

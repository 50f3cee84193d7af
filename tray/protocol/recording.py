"""A server's answers to one client's opening and lists, kept so that it need not run for them."""

import hashlib
from typing import Any

import msgspec

from tray.protocol import eras, messages
from tray.protocol.messages import Message
from tray.protocol.opening import Opening

#: Not the resource lists, which are the user's data.
RECORDED = (eras.INITIALIZE, eras.DISCOVER, eras.LIST_TOOLS, eras.LIST_PROMPTS)
ANSWER_BYTES = 1 << 20
ANSWERS = 64


class Answer(msgspec.Struct, frozen=True):
    #: When the server last gave it, in seconds since the epoch.
    time: float
    #: With 0 as its id.
    line: str


class Recording(msgspec.Struct):
    answers: dict[str, Answer] = {}
    #: The server's own files when it gave them: each path, and its size and times.
    files: dict[str, tuple[int, ...]] = {}
    #: Whether it may be at work with no call. None: we have not yet looked.
    works_alone: bool | None = None

    def recall(self, request: Message, opening: Opening) -> tuple[float, Message] | None:
        answer = self.answers.get(_question(request, opening))
        if not answer or request.key is None or not (kept := messages.parse(answer.line.encode())):
            return None
        return answer.time, messages.replaced(kept, ("id",), request.key)

    def record(self, request: Message, answer: Message, opening: Opening, now: float) -> None:
        question = _question(request, opening)
        # A server that lacks a method or an era will go on lacking it. Any other error may pass.
        is_lasting = answer.result or messages.failure_of(answer).code in eras.WRONG_ERA
        self.answers.pop(question, None)
        if is_lasting and len(answer.line) <= ANSWER_BYTES and len(self.answers) < ANSWERS:
            self.answers[question] = Answer(now, messages.with_id(answer, 0).decode())


def client_of(request: Message) -> list[Any]:
    """From its first request: all that a server is told about a client."""
    if request.method == eras.INITIALIZE:
        return [_without_meta(request)]
    return [eras.identity_of(request)]


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def _question(request: Message, opening: Opening) -> str:
    asker = opening.initialize if request.method in eras.LISTS else None
    return digest(request.method, _without_meta(request), client_of(asker or request))


def _without_meta(request: Message) -> dict[str, Any]:
    params = messages.read(request.params, dict[str, Any]) or {}
    return {name: value for name, value in params.items() if name != "_meta"}

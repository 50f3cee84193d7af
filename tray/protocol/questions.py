"""The requests that a legacy server makes of its client: sampling, elicitation, roots.

Each new process counts its ids from the start again. So that a late answer to a dead process's
question cannot be taken for the answer to a new one, a clashing id is replaced on the way.
"""

import itertools

from tray.protocol import eras, messages
from tray.protocol.messages import Id, Message

#: Past this many unanswered questions the oldest is forgotten.
OPEN_QUESTIONS = 1000


class Questions:
    def __init__(self, prefix: str) -> None:
        """`prefix` starts the ids that we make up, and differs for each engine."""
        self._aliases = (f"{prefix}-q{number}" for number in itertools.count(1))
        #: The server's id, by the id that the client saw.
        self._open: dict[Id, Id] = {}
        self._abandoned: set[Id] = set()
        self._any_id_may_clash = False

    def ask(self, question: Message, key: Id) -> bytes:
        """The line for the client; empty for a repeat of an open question."""
        if key in self._open.values():
            return b""
        shown = next(self._aliases) if self._any_id_may_clash or key in self._abandoned else key
        if len(self._open) >= OPEN_QUESTIONS:
            self._abandon(next(iter(self._open)))
        self._open[shown] = key
        return question.line if shown == key else messages.with_id(question, shown)

    def answer(self, answer: Message) -> bytes:
        """The line for the server; empty if it is no longer waiting."""
        if answer.key is None or (key := self._open.pop(answer.key, None)) is None:
            return b""
        return answer.line if key == answer.key else messages.with_id(answer, key)

    def withdraw(self, cancel: Message, key: Id | None) -> bytes:
        """The line for the client when the server cancels; empty if `key` is no question."""
        shown = next((shown for shown, own in self._open.items() if own == key), None)
        if shown is None:
            return b""
        self._abandon(shown)
        if shown == key:
            return cancel.line
        return messages.replaced(cancel, ("params", "requestId"), shown).line

    def abandon_all(self, reason: str) -> list[bytes]:
        """The process has gone: the lines that close the client's dialogs."""
        cancels = [{"requestId": key, "reason": messages.printable(reason)} for key in self._open]
        for shown in list(self._open):
            self._abandon(shown)
        return [messages.notification(eras.CANCELLED, params).line for params in cancels]

    def distrust_all_ids(self) -> None:
        """For when we cannot know which questions the client still holds."""
        self._any_id_may_clash = True
        self._abandoned.clear()

    def _abandon(self, shown: Id) -> None:
        del self._open[shown]
        self._abandoned.add(shown)
        if len(self._abandoned) > OPEN_QUESTIONS:
            self.distrust_all_ids()

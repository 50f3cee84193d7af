"""What a relay needs from its owner, and tells it."""

import enum

from tray.protocol.ledger import Deliver
from tray.protocol.messages import Message


class Hold(enum.Enum):
    HOLD = enum.auto()


HOLD = Hold.HOLD


class Ports:
    """As it stands, the owner of a relay that never has a process. No method may call the relay."""

    def __init__(self, to_client: Deliver) -> None:
        self.to_client = to_client

    def to_server(self, line: bytes) -> None: ...

    def start_process(self) -> None:
        """Answer later with `process_started`, or with `process_lost` and a decision."""

    def came_up(self) -> None:
        """The process has answered for the first time."""

    def opening_refused(self, reason: str) -> None:
        """The process cannot serve the era in which the client has opened."""

    def screen(self, message: Message) -> str | Hold:
        """Of all that a client sends: a sentence refuses it, and HOLD awaits `release`."""
        return ""

    def last_check(self, call: Message) -> str | Hold:
        """Of a tool call, as it is about to be written. HOLD awaits `send_held`."""
        return ""

    def present(self, request: Message, answer: Message) -> Message:
        """The answer as this client is to see it."""
        return answer

    def asked(self, request: Message) -> None:
        """The client has made a request."""

    def recall(self, request: Message) -> Message | None:
        """While the relay is dozing: an answer that spares a process."""
        return None

    def finished(self, request: Message, answer: Message | None) -> None:
        """It has had its answer, from the server or from us. None: it was cancelled."""

    def served(self, request: Message, answer: Message) -> None:
        """The server itself has answered."""

    def notified(self, notification: Message) -> None:
        """The server has sent this to the client."""

    def questioned(self, question: Message) -> None:
        """The server has asked this of the client."""

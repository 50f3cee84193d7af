"""Answering the client when no engine can be had, by the same rules as for a server that is off."""

from tray.protocol.ledger import Deliver
from tray.protocol.messages import Message
from tray.protocol.relay import Relay
from tray.protocol.standin import Known, Outage


class _NoServer:
    def __init__(self, deliver: Deliver) -> None:
        self.to_client = deliver

    # A suspended relay has no process to write to, ask for or tell of.
    def to_server(self, line: bytes) -> None: ...

    def start_process(self) -> None: ...

    def came_up(self) -> None: ...

    def opening_refused(self, reason: str) -> None: ...

    def answered(self, request: Message, answer: Message, by_server: bool) -> None: ...


def answer_alone(
    server: str, sentence: str, held: dict[int, tuple[int, bytes]], deliver: Deliver
) -> None:
    relay = Relay(_NoServer(deliver), server, Known(), prefix="")
    relay.suspend(Outage(sentence))
    for ticket, (kind, line) in held.items():
        relay.from_connector(kind, ticket, line)

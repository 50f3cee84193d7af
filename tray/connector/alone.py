"""Answering the client when no engine can be had, by the same rules as for a server that is off."""

from tray.protocol.ledger import Deliver
from tray.protocol.ports import Ports
from tray.protocol.relay import Relay
from tray.protocol.standin import Known, Outage


def answer_alone(
    server: str, sentence: str, held: dict[int, tuple[int, bytes]], deliver: Deliver
) -> None:
    relay = Relay(Ports(deliver), server, Known(), prefix="")
    relay.suspend(Outage(sentence))
    for ticket, (kind, line) in held.items():
        relay.from_connector(kind, ticket, line)

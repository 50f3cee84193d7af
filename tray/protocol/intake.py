"""From a client's line to the entries that a relay routes. What is no message is answered here."""

from tray.protocol import frames, messages
from tray.protocol.ledger import Batch, Entry, Ledger

TOO_LARGE = "The message is larger than 64 MiB, which is the most that MCP Tray passes on."


def entries_in(kind: int, ticket: int, line: bytes, ledger: Ledger) -> list[Entry]:
    if kind == frames.OVERLONG:
        key, is_answer = messages.overlong_envelope(line)
        refusal = messages.error(key, messages.INVALID_REQUEST, TOO_LARGE)
        if is_answer:  # Then it is the server that is waiting.
            return [Entry(refusal, ticket)]
        ledger.tell(refusal.line, ticket)
    elif message := messages.parse(line):
        return [Entry(message, ticket)]
    elif members := messages.parse_batch(line):
        batch = Batch(ticket, len(members))
        return [Entry(member, 0, batch) for member in members]
    else:
        complaint = messages.error(None, messages.PARSE_ERROR, "That line is not JSON-RPC.")
        ledger.tell(complaint.line if line.strip() else b"", ticket)
    return []

"""What crosses the private socket: frames of a kind, a number and a payload.

A connector outlives upgrades, so a new engine must understand an old one: never reuse a kind, and
only add fields to the end of a greeting's head. The connector imports this.

The connector numbers each of the client's lines (a *ticket*) and holds it until the engine says to
forget it. Whatever it holds when an engine dies is all that the next engine needs: calls to fail,
and an opening to replay. So the connector itself never has to read a message.
"""

import struct

HEADER = struct.Struct("<BQI")

# To the engine, first: a `Greeting`. It answers WELCOME, REFUSAL or OUTDATED.
HELLO = 1
WELCOME = 2
#: The engine is older than its caller, who may now send RETIRE.
OUTDATED = 3
RETIRE = 4

# From a front end, and the answers.
REQUEST = 10
RESULT = 11
REFUSAL = 12
EVENT = 13

# From a connector. The number is a ticket, the payload a line of the client's.
LINE = 20
OVERLONG = 21
#: A line that an earlier engine said to keep.
KEPT = 22
#: A line that an earlier engine was given and did not finish with.
LOST = 23
#: First of all: the client was here before this engine.
RESUME = 24
#: The client has closed its output.
END = 25

# To a connector. The payload, if any, is for the client; the ticket, if any, is dealt with so.
FORGET = 30
KEEP = 31
#: The user has stopped everything: start no engine.
STOPPED = 32

Frame = tuple[int, int, bytes]

#: Up to here, one copy costs less than a second system call.
_JOIN_BYTES = 64 << 10


def encode(kind: int, number: int, payload: bytes) -> tuple[bytes, ...]:
    header = HEADER.pack(kind, number, len(payload))
    return (header + payload,) if len(payload) < _JOIN_BYTES else (header, payload)


class FrameSplitter:
    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._missing = 0

    def feed(self, data: bytes) -> list[Frame]:
        if self._parts:
            self._parts.append(data)
            self._missing -= len(data)
            if self._missing > 0:
                return []
            data = b"".join(self._parts)
            self._parts = []
        found = []
        start = 0
        while start < len(data):
            body = end = start + HEADER.size
            if body <= len(data):
                kind, number, length = HEADER.unpack_from(data, start)
                end += length
            if end > len(data):
                self._parts = [data[start:]]
                self._missing = end - len(data)
                break
            found.append((kind, number, data[body:end]))
            start = end
        return found


class Greeting:
    """Who is calling: a connector for `server`, or a front end if that is empty."""

    def __init__(self, version: str, server: str, cwd: str, env: dict[str, str]) -> None:
        self.version = version
        self.server = server
        self.cwd = cwd
        self.env = env

    def encode(self) -> bytes:
        head = [self.version, self.server, self.cwd]
        fields = [str(len(head)), *head, *(part for pair in self.env.items() for part in pair)]
        return "\0".join(fields).encode(errors="surrogatepass")

    @classmethod
    def decode(cls, payload: bytes) -> "Greeting":
        count, *fields = payload.decode(errors="surrogatepass").split("\0")
        version, server, cwd = fields[:3]
        pairs = fields[int(count) :]
        return cls(version, server, cwd, dict(zip(pairs[::2], pairs[1::2], strict=True)))

    def is_newer_than(self, version: str) -> bool:
        return _release(self.version) > _release(version)


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]

"""The text of an entry about a call: `tools/call add_numbers: ok in 1.2 ms #3fa9c1-17`."""

import enum
import re

import msgspec

#: A method or a tool's name is the client's text, so it is cut, and kept to one line.
_NAME_LENGTH = 200


class Outcome(enum.StrEnum):
    OK = "ok"
    #: A result with `isError`.
    TOOL_ERROR = "tool error"
    #: A JSON-RPC error.
    ERROR = "error"
    CANCELLED = "cancelled"
    #: The server needs more from the client, which then calls again.
    ASKED_BACK = "asked back"


_TEXT = re.compile(rf"(\S*) ?(.*): ({'|'.join(Outcome)}) in (\d+\.\d) ms #(\S+)")


class Call(msgspec.Struct, frozen=True, gc=False):
    method: str
    #: Of the tool or the prompt. Empty for other methods.
    name: str
    outcome: Outcome
    milliseconds: float
    #: Finds the request and the answer for as long as the engine has them in memory.
    key: str

    def __str__(self) -> str:
        what = " ".join(f"{self.method[:_NAME_LENGTH]} {self.name[:_NAME_LENGTH]}".split())
        return f"{what}: {self.outcome} in {self.milliseconds:.1f} ms #{self.key}"


def parse_call(text: str) -> Call | None:
    if not (found := _TEXT.fullmatch(text)):
        return None
    return Call(found[1], found[2], Outcome(found[3]), float(found[4]), found[5])

"""A JSON-RPC message's envelope, read without touching the rest, and the messages that we write.

A `Message` keeps the line that it came from, and that line is what gets passed on.
"""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec import UNSET, Raw, UnsetType

T = TypeVar("T")
Id = int | float | str

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
#: What the SDKs answer for a request that their shutdown cut off.
CONNECTION_CLOSED = -32000
UNSUPPORTED_VERSION = -32022
#: Ours. The specification asks applications to stay outside -32768 to -32000.
UNAVAILABLE = -31000

#: How many places in a line of junk are tried as the start of a message.
_SALVAGE_TRIES = 32
_OBJECT_START = re.compile(r'\{\s*"')
_UNREADABLE = (ValueError, RecursionError)


class Message(msgspec.Struct, gc=False):
    jsonrpc: str
    id: Id | UnsetType | None = UNSET
    method: str = ""
    params: Raw = Raw()
    result: Raw = Raw()
    error: Raw = Raw()
    #: Set after decoding: the bytes, with their newline.
    line: bytes = msgspec.field(default=b"", name="")

    @property
    def key(self) -> Id | None:
        """The id of a request or an answer."""
        return None if self.id is UNSET else self.id


class Failure(msgspec.Struct, frozen=True):
    code: int = 0
    message: str = ""


_envelope = msgspec.json.Decoder(Message)
_members = msgspec.json.Decoder(dict[str, Raw])
_batch = msgspec.json.Decoder(list[Raw])


def parse(line: bytes) -> Message | None:
    """None if the line is not one JSON-RPC message."""
    try:
        message = _envelope.decode(line)
    except _UNREADABLE:
        if b'"jsonrpc"' not in line or not (found := _parse_leniently(line)):
            return None
        message = found
    message.line = line
    is_message = message.method or message.result or message.error
    return message if is_message and message.jsonrpc == "2.0" else None


def _parse_leniently(line: bytes) -> Message | None:
    """For half a surrogate pair, which JavaScript writes when it cuts a string; for NaN; and for
    a `"method": null` in an answer."""
    try:
        value = json.loads(line, parse_constant=str)
        if isinstance(value, dict) and value.get("method") is None:
            value.pop("method", None)
        text = json.dumps(value, ensure_ascii=False)
        return _envelope.decode(text.encode(errors="replace"))
    except _UNREADABLE:
        return None


def parse_batch(line: bytes) -> list[Message]:
    """The members of a batch, which only revision 2025-03-26 has. Empty for anything else."""
    try:
        members = [parse(bytes(member) + b"\n") for member in _batch.decode(line)]
    except _UNREADABLE:
        return []
    return [member for member in members if member] if all(members) else []


def tidy(line: bytes) -> bytes:
    """A line as every client can read it: valid UTF-8, ended by a bare newline."""
    if line.endswith(b"\r\n") or not line.endswith(b"\n"):
        line = line.rstrip(b"\r\n") + b"\n"
    return line if line.isascii() else line.decode(errors="replace").encode()


def as_line(body: bytes) -> bytes:
    """Of a message that came over HTTP. In valid JSON a line break is only space between tokens."""
    return tidy(body.rstrip().replace(b"\n", b" ").replace(b"\r", b" "))


def salvage(line: bytes) -> tuple[list[Message], bytes]:
    """The messages in a line that has other text on it too, and that other text."""
    if b'"jsonrpc"' not in line:
        return [], line
    text = line.decode(errors="replace")
    found, junk = [], []
    kept = position = 0
    for _ in range(_SALVAGE_TRIES):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            position = json.JSONDecoder().raw_decode(text, start.start())[1]
        except _UNREADABLE:
            position = start.start() + 1
            continue
        if message := parse(text[start.start() : position].encode() + b"\n"):
            found.append(message)
            junk.append(text[kept : start.start()])
            kept = position
    return found, "".join([*junk, text[kept:]]).encode()


_ID = rb'"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")'
_PLAIN_MEMBER = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"'
_ID_FIRST = re.compile(rb"\s*\{\s*(?:%b\s*,\s*)*%b" % (_PLAIN_MEMBER, _ID))
_ID_LAST = re.compile(rb"%b(?:\s*,\s*%b)*\s*\}\s*\Z" % (_ID, _PLAIN_MEMBER))
_ANSWER_FIRST = re.compile(
    rb'\s*\{(?:\s*(?:%b|%b)\s*,)*\s*"(?:result|error)"' % (_PLAIN_MEMBER, _ID)
)


def overlong_envelope(ends: bytes) -> tuple[Id | None, bool]:
    """From the two ends of a message: its id if that shows, and whether it is an answer."""
    found = _ID_FIRST.match(ends) or _ID_LAST.search(ends)
    key: Id | None = read(found[1], Id) if found else None  # type: ignore[arg-type]
    return key, bool(_ANSWER_FIRST.match(ends) or (found and b'"method"' not in ends))


def read(part: Raw | bytes, kind: type[T]) -> T | None:
    """One part of a message. None if it has another shape: a peer may send anything."""
    try:
        return msgspec.json.decode(part, type=kind)
    except _UNREADABLE:
        return None


def failure_of(answer: Message) -> Failure:
    return read(answer.error, Failure) or Failure()


def _rewritten(message: Message, change: Callable[[Any], object]) -> bytes:
    """The message's line after `change` has been at its decoded form."""
    value = json.loads(message.line)
    change(value)
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def replaced(message: Message, path: tuple[str, ...], value: object) -> Message:
    """With one member set, at any depth. The other members keep their bytes."""
    try:
        line = _set(message.line, path, value) + b"\n"
    except _UNREADABLE:  # What only the lenient parser can read.
        plain = json.loads(msgspec.json.encode(value))
        line = _rewritten(message, lambda whole: _set_decoded(whole, path, plain))
    return parse(line) or message


def _set(text: bytes | Raw, path: tuple[str, ...], value: object) -> bytes:
    members: dict[str, object] = dict(_members.decode(text))
    inner = members.get(path[0], b"{}")
    members[path[0]] = Raw(_set(inner, path[1:], value)) if path[1:] else value  # type: ignore[arg-type]
    return msgspec.json.encode(members)


def _set_decoded(whole: Any, path: tuple[str, ...], value: object) -> None:
    for name in path[:-1]:
        whole = whole.setdefault(name, {}) if isinstance(whole, dict) else None
    if isinstance(whole, dict):
        whole[path[-1]] = value


def with_id(message: Message, key: Id) -> bytes:
    return replaced(message, ("id",), key).line


def _built(**members: Any) -> Message:
    line = msgspec.json.encode({"jsonrpc": "2.0", **members}) + b"\n"
    message = _envelope.decode(line)
    message.line = line
    return message


def request(key: Id, method: str, params: object) -> Message:
    return _built(id=key, method=method, params=params)


def notification(method: str, params: object = None) -> Message:
    return _built(method=method) if params is None else _built(method=method, params=params)


def result(key: Id | None, value: object) -> Message:
    return _built(id=key, result=value)


def error(key: Id | None, code: int, sentence: str) -> Message:
    return _built(id=key, error={"code": code, "message": printable(sentence)})


def printable(text: str) -> str:
    """A path that is not UTF-8 holds surrogates, which JSON cannot carry."""
    return text.encode(errors="replace").decode()

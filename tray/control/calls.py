"""How requests and events cross the link: the name of a class, a space, and its JSON.

A request is a frozen struct that names the type of its result: `class Ping(Request[bool])`.
The engine answers with that result or with a `Refusal`. Events come unasked, after `Watch`.
"""

from typing import Any, Generic, TypeVar, get_args

import msgspec

T = TypeVar("T")

_KINDS: dict[bytes, type["Parcel"]] = {}


class Parcel(msgspec.Struct, frozen=True):
    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _KINDS[cls.__name__.encode()] = cls


class Request(Parcel, Generic[T], frozen=True):
    def read_result(self, payload: bytes) -> T:
        base: Any = type(self).__dict__["__orig_bases__"][0]
        result: T = msgspec.json.decode(payload, type=get_args(base)[0])
        return result


class Event(Parcel, frozen=True):
    pass


def pack(parcel: Parcel) -> bytes:
    return type(parcel).__name__.encode() + b" " + msgspec.json.encode(parcel)


def unpack(payload: bytes) -> Parcel | None:
    """None for a kind that this program does not know."""
    name, _, body = payload.partition(b" ")
    kind = _KINDS.get(name)
    return msgspec.json.decode(body, type=kind) if kind else None

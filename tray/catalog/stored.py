"""A file of our own state: JSON with a format version, written atomically.

A file from a newer release is never overwritten. A damaged one is kept aside, never reset.
"""

import itertools
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from tray.system.errors import Refusal
from tray.system.files import write_atomically

T = TypeVar("T")

DAMAGED_SUFFIX = ".damaged"


class Damaged(Refusal):
    """The file could not be understood, and now has another name."""


class _Versioned(msgspec.Struct):
    format: int
    data: msgspec.Raw


class StoredFile(Generic[T]):
    def __init__(self, path: Path, kind: type[T], version: int, durable: bool = True) -> None:
        self._durable = durable
        self.path = path
        self._kind = kind
        self._version = version

    def load(self) -> T | None:
        """None if there is no such file."""
        try:
            stored = msgspec.json.decode(self.path.read_bytes(), type=_Versioned)
            if stored.format > self._version:
                raise Refusal(
                    f"{self.path} was written by a newer MCP Tray. Update MCP Tray to use it."
                )
            return msgspec.json.decode(stored.data, type=self._kind)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Refusal(f"{self.path} cannot be read: {error.strerror}.") from error
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise Damaged(damage_report(self._set_aside())) from error

    def save(self, value: T) -> None:
        self.load()  # Raises rather than let us replace what we do not understand.
        content = msgspec.json.encode({"format": self._version, "data": value})
        try:
            write_atomically(self.path, msgspec.json.format(content) + b"\n", durable=self._durable)
        except OSError as error:
            raise Refusal(f"{self.path} cannot be saved: {error.strerror}.") from error

    def _set_aside(self) -> Path:
        names = (f"{self.path.name}.{number}{DAMAGED_SUFFIX}" for number in itertools.count(1))
        aside = next(path for path in map(self.path.with_name, names) if not path.exists())
        try:
            return self.path.rename(aside)
        except OSError as error:
            raise Refusal(f"{self.path} is damaged, and is not in use.") from error


def damage_report(aside: Path) -> str:
    return f"A file of MCP Tray's was damaged and is not in use. It is kept as {aside}."

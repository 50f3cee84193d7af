"""What the readers and editors of every config format have in common."""

import gc
from collections.abc import Iterable
from typing import Any, Protocol

import msgspec

#: No config is nested this deep, and the parsers recurse once for each level.
MAX_DEPTH = 200

CURLY_QUOTES = "“”„‟‘’«»"
CURLY_CAUSE = 'it has a curly quotation mark where a straight one (") belongs'
BACKSLASH_CAUSE = r"it has a single backslash, and each must be doubled, as in C:\\Users"
CUT_CAUSE = "it is cut short, and ends before everything in it is closed"

#: The way from the top of a file to one value.
Keys = tuple[str, ...]
#: Put the text in place of everything from the first offset up to the second.
Splice = tuple[int, int, str]


class Syntax(msgspec.Struct, frozen=True):
    """What a client can read. The default is strict JSON in UTF-8."""

    toml: bool = False
    comments: bool = False
    trailing_commas: bool = False
    byte_order_mark: bool = False


class Fault(Exception):
    """The file is best left alone. `cause` is a clause that can follow the file's name."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line


class Document(Protocol):
    """A parsed text. An edit returns a new text, in which only that member has changed."""

    text: str
    data: dict[str, Any]

    def line(self, keys: Keys) -> int:
        """Where that member is, or zero. Raises `Fault` if the way there is ambiguous."""

    def put(self, keys: Keys, value: Any) -> str:
        """Add or replace a member, making any parents that are missing."""

    def remove(self, keys: Keys) -> str:
        """Take out a member that exists. Comments around it stay."""


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def spliced(text: str, splices: Iterable[Splice]) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(splices):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def stray_cause(character: str) -> str:
    """For a character that comes along when text is pasted from a page or a chat, else empty."""
    if character in CURLY_QUOTES:
        return CURLY_CAUSE
    if character == "`":
        return "it has a Markdown code mark (`) that must be deleted"
    if not character.isprintable() and character not in "\t\n":
        return f"it has an invisible character (U+{ord(character):04X}) that must be deleted"
    return ""


def too_deep() -> Fault:
    return Fault(f"it is nested more than {MAX_DEPTH} levels deep")


def check_depth(data: object) -> None:
    level = [data]
    for _ in range(MAX_DEPTH):
        # The children of a whole level in one C call: a loop would take longer than the parse.
        level = gc.get_referents(*level)
    if any(isinstance(each, dict | list) for each in level):
        raise too_deep()

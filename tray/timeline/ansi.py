"""Terminal codes in a server's text. Colours and weight are kept; the rest is dropped."""

import re

import msgspec
from msgspec.structs import replace

_SEQUENCE = r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0-B])"
_SEQUENCES = re.compile(_SEQUENCE.encode())
# With the other control characters, and those that would reorder or break the line.
_CODES = re.compile(rf"({_SEQUENCE}|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069])")
_STYLE = re.compile(r"\x1b\[([\d;:]{0,100})m")
_CUBE = (0, 95, 135, 175, 215, 255)

#: One of the terminal's sixteen, or red, green and blue.
Colour = int | tuple[int, int, int]


class Style(msgspec.Struct, frozen=True, gc=False):
    colour: Colour | None = None
    background: Colour | None = None
    bold: bool = False
    dim: bool = False


def plain(text: str) -> str:
    return text if text.isprintable() else _CODES.sub("", text)


def without_sequences(lines: bytes) -> bytes:
    return _SEQUENCES.sub(b"", lines) if lines.find(b"\x1b") >= 0 else lines


def spans(text: str) -> list[tuple[str, Style]]:
    found = []
    style = Style()
    for index, part in enumerate(_CODES.split(text)):
        if index % 2 == 0:
            found.append((part, style))
        elif code := _STYLE.fullmatch(part):
            style = _restyled(style, code[1])
    return [span for span in found if span[0]]


def _restyled(style: Style, parameters: str) -> Style:
    codes = (int(it or 0) for it in re.split("::?|;", parameters))
    for code in codes:
        field = "colour" if code // 10 in (3, 9) else "background"
        if code == 0:
            style = Style()
        elif code in (1, 2, 22):
            style = replace(style, bold=code == 1, dim=code == 2)
        elif code in (39, 49):
            style = replace(style, **{field: None})
        elif code in (38, 48):
            count = 1 if next(codes, 0) == 5 else 3
            first, *rest = (min(next(codes, 0), 255) for _ in range(count))
            style = replace(style, **{field: (first, *rest) if rest else _numbered(first)})
        elif code // 10 in (3, 4, 9, 10) and code % 10 < 8:
            style = replace(style, **{field: code % 10 + (8 if code >= 90 else 0)})
    return style


def _numbered(number: int) -> Colour:
    if number < 16:
        return number
    if number >= 232:
        grey = 8 + 10 * (number - 232)
        return grey, grey, grey
    number -= 16
    return _CUBE[number // 36], _CUBE[number // 6 % 6], _CUBE[number % 6]

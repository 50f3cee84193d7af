"""Editing TOML with its comments and line ends kept.

tomlrt edits and the standard library reads, so each edit is checked by a second parser.
"""

import itertools
import math
import re
import tomllib
from typing import Any

from tray.clients.syntax import (
    BACKSLASH_CAUSE,
    CUT_CAUSE,
    Fault,
    Keys,
    check_depth,
    line_at,
    stray_cause,
    too_deep,
)

_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")
#: By the start of the parser's message.
_CAUSES = {
    "Cannot declare": "a table appears twice, and the two must be merged",
    "Cannot overwrite": "a name appears twice in one table",
    "Unescaped '\\'": BACKSLASH_CAUSE,
    "Invalid hex value": BACKSLASH_CAUSE,
    "Illegal character '\\n'": "a closing quotation mark is missing",
}


class TomlDocument:
    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self.data = tomllib.loads(text, parse_float=_comparable_float)
        except RecursionError as error:
            raise too_deep() from error
        except ValueError as error:
            raise _explain(text, str(error)) from error
        check_depth(self.data)

    def line(self, keys: Keys) -> int:
        dotted = r"[ \t]*\.[ \t]*".join(f"[\"']?{re.escape(key)}[\"']?" for key in keys)
        found = re.search(rf"^[ \t\[]*+{dotted}[ \t]*[\].=]", self.text, re.MULTILINE)
        return line_at(self.text, found.start()) if found else 0

    def put(self, keys: Keys, value: Any) -> str:
        import tomlrt  # Slow to import, and only an edit needs it.

        document = tomlrt.loads(self.text)
        parent = document.get_table(keys[:-1]) if keys[:-1] else None
        if parent is not None and parent.is_inline:
            parent[keys[-1]] = value
        else:
            document.install(keys, tomlrt.Table.section(value) if type(value) is dict else value)
        return self._ending_as_before(tomlrt.dumps(document))

    def remove(self, keys: Keys) -> str:
        import tomlrt

        document = tomlrt.loads(self.text)
        parent = document.table(keys[:-1]) if keys[:-1] else document
        del parent[keys[-1]]
        return self._ending_as_before(_keep_comments_above(self.text, tomlrt.dumps(document)))

    def _ending_as_before(self, text: str) -> str:
        if self.text and not self.text.endswith("\n"):
            return text.removesuffix("\n").removesuffix("\r")
        return text


def _keep_comments_above(old: str, new: str) -> str:
    """tomlrt takes the comments above a table away with it, and they may be about anything."""
    old_lines, new_lines = (re.split(r"(?<=\n)", text) for text in (old, new))
    pairs = zip(old_lines, new_lines, strict=False)
    same = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
    above = itertools.takewhile(lambda line: line.strip()[:1] in ("", "#"), old_lines[same:])
    comments = "".join(above)
    if "#" not in comments:
        return new
    return "".join([*new_lines[:same], comments, *new_lines[same:]])


def _comparable_float(text: str) -> float:
    """A NaN equals nothing, but containers take one and the same object as equal."""
    return math.nan if "nan" in text else float(text)


def _explain(text: str, message: str) -> Fault:
    position = _POSITION.search(message)
    if position and not position[1]:
        return Fault(CUT_CAUSE, line_at(text, len(text.rstrip())))
    line = int(position[1]) if position else 0
    for start, cause in _CAUSES.items():
        if message.startswith(start):
            return Fault(cause, line)
    for character in text.split("\n")[line - 1].removesuffix("\r") if line else "":
        if cause := stray_cause(character):
            return Fault(cause, line)
    return Fault(f"it is not valid TOML ({_POSITION.sub('', message)})", line)

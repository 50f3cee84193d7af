"""Editing JSON, with or without comments, by splicing the text. No other byte changes.

A new member goes last, laid out like the one before it. Removing it again restores the text,
unless it was the only one: the white space of an empty object cannot be told from what is left.
"""

import json
import re
from typing import Any, NamedTuple

from tray.clients.json_reader import Span, read_json
from tray.clients.syntax import Fault, Keys, Splice, line_at, spliced

DEFAULT_INDENT = "  "

_SPACE = re.compile(r"[ \t\r\n]*")
_BLANKS = re.compile(r"[ \t]*")
_NEWLINE = re.compile(r"\r\n|\n|\r")
_LINE_END = re.compile(r"[ \t]*(?=[\r\n])")
# For passing over values: with this hook it keeps none of their objects.
_SKIPPER = json.JSONDecoder(object_pairs_hook=len)


class _Member(NamedTuple):
    start: int
    key_end: int
    value: int
    end: int
    comma: int | None


class _Object(NamedTuple):
    open: int
    close: int
    members: dict[str, _Member]


class JsonDocument:
    def __init__(self, text: str) -> None:
        data, bare, self.comments, self.trailing_commas = read_json(text)
        newline = _NEWLINE.search(text)
        self._newline = newline[0] if newline else "\n"
        if data is None:
            gap = "" if not text or text.endswith(("\n", "\r")) else self._newline
            root = gap + "{}" + self._newline
            data, text, bare = {}, text + root, bare + root
        self.text = text
        self.data = data
        self._bare = bare
        self._objects: dict[int, _Object] = {}

    def line(self, keys: Keys) -> int:
        parent, rest = self._descend(keys)
        member = parent.members.get(rest[0])
        return line_at(self.text, member.start) if member and len(rest) == 1 else 0

    def put(self, keys: Keys, value: Any) -> str:
        parent, (key, *missing) = self._descend(keys)
        for name in reversed(missing):
            value = {name: value}
        if member := parent.members.get(key):
            new = self._render(value, self._indent(member.start))
            return spliced(self.text, [(member.value, member.end, new)])
        add = self._append if parent.members else self._fill
        return spliced(self.text, add(parent, key, value))

    def remove(self, keys: Keys) -> str:
        parent, (key,) = self._descend(keys)
        members = list(parent.members.values())
        member = parent.members[key]
        index = members.index(member)
        indent = self._indent(member.start)
        start, end = member.start, member.end
        after = end if member.comma is None else member.comma + 1
        alone = indent is not None and _LINE_END.match(self.text, after)
        comma = member.comma
        if index and (comma is None or indent is None):
            comma = members[index - 1].comma
        if alone:
            start = self._line_break_before(start)
        elif comma == member.comma:
            end = _past(_BLANKS, self.text, after) if self.text[end:after] == "," else end
        elif indent is None:
            start = self._blanks_before(start)
        cuts = [(start, end, "")]
        if comma is not None and not start <= comma < end:
            cuts.append((comma, comma + 1, ""))
        inside = self.text[parent.open + 1 : start] + self.text[after : parent.close]
        if not inside.strip() and not self.text[member.end : after].strip(","):
            cuts = [(parent.open + 1, parent.close, "")]
        return spliced(self.text, cuts)

    def span(self, keys: Keys) -> Span | None:
        """Of that member's value, if it is an object."""
        parent, rest = self._descend(keys)
        member = parent.members.get(rest[0]) if len(rest) == 1 else None
        return (member.value, member.end) if member and self._bare[member.value] == "{" else None

    def excerpt(self, keys: Keys) -> str:
        """A document of only the member at `keys`, which has a `span`, laid out like this one."""
        parent = self._root()
        name, first = next(iter(parent.members.items()))
        # The first member of all sets the layout, so it stays, without its value.
        text = self.text[: first.start] if name == keys[0] else self.text[: first.value] + "0,"
        for depth, key in enumerate(keys, 1):
            member = parent.members[key]
            is_placed = member is first or self._indent(member.start) is None
            start = member.start if is_placed else self._line_break_before(member.start)
            text += self.text[start : member.end if depth == len(keys) else member.value + 1]
            parent = self._object(member.value)
        return text + "}" * len(keys)

    def without(self, spans: list[Span]) -> str:
        """The text less these comments or commas, and less any line that one had to itself."""
        cuts = []
        for start, end in spans:
            if self._indent(start) is not None and (rest := _LINE_END.match(self.text, end)):
                cuts.append((self._line_break_before(start), rest.end(), ""))
            else:
                cuts.append((self._blanks_before(start), end, ""))
        return spliced(self.text, cuts)

    def _append(self, parent: _Object, key: str, value: Any) -> list[Splice]:
        last = next(reversed(parent.members.values()))
        indent = self._indent(last.start)
        # After any comment on the last member's line, which belongs to that member.
        line_end = _NEWLINE.search(self._bare, last.comma or last.end, parent.close)
        if indent is None or not line_end:
            new = self._separators()[0] + self._render_member(key, value, None)
            return [(last.end, last.end, new)]
        at = line_end.start()
        new = line_end[0] + indent + self._render_member(key, value, indent)
        if last.comma is not None:
            return [(at, at, new + ",")]
        return [(last.end, at, "," + self.text[last.end : at] + new)]

    def _fill(self, parent: _Object, key: str, value: Any) -> list[Splice]:
        root = self._root()
        if root.members and not _NEWLINE.search(self._bare, root.open, root.close):
            return [(parent.open + 1, parent.open + 1, self._render_member(key, value, None))]
        line = max(self.text.rfind(end, 0, parent.open) for end in "\r\n") + 1
        outer = self.text[line : _past(_BLANKS, self.text, line)]
        indent = outer + self._indent_step()
        start = parent.open + 1 + len(self.text[parent.open + 1 : parent.close].rstrip())
        new = self._newline + indent + self._render_member(key, value, indent)
        return [(start, parent.close, new + self._newline + outer)]

    def _render_member(self, key: str, value: Any, indent: str | None) -> str:
        return self._render(key, None) + self._separators()[1] + self._render(value, indent)

    def _render(self, value: Any, indent: str | None) -> str:
        """On one line if there is no `indent`."""
        if indent is None or not isinstance(value, dict) or not value:
            text = json.dumps(value, ensure_ascii=False, separators=self._separators())
            # Half a surrogate pair has no UTF-8, but JSON can spell it as Python does.
            return text.encode(errors="backslashreplace").decode()
        inner = indent + self._indent_step()
        lines = (
            self._newline + inner + self._render_member(*pair, inner) for pair in value.items()
        )
        return "{" + ",".join(lines) + self._newline + indent + "}"

    def _separators(self) -> tuple[str, str]:
        first = next(iter(self._root().members.values()), None)
        return (",", ":") if first and first.value == first.key_end + 1 else (", ", ": ")

    def _indent_step(self) -> str:
        root = self._root()
        first = next(iter(root.members.values()), None)
        indent = self._indent(first.start) if first else None
        return (indent or "").removeprefix(self._indent(root.open) or "") or DEFAULT_INDENT

    def _blanks_before(self, offset: int) -> int:
        while offset and self.text[offset - 1] in " \t":
            offset -= 1
        return offset

    def _indent(self, offset: int) -> str | None:
        """None unless a line break and blanks are all that comes before it on its line."""
        start = self._blanks_before(offset)
        return self.text[start:offset] if start and self.text[start - 1] in "\r\n" else None

    def _line_break_before(self, offset: int) -> int:
        start = self._blanks_before(offset)
        return start - (2 if self.text.endswith("\r\n", 0, start) else 1)

    def _root(self) -> _Object:
        return self._object(_past(_SPACE, self._bare, 0))

    def _descend(self, keys: Keys) -> tuple[_Object, Keys]:
        """The last object on the way to a member, and the keys that are left from there."""
        parent = self._root()
        while len(keys) > 1:
            member = parent.members.get(keys[0])
            if not member or self._bare[member.value] != "{":
                break
            parent, keys = self._object(member.value), keys[1:]
        return parent, keys

    def _object(self, start: int) -> _Object:
        if start not in self._objects:
            self._objects[start] = self._scan(start)
        return self._objects[start]

    def _scan(self, start: int) -> _Object:
        bare = self._bare
        members: dict[str, _Member] = {}
        at = _past(_SPACE, bare, start + 1)
        while bare[at] != "}":
            key, key_end = _SKIPPER.raw_decode(bare, at)
            if key in members:
                first = line_at(self.text, members[key].start)
                raise Fault(
                    f"“{key}” appears twice (first on line {first}), and the two must be merged",
                    line_at(self.text, at),
                )
            value = _past(_SPACE, bare, bare.index(":", key_end) + 1)
            end = _SKIPPER.raw_decode(bare, value)[1]
            after = _past(_SPACE, bare, end)
            if bare[after] == ",":
                members[key] = _Member(at, key_end, value, end, after)
                at = _past(_SPACE, bare, after + 1)
            else:
                comma = next(
                    (each for each, _ in self.trailing_commas if end <= each < after), None
                )
                members[key] = _Member(at, key_end, value, end, comma)
                at = after
        return _Object(start, at, members)


def _past(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset

"""A client's file as that client reads it: its entries, its flaws, and checked edits. No I/O."""

import codecs
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from tray.clients.json_editor import JsonDocument
from tray.clients.locations import Target
from tray.clients.reports import FileRefusal, Problem
from tray.clients.syntax import Document, Fault, Keys, line_at, spliced
from tray.clients.toml_editor import TomlDocument


class Flaw(msgspec.Struct, frozen=True):
    """Something that we can read and the client cannot. Any edit mends it."""

    cause: str
    line: int
    mended: str
    #: Mending it loses something that the user wrote.
    needs_consent: bool = False


def problem(target: Target, cause: str, line: int = 0, **details: Any) -> Problem:
    where = f"{target.path}, line {line}" if line else target.path
    return Problem(f"{where}: {cause}.", target.path, line, **details)


@contextmanager
def faults_refused(target: Target) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise FileRefusal(problem(target, fault.cause, fault.line)) from fault


class Config:
    """Raises `Fault` for content that cannot be understood, which never counts as empty."""

    def __init__(self, target: Target, content: bytes | None, *, keep_comments: bool = False):
        """`content` is None if there is no file."""
        self.target = target
        self.content = content
        self.flaws: list[Flaw] = []
        self._mark = b""
        self._document = self._as_saved = self._parse(self._decode(content or b""))
        self.entries = self.entries_at(target.keys)
        if isinstance(self._as_saved, JsonDocument):
            self._document = self._mend(self._as_saved, keep_comments)

    def shares_file_with(self, other: Target) -> bool:
        return (other.path, other.client) == (self.target.path, self.target.client)

    def entries_at(self, keys: Keys) -> dict[str, Any]:
        self._as_saved.line((*keys, ""))  # Refuses a name that appears twice on the way.
        value = self._as_saved.data
        for depth, key in enumerate(keys, 1):
            if (inner := value.get(key)) is None:
                return {}
            if not isinstance(inner, dict):
                line = self._as_saved.line(keys[:depth])
                raise Fault(f"“{key}” must hold named entries, and holds something else", line)
            value = inner
        return value

    def local_lists(self) -> dict[str, Any]:
        """By folder: the lists for single projects, in a user's own file, that are not empty."""
        client = self.target.client
        sections = self._as_saved.data.get(client.local_key) if client.local_key else None
        return {
            folder: section[client.key]
            for folder, section in (sections.items() if isinstance(sections, dict) else ())
            if isinstance(section, dict) and section.get(client.key)
        }

    @property
    def other_settings(self) -> dict[str, Any]:
        return _changed(self._as_saved.data, self.target.keys, None)

    def line(self, keys: Keys) -> int:
        return self._as_saved.line(keys)

    def entry(self, keys: Keys) -> Any:
        """In any list of the file. None: it is not there."""
        return self.entries_at(keys[:-1]).get(keys[-1])

    @property
    def mends(self) -> tuple[str, ...]:
        """A sentence for each flaw, once an edit has put it right."""
        return tuple(flaw.mended for flaw in self.flaws)

    def refuse_unconsented(self) -> None:
        for flaw in self.flaws:
            if flaw.needs_consent:
                raise FileRefusal(problem(self.target, flaw.cause, flaw.line, repairable=True))

    def mended(self) -> bytes:
        return self._mark + self._document.text.encode()

    def edited(self, changes: dict[str, Any]) -> bytes:
        """With these entries set, or removed for None. The result is parsed and compared."""
        if len(changes) < 2:
            return self._edited(changes)
        return self.with_lists([self.target], lambda part: part._edited(changes))[0]

    def with_lists(
        self, lists: Iterable[Target], change: Callable[["Config"], bytes]
    ) -> tuple[bytes, tuple[Keys, ...]]:
        """The file after `change` has been made to each list, and the entries that then differ.

        `change` gets a list as a small file of its own, so that a large one is parsed only once.
        """
        document, expected = self._document, self._document.data
        splices, others = [], []
        touched: list[Keys] = []

        def changed(target: Target, content: bytes) -> Config:
            old = Config(target, content, keep_comments=True)
            new = Config(target, change(old), keep_comments=True)
            names = old.entries | new.entries
            touched.extend(
                target.keys_of(it for it in names if old.entries.get(it) != new.entries.get(it))
            )
            return new

        for target in lists:
            self.entries_at(target.keys)  # Refuses with the line that it has in the whole file.
            if isinstance(document, JsonDocument) and (span := document.span(target.keys)):
                part = changed(target, document.excerpt(target.keys).encode())
                splices.append((*span, part._list_text()))
                expected = _changed(expected, target.keys, part.entries)
            else:
                others.append(target)
        if touched:
            document = self._checked(spliced(document.text, splices), expected)
        content = self._mark + document.text.encode()
        for target in others:
            content = changed(target, content).mended()
        return content, tuple(touched)

    def _list_text(self) -> str:
        document = self._document
        if not (isinstance(document, JsonDocument) and (span := document.span(self.target.keys))):
            raise _unsafe()
        return document.text[slice(*span)]

    def _edited(self, changes: dict[str, Any]) -> bytes:
        document = self._document
        for name, entry in changes.items():
            keys = (*self.target.keys, name)
            text = document.remove(keys) if entry is None else document.put(keys, entry)
            document = self._checked(text, _changed(document.data, keys, entry))
        return self._mark + document.text.encode()

    def would_become(self, name: str, entry: Any) -> bytes:
        """Like `edited` but unchecked, to compare and never to write."""
        return self._mark + self._document.put((*self.target.keys, name), entry).encode()

    def _checked(self, text: str, expected: dict[str, Any]) -> Document:
        try:
            document = self._parse(text)
        except Fault as fault:
            raise _unsafe() from fault
        if document.data != expected or self._rejects_more(document):
            raise _unsafe()
        return document

    def _parse(self, text: str) -> Document:
        return TomlDocument(text) if self.target.client.syntax.toml else JsonDocument(text)

    def _decode(self, content: bytes) -> str:
        client = self.target.client
        encoding = json.detect_encoding(content)
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise Fault("it is not UTF-8 text, and must be saved again as UTF-8", line) from error
        if encoding == "utf-8-sig" and client.syntax.byte_order_mark:
            self._mark = codecs.BOM_UTF8
        elif encoding == "utf-8-sig":
            self._flaw("it begins with a byte order mark", 1, "Removed the byte order mark")
        elif encoding != "utf-8":
            name = encoding[:6].upper()
            self._flaw(f"it is saved as {name}", 0, f"Converted the file to UTF-8 from {name}")
        return text

    def _mend(self, document: JsonDocument, keep_comments: bool) -> JsonDocument:
        syntax = self.target.client.syntax
        spans = []
        if document.comments and not syntax.comments and not keep_comments:
            spans += document.comments
            line = line_at(document.text, document.comments[0][0])
            mended = f"Removed {_count(len(document.comments), 'comment', line)}"
            self._flaw("it has a comment", line, mended, needs_consent=True)
        if document.trailing_commas and not syntax.trailing_commas:
            spans += document.trailing_commas
            line = line_at(document.text, document.trailing_commas[0][0])
            mended = f"Removed {_count(len(document.trailing_commas), 'trailing comma', line)}"
            self._flaw("it has a trailing comma", line, mended)
        if not spans:
            return document
        mended_document = JsonDocument(document.without(spans))
        if mended_document.data != document.data:
            raise _unsafe()
        return mended_document

    def _flaw(self, cause: str, line: int, mended: str, *, needs_consent: bool = False) -> None:
        why = f", which {self.target.client.title} cannot read"
        self.flaws.append(Flaw(cause + why, line, f"{mended}{why}.", needs_consent))

    def _rejects_more(self, document: Document) -> bool:
        """Our parser forgives a trailing comma, so equal data is not proof enough."""
        allowed = self.target.client.syntax.trailing_commas
        return isinstance(document, JsonDocument) and bool(document.trailing_commas) and not allowed


def _changed(data: dict[str, Any], keys: Keys, value: Any) -> dict[str, Any]:
    key = keys[0]
    if len(keys) > 1:
        return data | {key: _changed(data.get(key) or {}, keys[1:], value)}
    if value is None:
        return {name: each for name, each in data.items() if name != key}
    return data | {key: value}


def _unsafe() -> Fault:
    return Fault("MCP Tray cannot edit it without changing something else in it")


def _count(number: int, thing: str, line: int) -> str:
    if number == 1:
        return f"the {thing} on line {line}"
    return f"{number} {thing}s from line {line} on"

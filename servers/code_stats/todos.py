"""The lines that carry a TODO or a marker like it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from stringzilla import contains  # type: ignore[import-not-found]

from servers.code_stats import contents
from servers.code_stats.scan import Scan, Unreadable

MARKERS = ("TODO", "FIXME", "HACK", "XXX", "BUG")
MAX_TODOS = 200
MAX_TEXT_BYTES = 200

# Whole words. Looking back after the word, not before it, lets `re` skip ahead to a first letter.
_MARKER = re.compile("|".join(rf"{word}\b(?<!\w{word})" for word in MARKERS).encode())
_WORDS = [word.encode() for word in MARKERS]


@dataclass(frozen=True)
class Todo:
    line: int
    text: str


@dataclass(frozen=True)
class FileTodos:
    path: str
    todos: list[Todo]


@dataclass(frozen=True)
class Todos:
    files: list[FileTodos]
    left: int
    unreadable: Unreadable

    def text(self) -> str:
        parts = [
            "\n".join([file.path, *(f"  {todo.line}: {todo.text}" for todo in file.todos)])
            for file in self.files
        ]
        if self.left:
            parts.append(f"[{self.left} more not shown. Ask about a smaller folder.]")
        return "\n\n".join(parts) or "No TODOs found."


def find_todos(scan: Scan) -> Todos:
    files, room, left = [], MAX_TODOS, 0

    def search(path: str) -> tuple[list[Todo], int]:
        found = marked_lines(contents.pieces(path, scan.pulse))
        return list(islice(found, room)), sum(1 for _ in found)

    for path, (todos, more) in scan.measure(search):
        if todos:
            files.append(FileTodos(scan.relative(path), todos))
        room -= len(todos)
        left += more
    return Todos(files, left, scan.unreadable)


def marked_lines(pieces: Iterable[bytes]) -> Iterator[Todo]:
    """Each marked line, from its first marker on, wherever the pieces happen to be cut."""
    text, at, line, reported = b"", 0, 1, 0
    for piece in chain(pieces, [None]):
        text += piece or b""
        # A marker near the end waits for the next piece, which holds the rest of its text.
        end = len(text) if piece is None else max(len(text) - MAX_TEXT_BYTES, at)
        # Most files have none of the words, and this shows it many times faster than `re` does.
        may_match = any(contains(text, word) for word in _WORDS)
        for match in _MARKER.finditer(text, at) if may_match else ():
            if match.start() >= end:
                break
            line += text.count(b"\n", at, match.start())
            at = match.start()
            if line != reported:
                reported = line
                words = text[at : at + MAX_TEXT_BYTES].splitlines()[0]
                yield Todo(line, words.decode(errors="replace").rstrip())
        line += text.count(b"\n", at, end)
        # One byte more is kept, to tell whether the next marker begins a word.
        at = min(end, 1)
        text = text[end - at :]

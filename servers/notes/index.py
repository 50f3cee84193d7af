"""Finds text anywhere in a word, whatever its case or accents.

A folded copy of the notes is kept in blocks, which a search reads through, newest first. With
vector instructions that takes about as long as asking a trigram index, and costs a save far less.
"""

import bisect
import itertools
import json
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stringzilla import Str  # type: ignore[import-not-found]

#: A save rewrites one block, and a search takes a step for each. A longer note has its own.
BLOCK_BYTES = 60_000
#: A search ends once it has counted this many matches.
MAX_COUNTED = 2000

# `notes` is a JSON list of ids, in rising order. `first` is not above any, and is above all before.
SCHEMA = (
    "CREATE TABLE folded(first INTEGER PRIMARY KEY, notes TEXT NOT NULL, text BLOB NOT NULL)",
)
# After a title and after a note. No UTF-8 has these bytes, so no keyword matches across them.
_GAP, _END = b"\xfe", b"\xff"

# Latin, Greek and Cyrillic accents, and the optional vowels of Hebrew and Arabic. The marks of
# other scripts make a different letter, so they stay.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]")
# Letters that Unicode does not split from their stroke.
_STROKED = tuple(zip("øłđħı", "oldhi", strict=True))


class Count(NamedTuple):
    notes: int
    #: Otherwise there are at least that many.
    is_exact: bool = True


def fold(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for letter, plain in _STROKED:
        bare = bare.replace(letter, plain)
    return unicodedata.normalize("NFC", bare)


def folded_note(title: str, body: str) -> bytes:
    """For `add`. Apart from it, as this takes longer and needs no lock."""
    return fold(title).encode() + _GAP + fold(body).encode()


def add(db: sqlite3.Connection, notes: Iterable[tuple[int, bytes]]) -> None:
    """By id, in rising order and above any that is there."""
    first, block = _block_of(db, 2**63 - 1)
    size = sum(map(len, block.values()))
    for note, text in notes:
        if not block or size + len(text) > BLOCK_BYTES:
            _store(db, first, block)
            first, block, size = note, {}, 0
        block[note] = text
        size += len(text)
    _store(db, first, block)


def remove(db: sqlite3.Connection, notes: Iterable[int]) -> None:
    left = sorted(notes)
    while left:
        first, block = _block_of(db, left[-1])
        start = bisect.bisect_left(left, first)
        gone, left[start:] = set(left[start:]), []
        _store(db, first, {note: text for note, text in block.items() if note not in gone})


def find(db: sqlite3.Connection, keyword: str, limit: int) -> tuple[list[int], Count]:
    """The highest ids of the notes that hold the keyword, and the number of all that do."""
    needle, most = fold(keyword).encode(), max(MAX_COUNTED, limit)
    ids: list[int] = []
    count = 0
    for notes, text in db.execute("SELECT notes, text FROM folded ORDER BY first DESC"):
        ends = list(_ends_of_matches(text, needle))
        if ends and len(ids) < limit:
            ids += _notes_at(ends, json.loads(notes), text)[::-1]
        if (count := count + len(ends)) > most:
            return ids[:limit], Count(most, is_exact=False)
    return ids[:limit], Count(count)


def _ends_of_matches(text: bytes, needle: bytes) -> Iterator[int]:
    """Where each note that holds it ends."""
    search, end = Str(text).find, 0
    while (found := search(needle, end)) >= 0:
        yield (end := text.index(_END, found))


def _notes_at(ends: list[int], notes: list[int], text: bytes) -> list[int]:
    before = (text.count(_END, *span) for span in itertools.pairwise([0, *ends]))
    return [notes[position] for position in itertools.accumulate(before)]


def _block_of(db: sqlite3.Connection, note: int) -> tuple[int, dict[int, bytes]]:
    query = "SELECT first, notes, text FROM folded WHERE first <= ? ORDER BY first DESC LIMIT 1"
    first, notes, text = db.execute(query, (note,)).fetchone() or (0, "[]", b"")
    return first, dict(zip(json.loads(notes), text.split(_END)[:-1], strict=True))


def _store(db: sqlite3.Connection, first: int, block: dict[int, bytes]) -> None:
    if block:
        row = first, json.dumps(list(block)), _END.join([*block.values(), b""])
        db.execute("REPLACE INTO folded VALUES (?, ?, ?)", row)
    else:
        db.execute("DELETE FROM folded WHERE first = ?", (first,))

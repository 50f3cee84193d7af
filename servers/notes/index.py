"""Finds text anywhere in a word, whatever its case or accents, without reading every note.

SQLite's trigram index serves keywords of three characters or more. A second index lists the
single characters and the pairs in each note, for the shorter ones.
"""

import operator
import re
import sqlite3
import unicodedata
from typing import NamedTuple

# Counting a match takes a step for each trigram of the keyword. This many take about 15 ms.
MAX_COUNTED_TRIGRAMS = 150_000

SCHEMA = (
    "CREATE VIRTUAL TABLE folded USING fts5(title, body, tokenize='trigram case_sensitive 1')",
    "CREATE VIRTUAL TABLE pairs USING fts5(terms, tokenize=ascii, content='', detail=none)",
)

# Latin, Greek and Cyrillic accents, and the optional vowels of Hebrew and Arabic. The marks of
# other scripts make a different letter, so they stay.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]")
# Letters that Unicode does not split from their stroke, and NUL, where SQLite stops reading.
_PLAIN = str.maketrans("øłđħı\0", "oldhi\ufffd")


def fold(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def add(db: sqlite3.Connection, note: int, title: str, body: str) -> None:
    texts = fold(title), fold(body)
    db.execute("INSERT INTO folded(rowid, title, body) VALUES (?, ?, ?)", (note, *texts))
    db.execute("INSERT INTO pairs(rowid, terms) VALUES (?, ?)", (note, _terms(*texts)))


def remove(db: sqlite3.Connection, note: int) -> None:
    # `pairs` must be told exactly what it was given, and a newer Python may fold differently.
    texts = db.execute("SELECT title, body FROM folded WHERE rowid = ?", (note,)).fetchone()
    db.execute(
        "INSERT INTO pairs(pairs, rowid, terms) VALUES ('delete', ?, ?)", (note, _terms(*texts))
    )
    db.execute("DELETE FROM folded WHERE rowid = ?", (note,))


class Count(NamedTuple):
    notes: int
    #: Otherwise there are at least that many.
    is_exact: bool = True


def find(db: sqlite3.Connection, keyword: str, limit: int) -> tuple[list[int], Count]:
    """The highest ids of the notes that hold the keyword, and the number of all that do."""
    text = fold(keyword)
    table, phrase = ("folded", text) if len(text) >= 3 else ("pairs", text.encode().hex())
    # Between double quotes, nothing is an operator.
    query = '"' + phrase.replace('"', '""') + '"'
    matches = f"FROM {table} WHERE {table} MATCH ?"
    rows = db.execute(f"SELECT rowid {matches} ORDER BY rowid DESC LIMIT ?", (query, limit))
    ids = [note for (note,) in rows]
    if len(ids) < limit:
        return ids, Count(len(ids))
    most = max(MAX_COUNTED_TRIGRAMS // max(len(text) - 2, 1), limit) + 1
    counting = f"SELECT count(*) FROM (SELECT 1 {matches} LIMIT ?)"
    (count,) = db.execute(counting, (query, most)).fetchone()
    return ids, Count(count, count < most)


def _terms(*texts: str) -> str:
    """Every character and pair, in hex so that the tokenizer takes each for one word."""
    pieces: set[str] = set()
    for text in texts:
        pieces.update(text, map(operator.add, text, text[1:]))
    return " ".join(map(bytes.hex, map(str.encode, pieces)))

"""The notes, in one SQLite file that several processes use at once.

Each operation is one transaction, on disk before it returns, so a kill loses nothing that was
reported as saved. A body that is replaced or deleted moves to `earlier` and stays there.
"""

import sqlite3
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from servers.notes import index

FORMAT = 1
MAX_TITLE = 500
MAX_BODY = 1_000_000
# How long to wait for other processes' writes. Clients give up on a call after about a minute.
BUSY_SECONDS = 30
IMPORT_CACHE_KIB = 512 * 1024
# A search reads every page of the index, each with a system call.
PAGE_BYTES = 16 * 1024

_SCHEMA = (
    # A save always makes a new row, so the order of the ids is the order of saving.
    """CREATE TABLE notes(
        id INTEGER PRIMARY KEY, title TEXT NOT NULL UNIQUE, saved TEXT NOT NULL, body TEXT NOT NULL
    )""",
    """CREATE TABLE earlier(
        title TEXT NOT NULL, version INTEGER NOT NULL, saved TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (title, version)
    )""",
    # Counting 100,000 titles on every save would cost more than the save.
    "CREATE TABLE tally(notes INTEGER NOT NULL)",
    "INSERT INTO tally VALUES (0)",
    *index.SCHEMA,
    f"PRAGMA user_version = {FORMAT}",
)


class NotesError(Exception):
    """Its text is a sentence for the user."""


@dataclass(frozen=True)
class Note:
    title: str
    saved: str
    body: str


@dataclass(frozen=True)
class Change:
    title: str
    total: int
    #: The version under which the body that was there is kept, if one was displaced.
    kept_as: int | None


class Store:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "notes.sqlite3"
        # Threads queue here, rather than poll for SQLite's lock.
        self._turn = threading.Lock()

    def save(self, title: str, body: str) -> Change:
        title = checked(title, body)
        with self._transaction(write=True) as db:
            return _put(db, title, body)

    def save_all(self, notes: dict[str, str]) -> tuple[int, int]:
        """All or none of some `checked` notes. Returns how many were new and how many replaced."""
        drafts = _drafts(notes)  # Before the lock, for which clients' saves would wait.
        with self._transaction(write=True) as db:
            # A change that spills to the file before its end shuts every reader out until then.
            db.execute(f"PRAGMA cache_size = -{IMPORT_CACHE_KIB}")
            before = _total(db)
            replaced = sum(map(bool, _put_all(db, drafts)))
            return _total(db) - before, replaced

    def delete(self, title: str) -> Change:
        with self._transaction(write=True) as db:
            title = _current(db, _clean(title)).title
            note, kept_as = _retire(db, title)
            _account_for(db, [note], [])
            return Change(title, _total(db), kept_as)

    def restore(self, title: str, version: int | None = None) -> Change:
        """Brings back an earlier version, by default the last."""
        with self._transaction(write=True) as db:
            note = _earlier(db, _clean(title), version)
            return _put(db, note.title, note.body)

    def read(self, title: str, version: int | None = None) -> tuple[Note, int]:
        """A note or an earlier version of it, and the number of its earlier versions."""
        title = _clean(title)
        with self._transaction() as db:
            note = _current(db, title) if version is None else _earlier(db, title, version)
            return note, _versions(db, title)

    def search(self, keyword: str, limit: int) -> tuple[list[Note], index.Count]:
        """The newest matches, and the number of all matches."""
        if not index.fold(keyword).strip():
            raise NotesError('Give a keyword of one character or more, such as "budget".')
        with self._transaction() as db:
            ids, total = index.find(db, keyword, limit)
            query = "SELECT title, saved, body FROM notes WHERE id = ?"
            return [Note(*db.execute(query, (note,)).fetchone()) for note in ids], total

    def titles(self, offset: int, limit: int, deleted: bool = False) -> tuple[dict[str, str], int]:
        """A page of titles with the time of saving, newest first, and the number of all titles."""
        with self._transaction() as db:
            if deleted:
                rows = """SELECT title, saved, max(rowid) AS id FROM earlier
                    WHERE title NOT IN (SELECT title FROM notes) GROUP BY title"""
                total = db.execute(f"SELECT count(*) FROM ({rows})").fetchone()[0]
            else:
                rows, total = "SELECT title, saved, id FROM notes", _total(db)
            page = db.execute(f"{rows} ORDER BY id DESC LIMIT ? OFFSET ?", (limit, offset))
            return {title: saved for title, saved, _ in page}, total

    def everything(self, max_bytes: int) -> dict[str, str]:
        """From title to body, oldest first. All of them or an error, never a part."""
        notes, size = {}, 0
        with self._transaction() as db:
            for title, body in db.execute("SELECT title, body FROM notes ORDER BY id"):
                notes[title] = body
                size += len(title.encode()) + len(body.encode())
                if size > max_bytes:
                    raise NotesError(
                        "There is too much in the notes to read at once. "
                        "Use search_notes, list_notes and read_note."
                    )
        return notes

    @contextmanager
    def _transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with self._turn, closing(self._connect()) as db:
                db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
                db.execute("PRAGMA synchronous = EXTRA")
                db.execute("PRAGMA fullfsync = ON")
                # A reader that turns writer is refused rather than queued, so say so at the start.
                db.execute("BEGIN IMMEDIATE" if write or _format(db) == 0 else "BEGIN")
                self._check_format(db)
                yield db
                db.execute("COMMIT")
        except (sqlite3.OperationalError, OSError) as error:
            raise NotesError(
                f"The notes in {self.path} cannot be used just now ({error}). Nothing was changed."
            ) from error
        except sqlite3.DatabaseError as error:
            raise self._damaged(str(error)) from error

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)
        return sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)

    def _check_format(self, db: sqlite3.Connection) -> None:
        found = _format(db)
        if found > FORMAT:
            raise NotesError(
                f"The notes in {self.path} were written by a newer MCP Tray. Update to use them."
            )
        if found < FORMAT:
            if self.path.stat().st_size:
                raise self._damaged("it is not a notes file")
            for statement in _SCHEMA:
                db.execute(statement)

    def _damaged(self, reason: str) -> NotesError:
        return NotesError(
            f"The notes file {self.path} is damaged ({reason}) and was left as it is. "
            "Put back a copy from a backup, or move the file away to start afresh."
        )


def checked(title: str, body: str) -> str:
    """The title as it is stored, if the two make a note."""
    title = _clean(title)
    if not title or len(title) > MAX_TITLE or len(title.splitlines()) > 1:
        raise NotesError(f"Give the note a title: one line of 1 to {MAX_TITLE} characters.")
    if not body.strip() or len(body) > MAX_BODY:
        raise NotesError(f"Give the note a body: some text, up to {MAX_BODY:,} characters.")
    try:
        (title + body).encode()
    except UnicodeEncodeError as error:
        raise NotesError("The note holds half of a character, such as a cut emoji.") from error
    return title


def _clean(title: str) -> str:
    """Titles that look the same are the same."""
    return unicodedata.normalize("NFC", title).strip()


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _total(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT notes FROM tally").fetchone()[0])


def _versions(db: sqlite3.Connection, title: str) -> int:
    return (
        db.execute("SELECT max(version) FROM earlier WHERE title = ?", (title,)).fetchone()[0] or 0
    )


def _current(db: sqlite3.Connection, title: str) -> Note:
    if row := db.execute("SELECT saved, body FROM notes WHERE title = ?", (title,)).fetchone():
        return Note(title, *row)
    if _versions(db, title):
        raise NotesError(f'The note "{title}" was deleted. restore_note brings it back.')
    raise NotesError(f'There is no note "{title}". Give a title exactly as list_notes shows it.')


def _earlier(db: sqlite3.Connection, title: str, version: int | None) -> Note:
    last = _versions(db, title)
    if not last:
        raise NotesError(
            f'"{title}" has no earlier version. Give the title of a replaced or deleted note.'
        )
    if version is not None and not 1 <= version <= last:
        raise NotesError(f'"{title}" has no version {version}. Give one from 1 to {last}.')
    query = "SELECT title, saved, body FROM earlier WHERE title = ? AND version = ?"
    return Note(*db.execute(query, (title, version or last)).fetchone())


def _put(db: sqlite3.Connection, title: str, body: str) -> Change:
    (kept_as,) = _put_all(db, _drafts({title: body}))
    return Change(title, _total(db), kept_as)


def _drafts(notes: dict[str, str]) -> list[tuple[str, str, bytes]]:
    return [(title, body, index.folded_note(title, body)) for title, body in notes.items()]


def _put_all(db: sqlite3.Connection, drafts: list[tuple[str, str, bytes]]) -> list[int | None]:
    """For each note, the version under which the body that it displaced is kept."""
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    kept_as: list[int | None] = []
    added, retired = [], []
    for title, body, folded in drafts:
        kept_as.append(None)
        if old := db.execute("SELECT body FROM notes WHERE title = ?", (title,)).fetchone():
            if old[0] == body:
                continue
            note, kept_as[-1] = _retire(db, title)
            retired.append(note)
        row = db.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?)", (title, now, body))
        assert row.lastrowid is not None
        added.append((row.lastrowid, folded))
    _account_for(db, retired, added)
    return kept_as


def _account_for(db: sqlite3.Connection, gone: list[int], new: list[tuple[int, bytes]]) -> None:
    """Not by triggers: SQLite would journal each statement of an import."""
    index.remove(db, gone)
    index.add(db, new)
    db.execute("UPDATE tally SET notes = notes + ?", (len(new) - len(gone),))


def _retire(db: sqlite3.Connection, title: str) -> tuple[int, int]:
    """Makes a note its title's last earlier version. Returns its old id and that number."""
    query = "SELECT id, saved, body FROM notes WHERE title = ?"
    note, saved, body = db.execute(query, (title,)).fetchone()
    version = _versions(db, title) + 1
    db.execute("INSERT INTO earlier VALUES (?, ?, ?, ?)", (title, version, saved, body))
    db.execute("DELETE FROM notes WHERE id = ?", (note,))
    return note, version

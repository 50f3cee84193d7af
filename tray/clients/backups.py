"""A private, bounded record of our changes to clients' files, with each file as it was before."""

import collections
import contextlib
import hashlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from tray.catalog.stored import StoredFile
from tray.clients.config import Config
from tray.clients.locations import Target
from tray.clients.syntax import Fault, Keys
from tray.system.errors import Refusal
from tray.system.files import write_atomically
from tray.system.home import Home

FORMAT = 1
MAX_CHANGES = 500
# Bounds for each file, so that a large or busy one never pushes out the backups of another.
MAX_CHANGES_PER_FILE = 20
MAX_BYTES_PER_FILE = 128 * 2**20


Action = Literal["register", "unregister", "import", "restore", "undo", "recover", "mend"]


class Intent(msgspec.Struct, frozen=True):
    """What a change is for."""

    action: Action
    server: str
    #: The entries that it adds, replaces or removes, in any lists of the one file.
    entries: tuple[Keys, ...]
    #: The list of servers was empty or missing before.
    first: bool = False


class Change(msgspec.Struct, frozen=True):
    target: Target
    intent: Intent
    mended: tuple[str, ...]
    #: Seconds since the epoch.
    time: float
    #: The name of the copy of the file from before. Empty: there was no file.
    copy: str
    size: int
    #: The SHA-256 of what we wrote. While the file has it, the copy is an exact undo.
    digest: str
    #: What we made of each of the intent's entries. None: it is not there.
    written: tuple[Any, ...]

    @property
    def entries_after(self) -> dict[Keys, Any]:
        return dict(zip(self.intent.entries, self.written, strict=True))


def digest(content: bytes | None) -> str:
    return "absent" if content is None else hashlib.sha256(content).hexdigest()


class Backups:
    def __init__(self, home: Home) -> None:
        self._folder = Path(home / "backups")
        self._history = StoredFile(self._folder / "history.json", list[Change], FORMAT)

    def changes(self) -> list[Change]:
        """The newest first."""
        return self._history.load() or []

    def has_copy(self, change: Change) -> bool:
        return not change.copy or (self._folder / change.copy).is_file()

    def before(self, change: Change) -> bytes | None:
        return (self._folder / change.copy).read_bytes() if change.copy else None

    def entries_before(self, change: Change) -> dict[Keys, Any]:
        return _entries(change.target, self.before(change), change.intent.entries)

    @contextlib.contextmanager
    def recording(
        self,
        target: Target,
        intent: Intent,
        mended: tuple[str, ...],
        before: bytes | None,
        after: bytes | None,
    ) -> Iterator[None]:
        """The backup is on disk before the block runs, and is withdrawn if the block fails."""
        earlier = self.changes()
        name = f"{time.time_ns()}-{target.place.client}{Path(target.path).suffix}"
        change = Change(
            target,
            intent,
            mended,
            time=time.time(),
            copy="" if before is None else name,
            size=len(before or b""),
            digest=digest(after),
            written=tuple(_entries(target, after, intent.entries).values()),
        )
        try:
            self._keep(change, before)
            self._history.save([change, *earlier])
            yield
        except Exception:
            self._drop([change], earlier)
            raise
        kept, dropped = _within_bounds([change, *earlier])
        if dropped:
            self._drop(dropped, kept)

    def _keep(self, change: Change, content: bytes | None) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if content is not None:
                write_atomically(self._folder / change.copy, content)
        except OSError as error:
            raise Refusal(
                f"{change.target.path} was left alone, because no backup can be saved in "
                f"{self._folder}: {error.strerror}."
            ) from error

    def _drop(self, dropped: list[Change], kept: list[Change]) -> None:
        # A backup too many does no harm, and must not hide how the edit itself went.
        with contextlib.suppress(OSError, Refusal):
            self._history.save(kept)
            for change in dropped:
                if change.copy:
                    (self._folder / change.copy).unlink(missing_ok=True)


def _entries(target: Target, content: bytes | None, wanted: tuple[Keys, ...]) -> dict[Keys, Any]:
    """None for each that is not there, or is in a file that cannot be read."""
    try:
        config = Config(target, content, keep_comments=True)
        return {keys: config.entry(keys) for keys in wanted}
    except Fault:
        return dict.fromkeys(wanted)


def _within_bounds(changes: list[Change]) -> tuple[list[Change], list[Change]]:
    kept: list[Change] = []
    dropped: list[Change] = []
    counts: collections.Counter[str] = collections.Counter()
    sizes: collections.Counter[str] = collections.Counter()
    for change in changes:
        path = change.target.path
        counts[path] += 1
        sizes[path] += change.size
        fits = counts[path] <= MAX_CHANGES_PER_FILE and sizes[path] <= MAX_BYTES_PER_FILE
        (kept if fits and len(kept) < MAX_CHANGES else dropped).append(change)
    return kept, dropped

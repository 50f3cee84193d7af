"""Remembering each client's last good file, and noticing when its servers are lost.

We put something back by ourselves in one case only: a client that writes its file from memory has
plainly wiped out a change that the user made through us. Whatever could be the user's own edit
becomes a `Loss`, which is only offered.
"""

import contextlib
import hashlib
import os
import time
from pathlib import Path
from typing import Any

import msgspec

from tray.catalog.stored import StoredFile
from tray.clients.backups import Backups, Change, Intent, digest
from tray.clients.config import Config, faults_refused, problem
from tray.clients.locations import Target
from tray.clients.reports import FileRefusal, Loss, Outcome
from tray.clients.writing import Edit, edit_file, read_file
from tray.system.errors import Refusal
from tray.system.files import write_atomically
from tray.system.home import Home

FORMAT = 1
#: A larger file, which Claude Code rewrites all day, is copied only when its servers change.
SMALL_BYTES = 1 << 20
#: A write this close to a client's exit is the client's.
QUIT_SECONDS = 5.0


class _Record(msgspec.Struct, frozen=True):
    #: Digests: of the file when we last looked, and of the servers in the copy.
    seen: str = ""
    servers: str = ""
    names: tuple[str, ...] = ()
    loss: Loss | None = None


class LastGood:
    """Of one file. Its methods block."""

    def __init__(self, home: Home, target: Target) -> None:
        self._home = home
        self._target = target
        key = hashlib.sha256(os.fsencode(target.path)).hexdigest()[:16]
        self._copy = Path(home / "backups", "last-good", f"{target.place.client}-{key}")
        self._file = StoredFile(self._copy.with_suffix(".json"), _Record, FORMAT)
        self._record = _Record()
        with contextlib.suppress(Refusal):  # It is set aside, and the next review makes another.
            self._record = self._file.load() or self._record

    @property
    def loss(self) -> Loss | None:
        return self._record.loss

    def review(self, unread: list[Change], has_quit: bool = False) -> str:
        """Look at the file. Returns a sentence if there is news for the user.

        `unread` is our changes, newest first, that the running client has not read.
        """
        record, target = self._record, self._target
        try:
            with faults_refused(target):
                content = read_file(target.path)
                if digest(content) == record.seen and not has_quit:
                    return ""
                config = Config(target, content)
            for flaw in config.flaws:
                raise FileRefusal(problem(target, flaw.cause, flaw.line))
        except FileRefusal as refusal:
            return self._lose(Loss("broken", str(refusal), record.names), seen="?")

        seen, title = digest(content), target.client.title
        changes = Backups(self._home).changes()
        is_ours = seen == next((it.digest for it in changes if it.target.path == target.path), None)
        missing = tuple(name for name in record.names if name not in config.entries)
        reverted = () if is_ours else self._reverted(config, unread)
        was_emptied = record.loss and record.loss.kind == "emptied"
        if set(missing) - set(reverted) and (was_emptied or not (config.entries or is_ours)):
            return self._lose(
                Loss("emptied", f"{title}'s servers are gone from its file.", missing), seen
            )
        if reverted:
            sentence = f"Your change to {', '.join(reverted)} is no longer in {title}'s file."
            news = self._lose(Loss("reverted", sentence, reverted), seen)
            if self._client_wrote(config, has_quit) and self.recover().changed:
                return f"{title} wrote over your change to {', '.join(reverted)}. It is back now."
            return news
        self._keep(config)
        return ""

    def recover(self) -> Outcome:
        """Put back what was lost. What was added since stays, unless the file is unreadable."""
        if not (loss := self.loss):
            raise Refusal("Nothing is missing from that file any more.")

        recovered = None

        def plan(content: bytes | None) -> Edit:
            nonlocal recovered
            recovered = self._recovered(loss, content)
            return Edit(Intent("recover", "", self._target.keys_of(loss.names)), recovered, ())

        outcome = edit_file(self._home, self._target, plan, self._target.client.reload)
        if not outcome.refused:  # Not by reading the file: it may have been written over again.
            self._keep(Config(self._target, recovered))
        return outcome

    def _recovered(self, loss: Loss, content: bytes | None) -> bytes | None:
        good = self._read_copy()
        if loss.kind == "broken" or not (content or b"").strip():
            return good.content
        config = Config(self._target, content)
        names = [it for it in loss.names if loss.kind == "reverted" or it not in config.entries]
        wanted = {name: good.entries.get(name) for name in names}
        return config.edited({k: it for k, it in wanted.items() if config.entries.get(k) != it})

    def accept(self) -> None:
        """The file is as the user wants it."""
        self._save(_Record())
        self.review([])

    def _reverted(self, config: Config, unread: list[Change]) -> tuple[str, ...]:
        """The entries of those changes, if all that still stood are as they were before."""
        if not unread or not self._record.seen:
            return ()
        before: dict[str, Any] = {}
        for change in unread:
            old = Backups(self._home).entries_before(change)
            before |= {keys[-1]: entry for keys, entry in old.items()}
        good = self._read_copy().entries
        changed = tuple(name for name, old in before.items() if good.get(name) != old)
        return changed if all(config.entries.get(it) == before[it] for it in changed) else ()

    def _client_wrote(self, config: Config, has_quit: bool) -> bool:
        """It saves when one of its own settings changes, and as it quits."""
        if config.content is None:
            return False
        if has_quit and time.time() - os.path.getmtime(self._target.path) < QUIT_SECONDS:
            return True
        return config.other_settings != self._read_copy().other_settings

    def _read_copy(self) -> Config:
        with faults_refused(self._target):
            content = read_file(str(self._copy))
            if content is None and self._record.names:
                raise Refusal(f"The last good copy, {self._copy}, has been deleted.")
            return Config(self._target, content)

    def _lose(self, loss: Loss, seen: str) -> str:
        before = self.loss
        if not loss.names:  # We have nothing to offer.
            return ""
        self._save(msgspec.structs.replace(self._record, seen=seen, loss=loss))
        return "" if before and before.kind == loss.kind else loss.sentence

    def _keep(self, config: Config) -> None:
        if not config.entries and not self._file.path.exists():
            return  # A file that never had a server is none of our business.
        content = config.content or b""
        servers = digest(
            msgspec.json.encode([config.entries, config.local_lists()], order="sorted")
        )
        if len(content) <= SMALL_BYTES or servers != self._record.servers:
            write_atomically(self._copy, content)
        self._save(_Record(digest(config.content), servers, tuple(config.entries)))

    def _save(self, record: _Record) -> None:
        if record != self._record:
            self._file.save(record)
            self._record = record

"""What each imported entry looked like, less its secrets. Backups are too short-lived for this."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from tray.catalog.stored import StoredFile
from tray.clients.locations import Target
from tray.clients.rewriting import Patch
from tray.system.home import Home

FORMAT = 1
#: The newest are kept. Without its receipt, an entry is restored from its server's definition.
MAX_RECEIPTS = 2000

# Neither JSON nor TOML can hold this character unescaped.
_GAP = re.compile("\0([^\0]*)\0")


class Receipt(msgspec.Struct, frozen=True):
    target: Target
    entry: str
    server: str
    #: Of each secret that came from the entry.
    digests: dict[str, str]
    #: With a gap for each secret. None: one was spelled in a way that we cannot leave out.
    patch: Patch | None

    @classmethod
    def of(
        cls, target: Target, entry: str, server: str, secrets: dict[str, str], patch: Patch
    ) -> Self:
        digests = {name: _digest(server, value) for name, value in secrets.items()}
        gaps = {_spelled(value): f"\0{name}\0" for name, value in secrets.items()}
        if not all(spelling in patch.before for spelling in gaps):
            return cls(target, entry, server, digests, None)
        if gaps:
            pattern = "|".join(map(re.escape, sorted(gaps, key=len, reverse=True)))
            patch = replace(patch, before=re.sub(pattern, lambda it: gaps[it[0]], patch.before))
        return cls(target, entry, server, digests, patch)

    def held(self, secret: str) -> bool:
        """Also as an ordinary value, which the user has made a secret since."""
        whole = rf"""(?<![^"']){re.escape(_spelled(secret))}(?![^"'])"""
        was_ordinary = self.patch and re.search(whole, self.patch.before)
        return bool(was_ordinary) or _digest(self.server, secret) in self.digests.values()

    def patch_with(self, secrets: dict[str, str]) -> Patch | None:
        if not self.patch or self.digests.keys() - secrets.keys():
            return None
        before = _GAP.sub(lambda gap: _spelled(secrets[gap[1]]), self.patch.before)
        return replace(self.patch, before=before)


class Receipts:
    def __init__(self, home: Home) -> None:
        self._file = StoredFile(Path(home / "backups", "imports.json"), list[Receipt], FORMAT)

    def all(self) -> list[Receipt]:
        return self._file.load() or []

    def add(self, receipts: Iterable[Receipt]) -> None:
        """One outlives its entry, since a restore or a removal can be undone."""
        new = {(it.target, it.entry): it for it in receipts}
        older = (it for it in self.all() if (it.target, it.entry) not in new)
        self._file.save([*new.values(), *older][:MAX_RECEIPTS])


def _spelled(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1]


def _digest(server: str, value: str) -> str:
    return hashlib.sha256(f"{server} {value}".encode()).hexdigest()

"""Servers that were removed a short while ago, kept so that the removal can be undone."""

import time
from pathlib import Path
from typing import Any

import msgspec

from tray.catalog.definition import Definition
from tray.catalog.secrets import Secrets
from tray.catalog.stored import StoredFile
from tray.clients import registration
from tray.clients.entries import our_servers
from tray.clients.locations import Target
from tray.clients.registry import Registry
from tray.system.errors import Refusal
from tray.system.home import Home

FORMAT = 1
MAX_REMOVALS = 10
KEPT_SECONDS = 7 * 24 * 3600


class Removal(msgspec.Struct, frozen=True):
    definition: Definition
    #: Where it was listed, under which name, and as what.
    entries: list[tuple[Target, str, dict[str, Any]]]
    #: Seconds since the epoch.
    time: float


class Removals:
    def __init__(self, home: Home, vault: Secrets) -> None:
        self._home = home
        self._vault = vault
        self._file = StoredFile(Path(home / "removed.json"), list[Removal], FORMAT)

    def keep(self, definition: Definition, registry: Registry) -> None:
        """Refuses, before anything is lost, if the keychain is locked."""
        name = definition.name
        entries = [
            (target, entry, contents.entries[entry])
            for target, contents in registry.read(registry.every_list()).items()
            for entry, server in our_servers(contents.entries, self._home).items()
            if server == name
        ]
        secrets = self._vault.read(name, definition.secrets)
        self._vault.store(_owner(name), secrets)
        self._vault.keep_only(_owner(name), secrets)
        self._save([Removal(definition, entries, time.time()), *self._without(name)])

    def find(self, name: str) -> tuple[Removal, dict[str, str]]:
        """With its secrets."""
        for removal in self._file.load() or []:
            if removal.definition.name == name:
                return removal, self._vault.read(_owner(name), removal.definition.secrets)
        raise Refusal(f"No server called “{name}” has been removed lately.")

    def put_back(self, removal: Removal) -> list[str]:
        """Its entries, once the server exists again. Returns sentences for the user."""
        server = removal.definition.name
        notices = []
        for target, name, entry in removal.entries:
            outcome = registration.put_back(self._home, target, server, name, entry)
            title = target.client.title
            if outcome.refused:
                notices.append(f"{server} is not back in {title}. {outcome.refused.sentence}")
            elif outcome.changed:
                added = f"Added {server} to {title} ({target.path})."
                notices.append(" ".join([added, *outcome.mended, outcome.next_step]).strip())
        self._save(self._without(server))
        return notices

    def _without(self, name: str) -> list[Removal]:
        return [it for it in self._file.load() or [] if it.definition.name != name]

    def _save(self, removals: list[Removal]) -> None:
        before = {it.definition.name for it in self._file.load() or []}
        kept = [it for it in removals[:MAX_REMOVALS] if time.time() - it.time < KEPT_SECONDS]
        self._file.save(kept)
        for name in before - {it.definition.name for it in kept}:
            self._vault.keep_only(_owner(name), ())


def _owner(server: str) -> str:
    """Of its secrets meanwhile. No server's name has a dot, so a new one cannot inherit them."""
    return f"{server}.removed"

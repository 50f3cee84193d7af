"""Servers that were removed a short while ago, kept so that the removal can be undone."""

import time
from pathlib import Path
from typing import Any

import msgspec

from tray.catalog.definition import Definition
from tray.catalog.secrets import Secrets
from tray.catalog.stored import StoredFile
from tray.clients.config import Config
from tray.clients.entries import free_name, our_entry, our_servers
from tray.clients.locations import Target, by_file
from tray.clients.registration import told
from tray.clients.registry import Registry
from tray.clients.writing import edit_lists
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
        home, notices = self._home, []
        wanted: dict[Target, dict[str, Any]] = {}
        for target, name, entry in removal.entries:
            wanted.setdefault(target, {})[name] = entry

        def change(config: Config) -> bytes:
            """An entry whose name is taken now gets another."""
            added: dict[str, Any] = {}
            for name, entry in wanted[config.target].items():
                if our_servers(config.entries, home).get(name) != server:
                    taken = config.entries | added
                    free = free_name(name, taken) if name in taken else name
                    added[free] = our_entry(config.target.client, home, server, entry)
            return config.edited(added)

        for lists in by_file(wanted):
            first, title = lists[0], lists[0].client.title
            outcome = edit_lists(home, lists, change, "register", first.next_step, server)
            if outcome.refused:
                notices.append(f"{server} is not back in {title}. {outcome.refused.sentence}")
            elif outcome.changed:
                notices.append(told(f"Added {server} to {title}", first, outcome))
        self._save(self._without(server))
        return notices

    def forget_old(self) -> None:
        """With their secrets, which must not wait in the keychain for another removal."""
        removals = self._file.load() or []
        if not all(map(_is_recent, removals)):
            self._save(removals)

    def _without(self, name: str) -> list[Removal]:
        return [it for it in self._file.load() or [] if it.definition.name != name]

    def _save(self, removals: list[Removal]) -> None:
        before = {it.definition.name for it in self._file.load() or []}
        kept = list(filter(_is_recent, removals[:MAX_REMOVALS]))
        self._file.save(kept)
        for name in before - {it.definition.name for it in kept}:
            self._vault.keep_only(_owner(name), ())


def _is_recent(removal: Removal) -> bool:
    return time.time() - removal.time < KEPT_SECONDS


def _owner(server: str) -> str:
    """Of its secrets meanwhile. No server's name has a dot, so a new one cannot inherit them."""
    return f"{server}.removed"

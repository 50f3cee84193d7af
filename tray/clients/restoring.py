"""Turning our entries into plain ones, which a client runs without us."""

import contextlib
from collections.abc import Iterable

from tray.catalog.definition import Definition
from tray.clients.backups import Intent
from tray.clients.config import Config
from tray.clients.entries import our_servers
from tray.clients.foreign import LeftAlone, read_entry, runs_alike
from tray.clients.importing import ReadSecrets
from tray.clients.locations import Target
from tray.clients.plain import plain_entry
from tray.clients.receipts import Receipt, Receipts
from tray.clients.registration import mended
from tray.clients.registry import Registry
from tray.clients.reports import Outcome
from tray.clients.rewriting import rewritten
from tray.clients.syntax import Fault
from tray.clients.transfers import Moved, Transfer
from tray.clients.writing import Edit, attempt_edit
from tray.system.errors import Refusal
from tray.system.home import Home

_PROGRAM = dict.fromkeys(("command", "args"))


class _NeedsConsent(LeftAlone):
    pass


class Restorer:
    def __init__(
        self,
        home: Home,
        registry: Registry,
        servers: Iterable[Definition],
        secrets: ReadSecrets,
        *,
        with_secrets: bool,
    ) -> None:
        self._home = home
        self._registry = registry
        self._servers = {server.name: server for server in servers}
        self._read_secrets = secrets
        self._with_secrets = with_secrets
        self._receipts = Receipts(home).all()

    def restore(self, client: str, project: str) -> tuple[Transfer, ...]:
        """A file that is refused does not stop the rest."""
        transfers = []
        registry = self._registry
        lists = registry.lists(client, project) if client or project else registry.every_list()
        for target, contents in registry.read(lists).items():
            if contents.fault:
                refused = Outcome(target.path, refused=contents.fault)
                transfers.append(Transfer(target.place, target.client.title, refused))
            elif servers := our_servers(contents.entries, self._home):
                transfers.append(self._restore_list(target, set(servers.values())))
        return tuple(transfers)

    def _restore_list(self, target: Target, servers: set[str]) -> Transfer:
        # Before the client's lock is taken: a keychain may wait for its password.
        secrets = {server: self._secrets_for(target, server) for server in servers}
        moves: list[Moved] = []

        def edit(content: bytes | None) -> Edit | None:
            moves.clear()
            first = Config(target, content, keep_comments=True)
            config, completed = first.abridged()
            for name, server in our_servers(first.entries, self._home).items():
                try:
                    values = secrets.get(server, LeftAlone("It has just changed, so try again."))
                    if isinstance(values, LeftAlone):
                        raise values
                    config = self._restored(config, name, self._servers[server], values)
                    moves.append(Moved(name, server))
                except LeftAlone as why:
                    moves.append(Moved(name, server, str(why), isinstance(why, _NeedsConsent)))
            done = tuple(move.entry for move in moves if not move.reason)
            if not done:
                return None
            return Edit(Intent("restore", "", done), completed(config.mended()), mended(first))

        outcome = attempt_edit(self._home, target, edit, target.client.reload)
        entries = () if outcome.refused else tuple(moves)
        return Transfer(target.place, target.client.title, outcome, entries)

    def _secrets_for(self, target: Target, server: str) -> dict[str, str] | LeftAlone:
        if not (definition := self._servers.get(server)):
            return LeftAlone(f"MCP Tray has no server called “{server}” any more.")
        try:
            secrets = self._read_secrets(definition)
        except Refusal as refusal:
            return LeftAlone(str(refusal))
        if missing := [name for name in definition.secrets if name not in secrets]:
            return LeftAlone(f"The secret {missing[0]} has no value yet.")
        return secrets

    def _restored(
        self, config: Config, name: str, definition: Definition, secrets: dict[str, str]
    ) -> Config:
        target = config.target
        receipts = [
            receipt
            for receipt in self._receipts
            if (receipt.target.path, receipt.server) == (target.path, definition.name)
        ]
        for receipt in receipts:
            is_its_own = (receipt.target.keys, receipt.entry) == (target.keys, name)
            if is_its_own and (after := _as_it_was(config, receipt, definition, secrets)):
                break
        else:
            home, old = self._registry.user_folder, config.entries[name]
            entry = plain_entry(target.client, definition, secrets, old, home, target.path)
            after = Config(target, rewritten(config, {name: entry}), keep_comments=True)
        new = [key for key, value in secrets.items() if not any(r.held(value) for r in receipts)]
        if new and not self._with_secrets:
            raise _NeedsConsent(
                f"It needs the secret {', '.join(new)}, which did not come from this file."
            )
        return after


def _as_it_was(
    config: Config, receipt: Receipt, definition: Definition, secrets: dict[str, str]
) -> Config | None:
    """The file with the entry's old text, if that still describes the server."""
    target, name = config.target, receipt.entry
    patch = receipt.patch_with(secrets)
    for content in patch.undone(config.mended()) if patch else ():
        with contextlib.suppress(Fault, LeftAlone):
            after = Config(target, content, keep_comments=True)
            was = read_entry(target.client, name, after.entries.get(name))
            if (
                runs_alike(was.definition, definition)
                and was.secrets == secrets
                # A header's value may be as short as "1", and a new one fills every gap of the old.
                and was.rest | _PROGRAM == config.entries[name] | _PROGRAM
                and after.entries | {name: None} == config.entries | {name: None}
                and after.other_settings == config.other_settings
            ):
                return after
    return None

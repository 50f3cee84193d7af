"""Turning our entries into plain ones, which a client runs without us."""

import contextlib
from collections.abc import Container, Iterable, Iterator

from msgspec.structs import replace

from tray.catalog.definition import Definition
from tray.catalog.placeholders import PLACEHOLDER, secrets_apart, spelled_command, spelled_variables
from tray.clients.config import Config
from tray.clients.entries import our_servers
from tray.clients.foreign import LeftAlone, is_on, read_entry
from tray.clients.likeness import ReadSecrets, essence
from tray.clients.locations import Target, by_file
from tray.clients.plain import plain_entry
from tray.clients.receipts import Receipt, Receipts
from tray.clients.registry import Registry, may_hold_ours
from tray.clients.reports import Moved, Outcome, Transfer
from tray.clients.rewriting import rewritten
from tray.clients.syntax import Fault
from tray.clients.writing import edit_lists
from tray.system.errors import Refusal

_PROGRAM = dict.fromkeys(("command", "args"))


class _NeedsConsent(LeftAlone):
    pass


class _NotNow(LeftAlone):
    """Another try may succeed, so not even an uninstall removes the entry."""


class Restorer:
    def __init__(
        self,
        registry: Registry,
        servers: Iterable[Definition],
        secrets: ReadSecrets,
        *,
        with_secrets: bool,
        remove_rest: bool,
        with_rules: Container[str],
        on_our_uv: Container[str],
    ) -> None:
        """`with_rules` and `on_our_uv` name servers that will miss something without us."""
        self._home = registry.home
        self._registry = registry
        self._servers = {server.name: server for server in servers}
        self._read_secrets = secrets
        self._with_secrets = with_secrets
        self._remove_rest = remove_rest
        self._with_rules = with_rules
        self._on_our_uv = on_our_uv
        #: By file and server.
        self._receipts: dict[tuple[str, str], list[Receipt]] = {}
        for it in Receipts(registry.home).all():
            self._receipts.setdefault((it.target.path, it.server), []).append(it)

    def restore(self, client: str, project: str) -> tuple[Transfer, ...]:
        """A file that is refused does not stop the rest."""
        registry = self._registry
        lists = registry.lists(client, project) if client or project else registry.every_list()
        found = registry.read(lists)
        # A file that cannot be read at all has the same fault for each of its lists.
        faults = {it.fault: target for target, it in found.items() if it.fault}
        transfers = [
            Transfer(target.place, target.client.title, Outcome(target.path, refused=fault))
            for fault, target in faults.items()
            if not self._remove_rest or may_hold_ours(target)
        ]
        ours = {target: our_servers(it.entries, self._home) for target, it in found.items()}
        for lists in by_file(target for target in found if ours[target]):
            transfers += self._restore_file(lists, {s for it in lists for s in ours[it].values()})
        return tuple(transfers)

    def _restore_file(self, lists: list[Target], servers: set[str]) -> list[Transfer]:
        # Before the client's lock is taken: a keychain may wait for its password.
        secrets = {server: self._secrets_for(server) for server in servers}
        moves: dict[Target, list[Moved]] = {}
        notes: dict[Target, list[str]] = {}

        def change(config: Config) -> bytes:
            target = config.target
            done = moves[target] = []
            notes[target] = []
            for name, server in our_servers(config.entries, self._home).items():
                try:
                    values = secrets.get(server, _NotNow("It has just changed, so try again."))
                    if isinstance(values, LeftAlone):
                        raise values.with_traceback(None)
                    config = self._restored(config, name, self._servers[server], values)
                    done.append(Moved(name, server))
                    notes[target] += self._differences(config, name, self._servers[server])
                except LeftAlone as why:
                    removed = self._remove_rest and not isinstance(why, _NotNow)
                    if removed:
                        config = Config(target, config.edited({name: None}), keep_comments=True)
                    needs_consent = isinstance(why, _NeedsConsent)
                    done.append(Moved(name, server, str(why), needs_consent, removed))
            return config.mended()

        client = lists[0].client
        outcome = edit_lists(self._home, lists, change, "restore", client.reload)
        if outcome.refused:
            return [Transfer(lists[0].place, client.title, outcome)]
        told = {it: replace(outcome, notes=(*outcome.notes, *notes[it])) for it in lists}
        return [Transfer(it.place, client.title, told[it], tuple(moves[it])) for it in lists]

    def _differences(self, config: Config, name: str, server: Definition) -> Iterator[str]:
        """A sentence for each way in which the restored entry does not behave as ours did."""
        title = config.target.client.title
        if server.name in self._on_our_uv:
            yield f"Install uv, or {title} cannot start {name}: the only uv here is MCP Tray's own."
        if server.name in self._with_rules:
            yield f"Your rules for the tools of {name} no longer apply: {title} now gets them all."
        if not server.enabled and is_on(config.entries[name]):
            yield f"{name} is switched off in MCP Tray, but {title} will now run it."

    def _secrets_for(self, server: str) -> dict[str, str] | LeftAlone:
        if not (definition := self._servers.get(server)):
            return LeftAlone(f"MCP Tray has no server called “{server}” any more.")
        try:
            secrets = self._read_secrets(definition)
        except Refusal as refusal:
            return _NotNow(str(refusal))
        if missing := [name for name in definition.secrets if name not in secrets]:
            return LeftAlone(f"The secret {missing[0]} has no value yet.")
        return secrets

    def _restored(
        self, config: Config, name: str, definition: Definition, secrets: dict[str, str]
    ) -> Config:
        target, home = config.target, self._registry.user_folder
        receipts = self._receipts.get((target.path, definition.name), [])
        written = secrets
        for receipt in receipts:
            is_its_own = (receipt.target.keys, receipt.entry) == (target.keys, name)
            if is_its_own and (after := _as_it_was(config, receipt, definition, secrets, home)):
                break
        else:
            old = config.entries[name]
            entry = plain_entry(target.client, definition, secrets, old, home, target.path)
            after = Config(target, rewritten(config, {name: entry}), keep_comments=True)
            written = _unmarked(definition, home) | secrets
        new = [key for key, value in written.items() if not any(r.held(value) for r in receipts)]
        if new and not self._with_secrets:
            raise _NeedsConsent(
                f"It needs the secret {', '.join(new)}, which did not come from this file."
            )
        return after


def _unmarked(server: Definition, home: str) -> dict[str, str]:
    """The credentials that were typed into its settings as ordinary values."""
    command, *args = spelled_command(server, home, {})
    env = spelled_variables(server, home, {})
    _, found = secrets_apart(replace(server, command=command, args=tuple(args), env=env))
    return {name: value for name, value in found.items() if not PLACEHOLDER.search(value)}


def _as_it_was(
    config: Config, receipt: Receipt, definition: Definition, secrets: dict[str, str], home: str
) -> Config | None:
    """The file with the entry's old text, if that still describes the server."""
    target, name = config.target, receipt.entry
    patch = receipt.patch_with(secrets)
    for content in patch.undone(config.mended()) if patch else ():
        with contextlib.suppress(Fault, LeftAlone):
            after = Config(target, content, keep_comments=True)
            was = read_entry(target.client, name, after.entries.get(name))
            if (
                # A header's value may be as short as "1", and a new one fills every gap of the old.
                essence(was.definition, was.secrets, home) == essence(definition, secrets, home)
                and was.rest | _PROGRAM == config.entries[name] | _PROGRAM
                and after.entries | {name: None} == config.entries | {name: None}
                and after.other_settings == config.other_settings
            ):
                return after
    return None

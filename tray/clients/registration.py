"""Adding our entry for a server to a list, keeping it working, and taking it out again."""

import contextlib
import os
from typing import Any

from tray.catalog.definition import check_name
from tray.catalog.store import Store
from tray.clients.backups import Backups, Intent
from tray.clients.config import Config, problem
from tray.clients.entries import free_name, our_entry, our_servers
from tray.clients.locations import Target, by_file
from tray.clients.receipts import Receipts
from tray.clients.registry import Registry, may_hold_ours
from tray.clients.reports import FileRefusal, Outcome, Place
from tray.clients.rewriting import rewritten
from tray.clients.syntax import Fault
from tray.clients.table import Client
from tray.clients.writing import Edit, edit_file, edit_lists
from tray.system.home import Home


def register(registry: Registry, server: str, place: Place, name: str, *, repair: bool) -> Outcome:
    """If the server is there already, under whatever name, that entry is brought up to date."""
    check_name(wanted := name or server)
    home, target = registry.home, registry.locate(place)
    client = target.client
    if folder := target.place.project:
        registry.add_project(folder)

    def plan(content: bytes | None) -> Edit:
        config = Config(target, content)
        if not repair:
            config.refuse_unconsented()
        name = entry_name(home, config, server, wanted)
        old = config.entries.get(name)
        new = our_entry(client, home, server, old or client.fields | _left_to(client, home, server))
        intent = Intent("register", server, target.keys_of([name]), first=not config.entries)
        return Edit(intent, rewritten(config, {} if new == old else {name: new}), config.mends)

    return edit_file(home, target, plan, target.next_step)


def unregister(home: Home, target: Target, server: str) -> Outcome:
    if not os.path.lexists(target.path):  # Locking it would make the client's folder.
        return Outcome(target.path)

    def plan(content: bytes | None) -> Edit | None:
        config = Config(target, content, keep_comments=True)
        if not (names := _entries_for(server, config, home)):
            return None
        if len(config.entries) == 1 and (original := _before_first_entry(config, Backups(home))):
            after = None if original.content is None else original.mended()
        else:
            after = config.edited(dict.fromkeys(names))
        return Edit(Intent("unregister", server, target.keys_of(names)), after, config.mends)

    return edit_file(home, target, plan, target.client.reload)


def unregister_everywhere(registry: Registry, server: str) -> list[str]:
    """Returns sentences for the user. A file that is refused does not stop the rest."""
    home, notices = registry.home, []
    used = {
        it.target.path
        for it in Backups(home).changes()
        if server in our_servers(it.entries_after, home).values()
    }

    def without(config: Config) -> bytes:
        return config.edited(dict.fromkeys(_entries_for(server, config, home)))

    found = registry.read(registry.every_list())
    for lists in by_file(found):
        client, path = lists[0].client, lists[0].path
        faults = (found[it].fault for it in lists if path in used)
        outcome = Outcome(path, refused=next(filter(None, faults), None))
        match [it for it in lists if server in our_servers(found[it].entries, home).values()]:
            case [only]:
                outcome = unregister(home, only, server)
            case [_, *_] as several:
                outcome = edit_lists(home, several, without, "unregister", client.reload, server)
        if outcome.changed:
            notices.append(told(f"Removed {server} from {client.title}", lists[0], outcome))
        elif trouble := outcome.refused:
            notices.append(f"{server} may still be listed in {client.title}. {trouble.sentence}")
    return notices


def mend_moved_entries(registry: Registry) -> tuple[list[str], bool]:
    """After our own program has moved. Sentences for the user, and whether no file is left over."""
    home, notices = registry.home, []

    def lost(entries: dict[str, Any]) -> dict[str, str]:
        # One that names another installation which is still there works, and may be on purpose.
        return {
            name: server
            for name, server in our_servers(entries, home).items()
            if os.path.isabs(it := str(entries[name].get("command"))) and not os.path.exists(it)
        }

    def mended(config: Config) -> bytes:
        client, old = config.target.client, config.entries
        return rewritten(
            config, {k: our_entry(client, home, it, old[k]) for k, it in lost(old).items()}
        )

    found = registry.read(registry.every_list())
    is_done = not any(it.fault and may_hold_ours(target) for target, it in found.items())
    for lists in by_file(target for target, it in found.items() if lost(it.entries)):
        client = lists[0].client
        outcome = edit_lists(home, lists, mended, "mend", client.reload)
        if outcome.refused:
            is_done = False
            stale = f"MCP Tray has moved, and its entries in {client.title} no longer work."
            notices.append(f"{stale} {outcome.refused.sentence}")
        elif outcome.changed:
            updated = f"MCP Tray has moved, so its entries in {client.title} were updated."
            notices.append(f"{updated} {client.reload}".strip())
    return notices, is_done


def entry_name(home: Home, config: Config, server: str, wanted: str) -> str:
    """That of our entry for the server, or else `wanted` if it is free."""
    target = config.target
    taken = {*config.entries, *target.client.reserved_names}
    if present := _entries_for(server, config, home):
        return present[0]
    if wanted in taken:
        cause = f"{target.client.title} already has a server called “{wanted}”"
        line = config.line((*target.keys, wanted))
        raise FileRefusal(problem(target, cause, line, other_name=free_name(wanted, taken)))
    return wanted


def told(deed: str, target: Target, outcome: Outcome) -> str:
    """What was done to a file, with all that follows from it. Only a project's needs its path."""
    where = f" ({outcome.path})" if target.in_project else ""
    return " ".join([f"{deed}{where}.", *outcome.sentences])


def _left_to(client: Client, home: Home, server: str) -> dict[str, Any]:
    """What an imported server needs in a new entry of the client that it came from."""
    if not any(it.server == server and it.target.client == client for it in Receipts(home).all()):
        return {}
    return next((it.left_to_client for it in Store(home).load() if it.name == server), {})


def _before_first_entry(config: Config, backups: Backups) -> Config | None:
    """The file from before we began its list, if the one entry is all that differs from it now.

    Only a backup can tell whether the list, its parents and the file itself were there before.
    """
    ((name, entry),) = config.entries.items()
    for change in backups.changes():
        if change.target == config.target and change.intent.first:
            with contextlib.suppress(OSError, Fault):
                original = Config(config.target, backups.before(change))
                if not original.entries and original.would_become(name, entry) == config.content:
                    return original
            break
    return None


def _entries_for(server: str, config: Config, home: Home) -> tuple[str, ...]:
    return tuple(name for name, each in our_servers(config.entries, home).items() if each == server)

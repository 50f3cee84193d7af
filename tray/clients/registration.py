"""Adding our entry for a server to one list, and taking it out again."""

import contextlib
import os
from functools import partial
from pathlib import Path
from typing import Any

from tray.catalog.store import Store
from tray.clients.backups import Backups, Intent
from tray.clients.config import Config, problem
from tray.clients.entries import free_name, our_entry, our_servers
from tray.clients.locations import Target
from tray.clients.receipts import Receipts
from tray.clients.reports import FileRefusal, Outcome
from tray.clients.syntax import Fault
from tray.clients.table import Client
from tray.clients.writing import Edit, attempt_edit
from tray.system.home import Home


def register(home: Home, target: Target, server: str, name: str, *, repair: bool) -> Outcome:
    """If the server is there already, under whatever name, that entry is brought up to date."""
    plan = partial(_add, home, target, server, name, repair)
    return attempt_edit(home, target, plan, next_step_for(target))


def put_back(home: Home, target: Target, server: str, name: str, entry: dict[str, Any]) -> Outcome:
    """An entry that was removed with its server, under another name if its own is taken now."""

    def plan(content: bytes | None) -> Edit | None:
        config = Config(target, content, keep_comments=True)
        if our_servers(config.entries, home).get(name) == server:
            return None
        free = free_name(name, config.entries) if name in config.entries else name
        after = config.edited({free: our_entry(target.client, home, server, entry)})
        return Edit(Intent("register", server, (free,)), after, mended(config))

    if target.in_project and not os.path.isdir(target.place.project):
        return Outcome(target.path, refused=problem(target, "the project's folder is gone"))
    return attempt_edit(home, target, plan, next_step_for(target))


def unregister(home: Home, target: Target, server: str) -> Outcome:
    if not os.path.lexists(target.path):  # Locking it would make the client's folder.
        return Outcome(target.path)
    return attempt_edit(home, target, partial(_remove, home, target, server), target.client.reload)


def is_teams(target: Target) -> bool:
    """Whether it is a project's file inside a git work tree."""
    folders = Path(target.path).parents if target.in_project else ()
    return any(os.path.exists(folder / ".git") for folder in folders)


def next_step_for(target: Target) -> str:
    """After an entry of ours has been written."""
    step = (target.in_project and target.client.approval) or target.client.reload
    if is_teams(target):
        return f"The entry works on this machine alone, so do not commit it. {step}".strip()
    return step


def refuse_unconsented(config: Config, *, repairable: bool) -> None:
    for flaw in config.flaws:
        if flaw.needs_consent:
            raise FileRefusal(problem(config.target, flaw.cause, flaw.line, repairable=repairable))


def entry_name(home: Home, config: Config, server: str, wanted: str) -> str:
    """That of our entry for the server, or else `wanted` if it is free."""
    client = config.target.client
    taken = {*config.entries, *client.reserved_names}
    if present := _entries_for(server, config, home):
        return present[0]
    if wanted in taken:
        cause = f"{client.title} already has a server called “{wanted}”"
        other = free_name(wanted, taken)
        raise FileRefusal(problem(config.target, cause, config.line(wanted), other_name=other))
    return wanted


def _add(
    home: Home, target: Target, server: str, name: str, repair: bool, content: bytes | None
) -> Edit:
    config = Config(target, content)
    client = target.client
    if not repair:
        refuse_unconsented(config, repairable=True)
    name = entry_name(home, config, server, name)
    old = config.entries.get(name)
    entry = our_entry(client, home, server, old or client.fields | _left_to(client, home, server))
    intent = Intent("register", server, (name,), first=not config.entries)
    return Edit(intent, config.edited({} if entry == old else {name: entry}), mended(config))


def _left_to(client: Client, home: Home, server: str) -> dict[str, Any]:
    """What an imported server needs in a new entry of the client that it came from."""
    if not any(it.server == server and it.target.client == client for it in Receipts(home).all()):
        return {}
    return next((it.left_to_client for it in Store(home).load() if it.name == server), {})


def _remove(home: Home, target: Target, server: str, content: bytes | None) -> Edit | None:
    config = Config(target, content, keep_comments=True)
    if not (names := _entries_for(server, config, home)):
        return None
    if len(config.entries) == 1 and (original := _before_first_entry(config, Backups(home))):
        after = None if original.content is None else original.mended()
    else:
        after = config.edited(dict.fromkeys(names))
    return Edit(Intent("unregister", server, names), after, mended(config))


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


def mended(config: Config) -> tuple[str, ...]:
    return tuple(flaw.mended for flaw in config.flaws)

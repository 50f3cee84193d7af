"""Adding our entry for a server to one list, and taking it out again."""

import contextlib
import os
from functools import partial

from tray.clients.backups import Backups, Intent
from tray.clients.config import Config, problem
from tray.clients.entries import free_name, our_entry, our_servers
from tray.clients.locations import Target
from tray.clients.reports import FileRefusal, Outcome
from tray.clients.syntax import Fault
from tray.clients.writing import Edit, attempt_edit
from tray.system.home import Home


def register(home: Home, target: Target, server: str, name: str, *, repair: bool) -> Outcome:
    """If the server is there already, under whatever name, that entry is brought up to date."""
    client = target.client
    next_step = (target.in_project and client.approval) or client.reload
    return attempt_edit(home, target, partial(_add, home, target, server, name, repair), next_step)


def unregister(home: Home, target: Target, server: str) -> Outcome:
    if not os.path.lexists(target.path):  # Locking it would make the client's folder.
        return Outcome(target.path)
    return attempt_edit(home, target, partial(_remove, home, target, server), target.client.reload)


def _add(
    home: Home, target: Target, server: str, name: str, repair: bool, content: bytes | None
) -> Edit:
    config = Config(target, content)
    client = target.client
    for flaw in config.flaws:
        if flaw.needs_consent and not repair:
            raise FileRefusal(problem(target, flaw.cause, flaw.line, repairable=True))
    taken = {*config.entries, *client.reserved_names}
    if present := _entries_for(server, config, home):
        name = present[0]
    elif name in taken:
        cause = f"{client.title} already has a server called “{name}”"
        other = free_name(name, taken)
        raise FileRefusal(problem(target, cause, config.line(name), other_name=other))
    old = config.entries.get(name)
    entry = our_entry(client, home, server, old)
    intent = Intent("register", server, (name,), first=not config.entries)
    return Edit(intent, config.edited({} if entry == old else {name: entry}), _mended(config))


def _remove(home: Home, target: Target, server: str, content: bytes | None) -> Edit | None:
    config = Config(target, content, keep_comments=True)
    if not (names := _entries_for(server, config, home)):
        return None
    if len(config.entries) == 1 and (original := _before_first_entry(config, Backups(home))):
        after = None if original.content is None else original.mended()
    else:
        after = config.edited(dict.fromkeys(names))
    return Edit(Intent("unregister", server, names), after, _mended(config))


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


def _mended(config: Config) -> tuple[str, ...]:
    return tuple(flaw.mended for flaw in config.flaws)

"""Mending our entries after our own program has moved."""

import os
from functools import partial

from tray.clients.backups import Intent
from tray.clients.config import Config
from tray.clients.entries import our_entry, our_servers
from tray.clients.locations import Target
from tray.clients.reports import Outcome
from tray.clients.writing import Edit, attempt_edit
from tray.system.home import Home


def mend_entries(home: Home, target: Target) -> Outcome:
    if not os.path.exists(target.path):
        return Outcome(target.path)
    return attempt_edit(home, target, partial(_plan, home, target), target.client.reload)


def _plan(home: Home, target: Target, content: bytes | None) -> Edit | None:
    config = Config(target, content, keep_comments=True)
    changes = {}
    for name, server in our_servers(config.entries, home).items():
        old = config.entries[name]
        # One that names another installation which is still there works, and may be on purpose.
        if os.path.isabs(command := str(old.get("command"))) and not os.path.exists(command):
            changes[name] = our_entry(target.client, home, server, old)
    if not changes:
        return None
    mended = tuple(flaw.mended for flaw in config.flaws)
    return Edit(Intent("mend", "", tuple(changes)), config.edited(changes), mended)

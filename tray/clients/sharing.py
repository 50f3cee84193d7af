"""Entries in a project's file that work for the whole team, with or without MCP Tray."""

from tray.catalog.definition import Definition
from tray.clients.backups import Intent
from tray.clients.config import Config
from tray.clients.foreign import LeftAlone
from tray.clients.locations import Target
from tray.clients.plain import portable_entry
from tray.clients.registration import entry_name
from tray.clients.reports import Outcome, Sharing
from tray.clients.rewriting import rewritten
from tray.clients.writing import Edit, edit_file
from tray.system.errors import Refusal
from tray.system.home import Home


def sharing(target: Target, definition: Definition) -> Sharing:
    team, has_local = target.is_teams, bool(target.client.local_key)
    try:
        _, variables = portable_entry(target.client, definition, {})
    except LeftAlone as reason:
        obstacle = f"“{definition.label}” can work on this machine alone. {reason}"
        return Sharing(team, has_local, obstacle)
    return Sharing(team, has_local, variables=variables)


def share(
    home: Home, target: Target, definition: Definition, wanted: str, *, repair: bool
) -> Outcome:
    """An entry of ours for the server is replaced. Nobody else's is."""
    client = target.client
    if not target.in_project:
        raise Refusal("Only a project's own file is shared with a team. Name its folder.")
    if (prospect := sharing(target, definition)).obstacle:
        raise Refusal(prospect.obstacle)

    def edit(content: bytes | None) -> Edit | None:
        config = Config(target, content)
        if not repair:
            config.refuse_unconsented()
        if config.entries.get(wanted) == portable_entry(client, definition, client.fields)[0]:
            return None
        name = entry_name(home, config, definition.name, wanted)
        entry, _ = portable_entry(client, definition, config.entries.get(name, client.fields))
        intent = Intent("register", definition.name, target.keys_of([name]))
        return Edit(intent, rewritten(config, {name: entry}), config.mends)

    names = ", ".join(prospect.variables)
    setting = names and f"Everyone, you too, must set {names} where {client.title} is started."
    steps = filter(None, [setting, client.approval or client.reload])
    return edit_file(home, target, edit, " ".join(steps))

"""Whether Claude Code has been allowed to run an entry of a project's `.mcp.json`."""

import contextlib
from pathlib import Path

import msgspec

from tray.clients.locations import Surroundings, Target, locate
from tray.clients.reports import Place
from tray.clients.syntax import Fault
from tray.clients.writing import read_file

CLIENT = "claude-code"


class _Choices(msgspec.Struct, rename="camel"):
    enable_all_project_mcp_servers: bool = False
    enabled_mcpjson_servers: list[str] = []
    disabled_mcpjson_servers: list[str] = []


class _State(msgspec.Struct):
    projects: dict[str, msgspec.Raw] = {}


def unapproved(target: Target, entries: list[str], surroundings: Surroundings) -> list[str]:
    """A rejection anywhere wins over an approval."""
    if target.place.client != CLIENT or not target.in_project or not entries:
        return []
    project = target.place.project
    private = locate(Place(CLIENT, project, local=True), surroundings)
    folders = surroundings.spell_out(["{CLAUDE_CONFIG_DIR}", "{home}/.claude"])
    settings = [Path(project, ".claude", name) for name in ("settings.json", "settings.local.json")]
    choices = []
    for path in [Path(folders[0], "settings.json"), *settings]:
        with contextlib.suppress(Fault, ValueError):
            choices.append(msgspec.json.decode(read_file(str(path)) or b"{}", type=_Choices))
    with contextlib.suppress(Fault, ValueError, KeyError):
        state = msgspec.json.decode(read_file(private.path) or b"{}", type=_State)
        choices.append(msgspec.json.decode(state.projects[private.keys[1]], type=_Choices))
    return [
        name
        for name in entries
        if any(name in it.disabled_mcpjson_servers for it in choices)
        or not any(
            it.enable_all_project_mcp_servers or name in it.enabled_mcpjson_servers
            for it in choices
        )
    ]

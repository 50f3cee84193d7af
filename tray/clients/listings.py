"""What each client lists, and what the user must still do before the client sees it."""

import contextlib
import functools
from pathlib import Path

import msgspec

from tray.clients import desktop
from tray.clients.config import problem
from tray.clients.entries import our_servers
from tray.clients.last_good import LastGood
from tray.clients.locations import Target, is_installed
from tray.clients.registry import Registry
from tray.clients.reports import Listing, Place
from tray.clients.syntax import Fault
from tray.clients.table import CLIENTS
from tray.clients.writing import read_file


def listings(registry: Registry) -> tuple[Listing, ...]:
    installed = {client.id for client in CLIENTS if is_installed(client, registry.surroundings)}
    approvals, found = _Approvals(registry), []
    targets = registry.targets()
    contents = registry.read(targets)
    for target in targets:
        it, client = contents[target], target.client
        servers = {server: name for name, server in our_servers(it.entries, registry.home).items()}
        flaws = (problem(target, flaw.cause, flaw.line, repairable=True) for flaw in it.flaws)
        is_desktop = target == registry.desktop
        found.append(
            Listing(
                target.place,
                client.title,
                target.path,
                client.id in installed,
                servers,
                problem=it.fault or next(flaws, None),
                loss=None if target.place.local else LastGood(registry.home, target).loss,
                waiting=_unread(registry, servers)
                if is_desktop
                else approvals.lacking(target, servers),
            )
        )
    return tuple(found)


def _unread(registry: Registry, servers: dict[str, str]) -> dict[str, str]:
    """The servers that were added or removed behind a running Claude Desktop."""
    waiting = []
    for change in desktop.changes_since(registry, desktop.running(registry)):
        names = {keys[-1] for keys in change.intent.entries}
        waiting += [*(it for it, entry in servers.items() if entry in names), change.intent.server]
    return dict.fromkeys(filter(None, waiting), "Reopen Claude Desktop to finish")


class _Choices(msgspec.Struct, rename="camel"):
    enable_all_project_mcp_servers: bool = False
    enabled_mcpjson_servers: list[str] = []
    disabled_mcpjson_servers: list[str] = []


class _State(msgspec.Struct):
    projects: dict[str, msgspec.Raw] = {}


class _Approvals:
    """Whether Claude Code has been allowed to run the entries of a project's `.mcp.json`."""

    _CLIENT = "claude-code"

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def lacking(self, target: Target, servers: dict[str, str]) -> dict[str, str]:
        """A rejection anywhere wins over an approval."""
        if target.place.client != self._CLIENT or not target.in_project or not servers:
            return {}
        choices = self._choices(target.place.project)
        return {
            server: "Approve it in Claude Code"
            for server, entry in servers.items()
            if any(entry in it.disabled_mcpjson_servers for it in choices)
            or not any(
                it.enable_all_project_mcp_servers or entry in it.enabled_mcpjson_servers
                for it in choices
            )
        }

    def _choices(self, project: str) -> list[_Choices]:
        own = self._registry.surroundings.spell_out(["{CLAUDE_CONFIG_DIR}", "{home}/.claude"])[0]
        shared = [Path(project, ".claude", it) for it in ("settings.json", "settings.local.json")]
        choices = []
        for path in [Path(own, "settings.json"), *shared]:
            with contextlib.suppress(Fault, ValueError):
                choices.append(msgspec.json.decode(read_file(str(path)) or b"{}", type=_Choices))
        key = self._registry.locate(Place(self._CLIENT, project, local=True)).keys[1]
        with contextlib.suppress(ValueError, KeyError):
            choices.append(msgspec.json.decode(self._projects[key], type=_Choices))
        return choices

    @functools.cached_property
    def _projects(self) -> dict[str, msgspec.Raw]:
        path = self._registry.locate(Place(self._CLIENT)).path
        try:
            return msgspec.json.decode(read_file(path) or b"{}", type=_State).projects
        except (Fault, ValueError):
            return {}

"""Showing our changes to clients' files, and undoing one."""

import difflib
import json
from collections.abc import Container
from functools import partial
from typing import Any

from msgspec.structs import replace

from tray.catalog.credentials import MASK, values_to_mask
from tray.clients.backups import Backups, Change, Intent, digest
from tray.clients.config import Config, problem
from tray.clients.entries import our_servers
from tray.clients.reports import ChangeReport, FileRefusal, Outcome
from tray.clients.rewriting import rewritten
from tray.clients.syntax import Keys
from tray.clients.writing import Edit, edit_file
from tray.system.errors import Refusal
from tray.system.home import Home

_SUMMARIES = {
    "register": "Added {}",
    "unregister": "Removed {}",
    "import": "Imported {}",
    "restore": "Gave back {}",
    "undo": "Undid a change to {}",
    "recover": "Put back {}",
    "mend": "Pointed {} at MCP Tray's new place",
}


class History:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._backups = Backups(home)

    def reports(self) -> tuple[ChangeReport, ...]:
        return tuple(map(_report, self._backups.changes()))

    def difference(self, time: float) -> list[str]:
        """The changed entries as lines of JSON, each led by "+", "-" or a space."""
        change = self._find(time)
        old = _lines(change, self._backups.entries_before(change))
        new = _lines(change, change.entries_after)
        return list(difflib.unified_diff(old, new, n=len(old) + len(new), lineterm=""))[3:]

    def undo(self, time: float, servers: Container[str]) -> Outcome:
        """`servers` are those that exist. An entry for another would take a working one's place."""
        change = self._find(time)
        target = change.target
        for server in our_servers(self._backups.entries_before(change), self._home).values():
            if server not in servers:
                cause = f"“{server}” has been removed from MCP Tray, so its entry would not work"
                return Outcome(target.path, refused=problem(target, cause))
        return edit_file(self._home, target, partial(self._plan, change), target.client.reload)

    def _plan(self, change: Change, content: bytes | None) -> Edit:
        intent = Intent("undo", change.intent.server, change.intent.entries)
        if digest(content) == change.digest:
            return Edit(intent, self._backups.before(change), ())
        # The file has moved on. Only the entries go back, and only if they are as we left them.
        config = Config(change.target, content, keep_comments=True)
        before = self._backups.entries_before(change)
        lists: dict[Keys, dict[str, Any]] = {}
        for keys, written in change.entries_after.items():
            if (now := config.entry(keys)) not in (written, before[keys]):
                cause = f"“{keys[-1]}” has been changed again since, and undoing would lose that"
                raise FileRefusal(problem(change.target, f"{cause} change", config.line(keys)))
            if now != before[keys]:
                lists.setdefault(keys[:-1], {})[keys[-1]] = before[keys]
        after, _ = config.with_lists(
            (replace(change.target, keys=keys) for keys in lists),
            lambda part: rewritten(part, lists[part.target.keys]),
        )
        return Edit(intent, after, config.mends)

    def _find(self, time: float) -> Change:
        for change in self._backups.changes():
            if change.time == time and self._backups.has_copy(change):
                return change
        raise Refusal("That change is no longer in the history.")


def _report(change: Change) -> ChangeReport:
    target, intent = change.target, change.intent
    names = dict.fromkeys(keys[-1] for keys in intent.entries)
    summary = _SUMMARIES[intent.action].format(", ".join(names))
    return ChangeReport(
        change.time, target.place, target.client.title, target.path, summary, change.mended
    )


def _lines(change: Change, entries: dict[Keys, Any]) -> list[str]:
    present = {
        keys[-1] if keys[:-1] == change.target.keys else f"{keys[-1]} in {keys[1]}": entry
        for keys, entry in entries.items()
        if entry is not None
    }
    text = json.dumps(present, indent=2, ensure_ascii=False, default=str)
    for value in sorted(_credentials(present), key=len, reverse=True):
        text = text.replace(json.dumps(value, ensure_ascii=False)[1:-1], MASK)
    return [line[2:] for line in text.splitlines()[1:-1]]


def _credentials(value: Any) -> list[str]:
    """At any depth, since each client has its own shapes: variables, headers, arguments, tokens."""
    if isinstance(value, list):
        return values_to_mask({}, list(map(str, value)))
    if not isinstance(value, dict):
        return []
    texts = {name: it for name, it in value.items() if isinstance(it, str)}
    return values_to_mask(texts, []) + [
        it for inner in value.values() for it in _credentials(inner)
    ]

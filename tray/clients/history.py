"""Showing our changes to clients' files, and undoing one."""

import difflib
import json
from functools import partial
from typing import Any

from tray.catalog.credentials import values_to_mask
from tray.clients.backups import Backups, Change, Intent, digest
from tray.clients.config import Config, problem
from tray.clients.reports import ChangeReport, FileRefusal, Outcome
from tray.clients.writing import Edit, attempt_edit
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
        old, new = _lines(self._backups.entries_before(change)), _lines(change.written)
        return list(difflib.unified_diff(old, new, n=len(old) + len(new), lineterm=""))[3:]

    def undo(self, time: float) -> Outcome:
        change = self._find(time)
        target = change.target
        return attempt_edit(self._home, target, partial(self._plan, change), target.client.reload)

    def _plan(self, change: Change, content: bytes | None) -> Edit:
        intent = Intent("undo", change.intent.server, change.intent.entries)
        if digest(content) == change.digest:
            return Edit(intent, self._backups.before(change), ())
        # The file has moved on. Only the entries go back, and only if they are as we left them.
        config = Config(change.target, content, keep_comments=True)
        before = self._backups.entries_before(change)
        for name, written in change.written.items():
            if config.entries.get(name) not in (written, before[name]):
                cause = f"“{name}” has been changed again since, and undoing would lose that change"
                raise FileRefusal(problem(change.target, cause, config.line(name)))
        changes = {name: old for name, old in before.items() if config.entries.get(name) != old}
        return Edit(intent, config.edited(changes), tuple(flaw.mended for flaw in config.flaws))

    def _find(self, time: float) -> Change:
        for change in self._backups.changes():
            if change.time == time and self._backups.has_copy(change):
                return change
        raise Refusal("That change is no longer in the history.")


def _report(change: Change) -> ChangeReport:
    target, intent = change.target, change.intent
    summary = _SUMMARIES[intent.action].format(", ".join(intent.entries))
    return ChangeReport(
        change.time, target.place, target.client.title, target.path, summary, change.mended
    )


def _lines(entries: dict[str, Any]) -> list[str]:
    present = {name: entry for name, entry in entries.items() if entry is not None}
    text = json.dumps(present, indent=2, ensure_ascii=False, default=str)
    for value in sorted(_credentials(present), key=len, reverse=True):
        text = text.replace(json.dumps(value, ensure_ascii=False)[1:-1], "••••••")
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

"""One server's tool rules in force: stored, kept up with its lists, and reported."""

import contextlib
import difflib
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tray.catalog.stored import StoredFile
from tray.catalog.tool_rules import FORMAT, Change, Mode, Tool, ToolRules, version
from tray.control.servers import Notice
from tray.control.status import ToolSummary, spoken_list
from tray.control.tools import ToolRow, Tools
from tray.protocol import eras, tool_calls
from tray.protocol.messages import Message
from tray.system.errors import Refusal
from tray.timeline.entries import Kind

if TYPE_CHECKING:
    from tray.engine.core import Engine
    from tray.engine.server import Server

#: Usual for English and JSON. Each model counts in its own way.
CHARACTERS_PER_TOKEN = 4
_NAMED_IN_NOTICE = 3


class ToolControl:
    def __init__(self, engine: "Engine", server: "Server") -> None:
        self._engine = engine
        self._server = server
        self._file = StoredFile(
            Path(engine.home / "tools", f"{server.name}.json"), ToolRules, FORMAT
        )
        self._summary: ToolSummary | None = None
        try:
            self.rules = self._file.load() or ToolRules()
        except Refusal as refusal:  # Forgetting the rules would allow what the user had forbidden.
            self.rules = ToolRules(were_lost=True)
            sentence = f"{refusal} The tools of “{server.label}” are off until you choose again."
            server.journal.note(sentence, kind=Kind.FAULT)
            engine.report(f"tools {server.name}", sentence)
            self._save_if_possible()

    @property
    def revision(self) -> int:
        rules = self.rules
        return hash(msgspec.json.encode([rules.modes, rules.changes, rules.holds_changes]))

    def forget(self) -> None:
        """For a new server that has the name of a removed one, whose rules wait for an undo."""
        self.rules = ToolRules()
        with contextlib.suppress(OSError):
            self._file.path.unlink()
        self._changed()

    def edit(self, change: Callable[[ToolRules], object]) -> None:
        """Nothing changes unless it could be saved."""
        rules = msgspec.json.decode(msgspec.json.encode(self.rules), type=ToolRules)
        change(rules)
        self._file.save(rules)
        self.rules = rules
        self._engine.report(f"tools {self._server.name}", "")
        self._changed()
        for connection in self._server.connections:
            connection.rules_changed()

    def observe(self, answer: Message, audience: str) -> None:
        """The server's own answer to `tools/list`."""
        if not (page := tool_calls.page_of(answer)):
            return
        server, (tools, is_last_page) = self._server, page
        stored = server.journal.writer.masked_json(tools) if server.holds_secret(answer) else tools
        before = msgspec.json.encode(self.rules)
        versions = list(zip(stored, map(version, tools), strict=True))
        news = self.rules.observe(versions, audience, is_last_page, not server.definition.watch)
        if msgspec.json.encode(self.rules) != before:
            self._save_if_possible()
        self._changed()
        if news:
            rest = [f"{len(news) - _NAMED_IN_NOTICE} more"] if news[_NAMED_IN_NOTICE:] else []
            text = f"New or changed: {spoken_list(news[:_NAMED_IN_NOTICE] + rest)}."
            self._server.journal.note(f"Its tools have changed. {text}")
            title = f"The tools of {self._server.label} have changed"
            self._engine.broadcast(Notice(title, text, self._server.name, page="tools"))

    def listed(self) -> dict[str, Tool]:
        known = self._server.known.lists.get(eras.LIST_TOOLS, [])
        tools = {str(tool.get("name")): tool for tool in known if isinstance(tool, dict)}
        seen = self.rules.seen
        others = [*self.rules.modes, *self.rules.changes, *([] if tools else seen)]
        return {name: seen[name].latest if name in seen else {} for name in others} | tools

    def summary(self) -> ToolSummary:
        if not self._summary:
            rules = self.rules
            shown = [it for name, it in self.listed().items() if it and rules.offers(name)]
            tokens = sum(map(_tokens, shown))
            self._summary = ToolSummary(len(shown), tokens, len(self.rules.changes), self.revision)
        return self._summary

    def report(self, calls: dict[str, int]) -> Tools:
        rows = (self._row(name, tool, calls.get(name, 0)) for name, tool in self.listed().items())
        return Tools(tuple(sorted(rows, key=lambda row: row.name)), self.rules.holds_changes)

    def _row(self, name: str, tool: Tool, calls: int) -> ToolRow:
        change = self.rules.changes.get(name)
        return ToolRow(
            name,
            str(tool.get("title") or ""),
            str(tool.get("description") or ""),
            self.rules.mode(name),
            is_read_only=is_read_only(tool),
            is_destructive=_hint(tool, "destructiveHint") and not is_read_only(tool),
            tokens=_tokens(tool) if tool else 0,
            calls=calls,
            difference=_difference(change) if change else (),
            is_new=bool(change and change.before is None),
            is_held=self.rules.is_held(name),
        )

    def _changed(self) -> None:
        self._summary = None
        self._server.changed()

    def _save_if_possible(self) -> None:
        with contextlib.suppress(Refusal):
            self._file.save(self.rules)


def allow_only_reading(rules: ToolRules, tools: dict[str, Tool]) -> None:
    rules.only_reading = True
    for name, tool in tools.items():
        rules.choose(name, Mode.ALLOW if is_read_only(tool) else Mode.OFF)


def is_read_only(tool: Tool) -> bool:
    return _hint(tool, "readOnlyHint")


def _hint(tool: Tool, name: str) -> bool:
    annotations = tool.get("annotations")
    return isinstance(annotations, dict) and annotations.get(name) is True


def _tokens(tool: Tool) -> int:
    sent = {part: tool.get(part) for part in ("name", "description", "inputSchema")}
    return math.ceil(len(msgspec.json.encode(sent)) / CHARACTERS_PER_TOKEN)


def _difference(change: Change) -> tuple[str, ...]:
    old, new = (
        json.dumps(tool, indent=2, ensure_ascii=False, sort_keys=True).splitlines() if tool else []
        for tool in (change.before, change.after)
    )
    lines = list(difflib.unified_diff(old, new, n=2, lineterm=""))[3:]
    return tuple(" …" if line.startswith("@@") else line for line in lines)

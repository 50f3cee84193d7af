"""What each of a server's tools may do, and which versions of them have been seen. No I/O."""

import enum
import hashlib
from typing import Any

import msgspec

FORMAT = 1
#: For each tool. Clients are shown different ones, and some servers flip between a few.
VERSIONS = 8
#: Bounds on what a server can make us store.
TOOLS, AUDIENCES = 5000, 200
#: What a model is told of a tool, and so what can mislead it.
_TOLD = ("title", "description", "inputSchema", "outputSchema", "annotations")

Tool = dict[str, Any]


class Mode(enum.StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    OFF = "off"


class Change(msgspec.Struct, frozen=True):
    #: None for a new tool.
    before: Tool | None
    after: Tool
    version: str


class Seen(msgspec.Struct):
    #: By version, the latest last.
    texts: dict[str, Tool] = {}
    approved: list[str] = []
    #: The versions between which a change is no news any more.
    told: list[str] = []

    @property
    def latest(self) -> Tool:
        return next(reversed(self.texts.values()))


class Audience(msgspec.Struct):
    """One client in one folder. A server may show each its own tools, and that is no change."""

    versions: dict[str, str] = {}
    has_whole_list: bool = False


class ToolRules(msgspec.Struct):
    #: Only those that are not simply allowed.
    modes: dict[str, Mode] = {}
    #: A new or changed tool is hidden and refused until the user approves it.
    holds_changes: bool = False
    #: The user's choices could not be read, so no tool is trusted until it is chosen again.
    were_lost: bool = False
    #: The user has allowed only reading, which counts even if every tool so far only reads.
    only_reading: bool = False
    seen: dict[str, Seen] = {}
    audiences: dict[str, Audience] = {}
    #: Those that the user has not looked at yet.
    changes: dict[str, Change] = {}

    @property
    def restrict(self) -> bool:
        return bool(self.modes) or self.holds_changes or self.were_lost or self.only_reading

    @property
    def have_list(self) -> bool:
        return any(audience.has_whole_list for audience in self.audiences.values())

    def mode(self, name: str) -> Mode:
        is_new = name not in self.seen and self.restrict and (self.have_list or self.were_lost)
        return self.modes.get(name, Mode.OFF if is_new else Mode.ALLOW)

    def is_held(self, name: str) -> bool:
        return self.holds_changes and name in self.changes

    def offers(self, name: str) -> bool:
        return self.mode(name) is not Mode.OFF and not self.is_held(name)

    def shows(self, tool: Tool) -> bool:
        name = str(tool.get("name"))
        seen = self.seen.get(name)
        is_unapproved = self.holds_changes and seen and version(tool) not in seen.approved
        return self.offers(name) and not is_unapproved

    def choose(self, name: str, mode: Mode) -> None:
        self.modes.pop(name, None)
        if mode is not Mode.ALLOW:
            self.modes[name] = mode

    def approve(self, names: list[str]) -> None:
        for name in names:
            if change := self.changes.pop(name, None):
                self.seen[name].approved = _with(self.seen[name].approved, change.version)

    def observe(
        self, page: list[tuple[Tool, str]], key: str, is_last_page: bool, alarms: bool
    ) -> list[str]:
        """Take in tools, each with its version. Returns those whose change is news."""
        have_list = self.have_list
        if key not in self.audiences and len(self.audiences) >= AUDIENCES:
            del self.audiences[next(iter(self.audiences))]
        audience = self.audiences.setdefault(key, Audience())
        news = []
        for tool, current in page:
            name = str(tool.get("name"))
            if name not in self.seen:
                if len(self.seen) >= TOOLS:
                    continue
                if self.were_lost or (have_list and (self.modes or self.only_reading)):
                    self.modes.setdefault(name, Mode.OFF)
            seen = self.seen.setdefault(name, Seen())
            shown, waiting = audience.versions.get(name, ""), self.changes.get(name)
            is_held = self.holds_changes and have_list and current not in seen.approved
            differs = audience.has_whole_list and current not in (shown, *seen.told)
            if (is_held or (alarms and differs)) and not (waiting and waiting.version == current):
                base = seen.approved[-1] if is_held and seen.approved else shown
                before = waiting.before if waiting else seen.texts.get(base)
                self.changes[name] = Change(before, tool, current)
                seen.told = _with(_with(seen.told, shown), current)
                news.append(name)
            elif not waiting:
                seen.approved = _with(seen.approved, current)
            seen.texts.pop(current, None)
            seen.texts = dict([*seen.texts.items(), (current, tool)][-VERSIONS:])
            audience.versions[name] = current
        audience.has_whole_list |= is_last_page
        return news


def _with(versions: list[str], added: str) -> list[str]:
    return versions if added in versions else [*versions, added][-VERSIONS:]


def version(tool: Tool) -> str:
    told = [tool.get(part) for part in _TOLD]
    return hashlib.sha256(msgspec.json.encode(told, order="sorted")).hexdigest()[:24]

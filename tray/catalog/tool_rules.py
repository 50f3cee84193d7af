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
    latest: Tool
    versions: list[str]
    approved: list[str]


class ToolRules(msgspec.Struct):
    #: Only those that are not simply allowed.
    modes: dict[str, Mode] = {}
    #: A new or changed tool is hidden and refused until the user approves it.
    holds_changes: bool = False
    #: The user's choices could not be read, so no tool is trusted until it is chosen again.
    were_lost: bool = False
    seen: dict[str, Seen] = {}
    #: Each client, in each folder, that has been given the whole list. Only for those can a tool
    #: that we do not know be told from one that the server shows to some clients only.
    audiences: list[str] = []
    #: Those that the user has not looked at yet.
    changes: dict[str, Change] = {}

    @property
    def restrict(self) -> bool:
        return bool(self.modes) or self.holds_changes or self.were_lost

    def mode(self, name: str) -> Mode:
        is_new = name not in self.seen and (self.audiences or self.were_lost)
        return self.modes.get(name, Mode.OFF if is_new and self.restrict else Mode.ALLOW)

    def is_held(self, name: str) -> bool:
        return self.holds_changes and name in self.changes

    def shows(self, tool: Tool) -> bool:
        name = str(tool.get("name"))
        seen = self.seen.get(name)
        is_unapproved = self.holds_changes and seen and version(tool) not in seen.approved
        return self.mode(name) is not Mode.OFF and not is_unapproved and not self.is_held(name)

    def choose(self, name: str, mode: Mode) -> None:
        self.modes.pop(name, None)
        if mode is not Mode.ALLOW:
            self.modes[name] = mode

    def approve(self, names: list[str]) -> None:
        for name in names:
            if change := self.changes.pop(name, None):
                # A version that came and went unseen is forgotten, so that its return is news.
                seen = self.seen[name]
                seen.approved = [*seen.approved, change.version][-VERSIONS:]
                seen.versions = list(seen.approved)

    def observe(
        self, tools: list[Tool], audience: str, is_last_page: bool, alarms: bool
    ) -> list[str]:
        """Take in one page of a list. Returns the tools whose change is news."""
        is_first_look = not self.audiences
        is_telling = not is_first_look and (
            self.holds_changes or (alarms and audience in self.audiences)
        )
        news = []
        for tool in tools:
            name, current = str(tool.get("name")), version(tool)
            seen = self.seen.get(name)
            if (seen and current in seen.versions) or (not seen and len(self.seen) >= TOOLS):
                continue
            if not seen and (self.were_lost or (self.modes and not is_first_look)):
                self.modes.setdefault(name, Mode.OFF)
            if is_telling:
                earlier = self.changes.get(name)
                before = earlier.before if earlier else seen.latest if seen else None
                self.changes[name] = Change(before, tool, current)
                news.append(name)
            seen = self.seen[name] = seen or Seen(tool, [], [])
            seen.latest = tool
            seen.versions = [*seen.versions, current][-VERSIONS:]
            if name not in self.changes:
                seen.approved = list(seen.versions)
        if is_last_page and audience not in self.audiences:
            self.audiences = [*self.audiences, audience][-AUDIENCES:]
        return news


def version(tool: Tool) -> str:
    told = [tool.get(part) for part in _TOLD]
    return hashlib.sha256(msgspec.json.encode(told, order="sorted")).hexdigest()[:24]

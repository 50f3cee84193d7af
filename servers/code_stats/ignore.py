"""One .gitignore file's verdict on a folder's entries.

Trying a hundred patterns in turn on each file takes longer than counting its lines. So the usual
ones, `name` and `*.ending`, are looked up. pathspec translates the rest, and they are joined.
"""

import re
import sys
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

# Git ignores case where the usual file system does.
_ANY_CASE = sys.platform in ("win32", "darwin")
_FLAGS = re.DOTALL | (re.IGNORECASE if _ANY_CASE else 0)
_PLAIN = re.compile(r"(\*?)([\w.~#+-]+)")


class _Rule(NamedTuple):
    ignores: bool
    folders_only: bool
    #: A pattern with no slash is about the name, at any depth. Any other is about the path.
    kind: Literal["name", "ending", "name regex", "path regex"]
    text: str


class _Run:
    """Neighbouring rules with the same verdict, which can be tried at once."""

    def __init__(self, rules: Iterable[_Rule]) -> None:
        texts: dict[str, list[str]] = {}
        for rule in rules:
            texts.setdefault(rule.kind, []).append(rule.text)
        self._names = frozenset(texts.get("name", ()))
        self._endings = tuple(texts.get("ending", ()))
        self._name_regex = _any(texts.get("name regex"))
        self._path_regex = _any(texts.get("path regex"))

    def matches(self, folder: str, names: list[str]) -> set[str]:
        keys = map(str.lower, names) if _ANY_CASE else names
        return {
            name
            for name, key in zip(names, keys, strict=True)
            if key in self._names
            or key.endswith(self._endings)
            or (self._name_regex and self._name_regex.match(name))
            or (self._path_regex and self._path_regex.match(folder + name))
        }


class IgnoreFile:
    def __init__(self, text: str) -> None:
        rules = [rule for line in reversed(text.split("\n")) if (rule := _rule(line))]
        for_files = [rule for rule in rules if not rule.folders_only]
        self._runs = {True: _runs(rules), False: _runs(for_files)}

    def sift(self, folder: str, names: list[str], are_folders: bool) -> tuple[list[str], list[str]]:
        """The names that a `!` pattern takes back, and those that no pattern is about.

        `folder` starts beside this file, and ends in a slash unless it is empty.
        """
        taken_back: list[str] = []
        for ignores, run in self._runs[are_folders]:
            if found := run.matches(folder, names):
                names = [name for name in names if name not in found]
                taken_back += () if ignores else found
        return taken_back, names


def _runs(rules: list[_Rule]) -> list[tuple[bool, _Run]]:
    return [(ignores, _Run(run)) for ignores, run in groupby(rules, lambda rule: rule.ignores)]


def _any(sources: list[str] | None) -> re.Pattern[str] | None:
    # \Z: a pattern that names a folder says nothing about the entries in it.
    return re.compile(f"(?:{'|'.join(sources)})" + r"\Z", _FLAGS) if sources else None


def _rule(line: str) -> _Rule | None:
    line = line if line.endswith("\\ ") else line.rstrip()
    glob = line.removeprefix("!").removesuffix("/")
    if not glob or line.startswith("#") or "//" in line:
        return None
    ignores, folders_only = not line.startswith("!"), line.endswith("/")
    if plain := _PLAIN.fullmatch(glob.lower() if _ANY_CASE else glob):
        return _Rule(ignores, folders_only, "ending" if plain[1] else "name", plain[2])
    anchored = "/" + glob.removeprefix("/")
    if anchored.endswith("/**"):
        anchored += "/*"
    try:
        regex = GitIgnoreSpecPattern(anchored).regex
    except (ValueError, re.error):
        return None  # Git passes over a malformed pattern too.
    if regex is None:
        return None
    # pathspec means its expressions for `search`, and names a group, which may be done only once.
    source = regex.pattern if regex.pattern.startswith("^") else ".*" + regex.pattern
    source = re.sub(r"\(\?P<\w+>", "(?:", source)
    return _Rule(ignores, folders_only, "path regex" if "/" in glob else "name regex", source)

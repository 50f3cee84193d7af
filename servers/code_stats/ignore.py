"""One .gitignore file's verdict on an entry.

pathspec translates each pattern. They are then joined into a few expressions, because trying a
hundred of them in turn on each file takes longer than counting its lines.
"""

import re
import sys
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

# Git ignores case where the usual file system does.
_FLAGS = re.DOTALL | (re.IGNORECASE if sys.platform in ("win32", "darwin") else 0)


class _Rule(NamedTuple):
    ignores: bool
    folders_only: bool
    #: A pattern with no slash is about the name, at any depth. Any other is about the path.
    by_name: bool
    regex: str


class IgnoreFile:
    def __init__(self, text: str) -> None:
        rules = [rule for line in reversed(text.split("\n")) if (rule := _rule(line))]
        for_files = [rule for rule in rules if not rule.folders_only]
        self._runs = {True: _runs(rules), False: _runs(for_files)}

    def verdict(self, path: str, name: str, is_folder: bool) -> bool | None:
        """Ignored, taken back by a `!` pattern, or not named. `path` starts beside this file."""
        for ignores, names, paths in self._runs[is_folder]:
            if names.match(name) or paths.match(path):
                return ignores
        return None


def _runs(rules: list[_Rule]) -> list[tuple[bool, re.Pattern[str], re.Pattern[str]]]:
    """Neighbours with the same verdict can be tried at once."""
    runs = [(ignores, list(run)) for ignores, run in groupby(rules, lambda rule: rule.ignores)]
    return [
        (ignores, _any(r for r in run if r.by_name), _any(r for r in run if not r.by_name))
        for ignores, run in runs
    ]


def _any(rules: Iterable[_Rule]) -> re.Pattern[str]:
    # \Z: a pattern that names a folder says nothing about the entries in it.
    return re.compile("(?:" + ("|".join(rule.regex for rule in rules) or "(?!)") + r")\Z", _FLAGS)


def _rule(line: str) -> _Rule | None:
    line = line if line.endswith("\\ ") else line.rstrip()
    glob = line.removeprefix("!").removesuffix("/")
    if not glob or line.startswith("#") or "//" in line:
        return None
    by_name = "/" not in glob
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
    return _Rule(not line.startswith("!"), line.endswith("/"), by_name, source)

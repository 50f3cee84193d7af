"""Which of a server's lines can explain its end. Warnings and what it got over cannot."""

import re
from collections.abc import Iterable
from typing import Literal

from tray.timeline import ansi

#: With the patterns' bounded repeats, this keeps matching quick whatever is printed.
LINE_CHARACTERS = 500

# Python draws a margin beside the members of an exception group.
_MARGIN = re.compile(r"^ {2,20}(?:\| |\+ (?=Exception Group))")
_LEVEL = re.compile(
    r"\b(?:(?P<grave>\w{0,40}(?:error|exception)|err!|fatal|critical|panic)"
    r"|warn|\w{0,40}warning|info|debug|notice)(?!\w)",
    re.IGNORECASE,
)
#: A log level stands near the start of its line.
_LEVEL_WITHIN = 80
_GOES_ON = re.compile(
    r"\b(?:continuing|falling back|(?<!non-)optional(?! arg)|skipping|ignoring|disabl(?:ed|ing)"
    r"|(?:using|to) (?:the )?default|defaulting|will (?:not )?be|retrying|running without"
    r"|(?:running|started|ready) (?:on|over|via) stdio|server (?:is )?(?:started|ready|running)"
    r"|processing request)\b",
    re.IGNORECASE,
)
# "Cannot start" is the consequence of an earlier line, not a complaint of its own.
_COMPLAINT = re.compile(r"(?:failed to|cannot|could not|unable to) (?!start|init|continue)", re.I)
_CHAINED = ("During handling of the above", "The above exception was")
_TRAILER = re.compile(r"\s|[\]}]|Node\.js v|npm (?:error|ERR!)|Require stack:|- |Run 'docker")


def plain(lines: Iterable[str]) -> list[str]:
    cleaned = (_MARGIN.sub("", ansi.plain(line)).rstrip() for line in lines)
    return [line[:LINE_CHARACTERS] for line in cleaned if line]


def last_words(lines: list[str], was_up: bool) -> list[str]:
    lines = _without_quotations(lines)
    lines = lines[_last_crash(lines) :]
    if was_up:
        # A server that worked has said much else. Only an error that ends its output counts.
        statements = [number for number, line in enumerate(lines) if not _TRAILER.match(line)]
        if statements and _level(lines[statements[-1]]) != "error":
            return []
        lines = lines[statements[-2] + 1 :] if len(statements) > 1 else lines
    kept: list[str] = []
    has_erred = False
    for line in lines:
        level = _level(line)
        if line[0].isspace():
            kept.append(line)
        elif level != "error" and _GOES_ON.search(line):
            kept, has_erred = [], False
        elif not has_erred and (level == "error" or _COMPLAINT.match(line)):
            # Remarks made before the first error did not stop it. A frame belongs to the error.
            kept, has_erred = [it for it in kept[-1:] if it[0].isspace()] + [line], True
        elif level != "remark":
            kept.append(line)
    return kept


def _level(line: str) -> Literal["error", "remark"] | None:
    if found := _LEVEL.search(line, 0, _LEVEL_WITHIN):
        return "error" if found["grave"] else "remark"
    return None


def _without_quotations(lines: list[str]) -> list[str]:
    """Source code in a traceback and the options in a help text only look like complaints."""
    kept = []
    margin = ""
    for line in lines:
        if margin and line.startswith(margin):
            continue
        if line.startswith('  File "'):
            margin = "    "
        elif line.lower().startswith("usage:"):
            margin = " "
        elif margin != " " or not line.endswith(":"):
            margin = ""
        kept.append(line)
    return kept


def _last_crash(lines: list[str]) -> int:
    """Where the last Python traceback, with its causes, or the last Node stack begins."""
    start = headline = 0
    for number, line in enumerate(lines):
        if line.endswith("Traceback (most recent call last):"):
            if not lines[number - 1].startswith(_CHAINED):
                start = number
        elif re.match(r"\w{0,40}Error\b", line):
            headline = number
        elif line.startswith("    at "):
            start = max(start, headline)
    return start

"""How serious a record is, by the way that common loggers say so."""

import enum
import re

from tray.timeline import ansi
from tray.timeline.calls import Outcome, parse_call
from tray.timeline.entries import Kind

#: A level is looked for this far into a line. JSON may have it anywhere.
HEAD_BYTES, JSON_BYTES = 120, 4096


class Level(enum.IntEnum):
    DEBUG = 0
    INFO = 1
    WARNING = 2
    ERROR = 3


_WORDS = {
    word: level
    for level, words in {
        Level.DEBUG: b"trace debug dbg verbose 10 20",
        Level.INFO: b"info inf information notice 30 i",
        Level.WARNING: b"warning warn wrn 40 w",
        Level.ERROR: b"error err fatal critical crit severe panic alert emergency 50 60 e f",
    }.items()
    for word in words.split()
}
_ANY = b"|".join(word for word in _WORDS if len(word) > 2)
# In a sentence such as "no error found" the word is no level: it must be set off, or in capitals.
_MARKED = re.compile(
    rb"(?<![\w/.=-])(?:(%b)(?![\w/.=-])|(?<=[\[<(|])(?i:(%b)) *[\]>)|]|(?i:level)=\"?(\w+))"
    % (_ANY.upper(), _ANY)
)
_LEADING = re.compile(
    rb"(?:npm |[\d\[][\d\[\]:.,/TZ+ -]*+\s*+)?(?i:(%b))(?:[:!\t]|\[\w+\]:)"
    rb"|npm (\w+) |([IWEF])\d{4} \d\d:"
    rb"|(?:Uncaught |\(node:\d+\) (?:\[\w+\] )?|\S+:\d+: )?[\w.]*?(Error|Exception|Warning)"
    rb"(?: \[\w+\])?(?::|$)|thread '.*(panic)ked" % _ANY
)
_JSON = re.compile(rb'"(?:level|levelname|severity|log\.level|lvl)": ?"?(\w+)')
_STACK = re.compile(rb"Traceback \(most recent call last\)|\t\s+at \S.*[\d)]( \{)?\n")
_OUTCOMES = {
    Outcome.ERROR: Level.ERROR,
    Outcome.TOOL_ERROR: Level.ERROR,
    Outcome.CANCELLED: Level.WARNING,
}
_HOUSEKEEPING = re.compile(r"initialize|server/discover|logging/setLevel|.*/(list|(un)?subscribe)")
_CALL, _FAULT, _EVENT = (kind.encode() for kind in (Kind.CALL, Kind.FAULT, Kind.EVENT))


def _stems(lowest: Level) -> list[bytes]:
    words = [
        word
        for word, level in {**_WORDS, b"exception": Level.ERROR, b"traceback": Level.ERROR}.items()
        if len(word) > 2 and (level >= lowest) != (lowest <= Level.INFO)
    ]
    stems = [word for word in words if not any(it in word for it in words if it != word)]
    return [*stems, b"level="]


#: A filter from a level up treats a record as `INFO` if it has neither one of that level's words
#: nor the shape, in lower case and without terminal codes. They cover all that `level_of` goes by.
TELLING_WORDS = {level: _stems(level) for level in Level}
TELLING_SHAPE = re.compile(rb"\t(?:call\t|fault\t|\{|npm |[wef]\d{4} |[^\S\t\n]*+at )")


def level_of(record: bytes) -> Level:
    try:
        _, kind, _, text = record.split(b"\t", 3)
    except ValueError:
        return Level.INFO
    if kind == _CALL:
        return _of_call(text)
    if kind in (_FAULT, _EVENT):
        return Level.ERROR if kind == _FAULT else Level.INFO
    text = ansi.without_sequences(text)
    first, _, more = text.partition(b"\n")
    stated = _stated(first)
    if stated < Level.WARNING and (more or first.startswith(b"Traceback")) and _STACK.search(text):
        return Level.ERROR
    return stated


def _of_call(text: bytes) -> Level:
    if not (call := parse_call(text.partition(b"\n")[0].decode(errors="replace"))):
        return Level.INFO
    if not _HOUSEKEEPING.fullmatch(call.method):
        return _OUTCOMES.get(call.outcome, Level.INFO)
    # Clients probe for the newer protocol and for lists that a server need not have.
    is_needed = call.method in ("initialize", "tools/list")
    return _OUTCOMES.get(call.outcome, Level.DEBUG) if is_needed else Level.DEBUG


def _stated(line: bytes) -> Level:
    if line.startswith(b"{"):
        found = _JSON.search(line, 0, JSON_BYTES)
    else:
        found = _LEADING.match(line, 0, HEAD_BYTES) or _MARKED.search(line, 0, HEAD_BYTES)
    word = found[found.lastindex or 0].lower() if found else b""
    return Level.ERROR if word == b"exception" else _WORDS.get(word, Level.INFO)

"""Lines that belong together, such as a traceback. A filter keeps or drops a record whole."""

import re

#: A longer one is treated as several.
RECORD_BYTES = 128 << 10

_COLOUR = rb"(?:\x1b\[[\d;]*+m)*+"
_TRACEBACK = rb"Traceback \(most recent call last\):"
# The next line, if it comes from the same stream of the same client.
_NEXT = rb"\d++\2" + _COLOUR
# Python names the exception last, and does not indent it. Nor does Go its functions.
_PYTHON = rb"%b.*+\n(?:%b[ \t].*+\n)*+(?:%b[\w.]++(?::.*+|\x1b.*+)?\n)?" % (
    _TRACEBACK,
    _NEXT,
    _NEXT,
)
_GO = rb"goroutine \d++ \[.*+\n(?:%b(?:\S+\(.*\)|created by .*+|\t.*+)\n)*+" % _NEXT
_GOES_ON = (
    rb"(?:[ \t]|Caused by:|During handling of|The above exception|stack backtrace:).*+\n"
    rb"|[\]})]*+[,;]?\n"
)
_RECORD = re.compile(
    rb"(\d++(\t\w++\t[^\t\n]*+\t)%b(?:%b|.*+\n)(?:%b(?:%b|%b|%b))*+|.*+\n)"
    % (_COLOUR, _PYTHON, _NEXT, _GOES_ON, _PYTHON, _GO)
)
_SIGN_OF_SEVERAL = re.compile(
    rb"\t(?:[ \t\n\]}),;]|traceback|caused by|during h|the above|stack b|goroutine)"
)
_UNFINISHED = re.compile(rb"%b(?:[ \t]|%b)" % (_COLOUR, _TRACEBACK))


def split(lines: bytes) -> list[bytes]:
    """Whole lines of a timeline, as records. Nothing is left out."""
    return [record for record, _ in _RECORD.findall(lines)]


def may_have_long_ones(folded: bytes) -> bool:
    """Much quicker than `split`. For lines in lower case, without terminal codes."""
    return bool(_SIGN_OF_SEVERAL.search(folded))


def last(lines: bytes) -> bytes:
    """The record that later lines may continue, found without splitting all that is before it."""
    reach = 512
    while reach <= RECORD_BYTES:
        start = lines.rfind(b"\n", 0, max(0, len(lines) - reach)) + 1
        found = split(lines[start:])
        # Begun in mid-traceback, the first two may be pieces of one.
        if len(found) > 2 or not start:
            return found[-1] if found else b""
        reach *= 4
    return b""


def may_go_on(output: bytes) -> bool:
    """Whether the last line that a server printed looks like the middle of a traceback."""
    return bool(_UNFINISHED.match(output, output.rfind(b"\n") + 1))

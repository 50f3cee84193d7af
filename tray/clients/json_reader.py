"""Reading JSON as people write it, and saying in plain words why a text is not JSON.

Comments and trailing commas are blanked with as many spaces, so that the standard parser does the
rest and each of its offsets holds for the original too.
"""

import json
import re
from typing import Any, NamedTuple, NoReturn

from tray.clients.syntax import (
    BACKSLASH_CAUSE,
    CURLY_CAUSE,
    CURLY_QUOTES,
    CUT_CAUSE,
    Fault,
    check_depth,
    line_at,
    spliced,
    stray_cause,
    too_deep,
)

# Each pattern runs over everything else in one possessive match, so time is linear for any text.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(
    rf'(?:[^"/]++|{_STRING}|/(?![/*]))*+(?:(//[^\r\n]*+|/\*.*?\*/)|/\*.*|\Z)', re.DOTALL
)
_TRAILING_COMMA = re.compile(
    rf'(?:[^",\[{{]++|{_STRING}|[\[{{]\s*+,?|,(?!\s*+[\]}}]))*+(?:(,)|\Z)', re.DOTALL
)
_UP_TO_CONSTANT = re.compile(rf'(?:[^"NI]++|{_STRING})*+', re.DOTALL)
_CUT_WORD = re.compile(r"(?:t|tr|tru|f|fa|fal|fals|n|nu|nul|[-.]|[eE][-+]?)?\s*\Z")
_CUT_STRING = re.compile(r'[^"\n]*+\s*+\Z')

Span = tuple[int, int]


class Reading(NamedTuple):
    #: None if there is nothing but comments and white space.
    data: dict[str, Any] | None
    #: The text with its comments and trailing commas blanked, line ends inside comments included.
    bare: str
    comments: list[Span]
    trailing_commas: list[Span]


def read_json(text: str) -> Reading:
    try:
        return Reading(_parse(text), text, [], [])
    except json.JSONDecodeError:
        pass
    bare, comments = _blank(text, _COMMENT)
    bare, commas = _blank(bare, _TRAILING_COMMA)
    try:
        return Reading(_parse(bare) if bare.strip(" \t\r\n") else None, bare, comments, commas)
    except json.JSONDecodeError as error:
        cause, offset = _explain(error)
        raise Fault(cause, line_at(text, min(offset, len(text.rstrip())))) from error


def _blank(text: str, pattern: re.Pattern[str]) -> tuple[str, list[Span]]:
    spans = [match.span(1) for match in pattern.finditer(text) if match[1]]
    return spliced(text, ((start, end, " " * (end - start)) for start, end in spans)), spans


def _parse(text: str) -> dict[str, Any]:
    def reject(_constant: str) -> NoReturn:
        """Python reads NaN and Infinity, and no client does."""
        before = _UP_TO_CONSTANT.match(text)
        raise json.JSONDecodeError("Expecting value", text, before.end() if before else 0)

    try:
        data = json.JSONDecoder(parse_constant=reject).decode(text)
    except json.JSONDecodeError:
        raise
    except RecursionError as error:
        raise too_deep() from error
    except ValueError as error:
        raise Fault("it has a number that is too long to read") from error
    if not isinstance(data, dict):
        raise Fault("its settings are not inside { and }", 1)
    check_depth(data)
    return data


def _explain(error: json.JSONDecodeError) -> tuple[str, int]:
    """The cause, and the offset at which to look for it."""
    text, at, message = error.doc, error.pos, error.msg
    found = text[at : at + 1]
    if message.startswith("Unterminated") or _CUT_WORD.match(text, at):
        return CUT_CAUSE, at
    if "escape" in message:
        return CUT_CAUSE if _CUT_STRING.match(text, at) else BACKSLASH_CAUSE, at
    if message.startswith("Invalid control"):
        return _explain_string(text, at), at
    if cause := stray_cause(found):
        return cause, at
    if found == "'":
        return "it has a single quotation mark (') where a double one (\") belongs", at
    if text.startswith(("NaN", "Infinity"), at):
        return "it has NaN or Infinity, which JSON does not allow", at
    if text.startswith("/*", at):
        return "it has a comment that is never closed", at
    if message == "Extra data":
        if found == "{":
            return "a second document begins after the first, and the two must be merged", at
        if found == ":":
            return "its settings are not inside { and }", at
        return "it has text after its last closing bracket", at
    if "','" in message:
        if found in "]}":
            return f"it has a {found} that does not match the bracket that is open", at
        end = len(text[:at].rstrip())
        if text[end - 1] == '"' and end == at and found != '"':
            return _explain_quotes(text, at, "it has a quotation mark too many or too few"), at
        return "a comma is missing", end
    if "':'" in message:
        return _explain_quotes(text, at, "a colon is missing after a name"), at
    if found == ",":
        return "it has a comma too many", at
    if "property name" in message:
        return 'a name in quotation marks (") was expected', at
    return 'a value is missing, or lacks its quotation marks (")', at


def _explain_string(text: str, at: int) -> str:
    if text[at] not in "\r\n":
        return f"it has a tab or another control character (U+{ord(text[at]):04X}) inside a text"
    if not text[at:].strip():
        return CUT_CAUSE
    return _explain_quotes(text, at, "a closing quotation mark is missing")


def _explain_quotes(text: str, at: int, otherwise: str) -> str:
    """A text that did not end where its writer meant it to trips the parser further along."""
    line = text[text.rfind("\n", 0, at) + 1 : at]
    if any(quote in line for quote in CURLY_QUOTES):
        return CURLY_CAUSE
    return BACKSLASH_CAUSE if '\\"' in line else otherwise

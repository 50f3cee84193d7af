"""Telling a credential that nobody has marked as one, by its name or by its shape.

A false alarm costs little: the value is masked, or kept in the keychain, and the server still
gets it. So these rules lean that way.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

#: What is shown in place of one.
MASK = "••••••"
#: A shorter word under a name such as SORT_KEY is a choice, and would mask ordinary words.
SHORTEST_WORD = 8

_SURE = r"secret|passw(?:or)?d|passphrase|api[_-]?key|(?<![a-z])pass|(?<=[_-])pwd"
_LIKELY = r"key|token|credentials?|authorization|cookie|(?<![a-z])(?:pat|auth|sig)"
_NAME = re.compile(rf"(?:(?P<sure>{_SURE})|{_LIKELY})(?:$|[_-])", re.IGNORECASE)
_ABOUT_ONE = re.compile(
    r"[_-](?:file|path|dir|ur[il]|id|name|type|mode|method|sock|limit|header|user(?:name)?)$",
    re.IGNORECASE,
)
_SWITCH = re.compile(r"true|false|yes|no|on|off|none|null|\d?", re.IGNORECASE)
_NAMED = re.compile(r"(?<![\w-])(?:([\w-]++)[\"']? ?[=:] ?|(-[\w-]++) )[\"']?")
_VALUE = re.compile(r"(?:(?:Bearer|Basic|[Tt]oken) )?([^\s\"'&;,]{1,4096})")
_SHAPES = re.compile(
    r"://[^/\s:@]{0,300}:([^/\s]{1,300})@"
    r"|://([^/\s:@]{20,300})@"
    r"|\bBearer ([\w.~+/=-]{8,})"
    r"|(?<![\w-])((?:sk-|[sr]k_(?:live|test)_|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|hf_|ntn_"
    r"|sbp_|AKIA|AIza|eyJ)[\w.=-]{16,})"
    r"|(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]+)"
)
_URL = re.compile(r"https?://\S+")
_RANDOM = r"(?=\w*[a-z])(?=\w*[A-Z])(?=\w*\d)\w[\w=-]{23,}"
# Webhooks and hosted servers put the key in the path.
_RANDOM_SEGMENT = re.compile(rf"/({_RANDOM})")
_BARE_KEY = re.compile(rf"{_RANDOM}|(?=\d*[a-f])[0-9a-f]{{32,}}")
_OPTION = re.compile(r"-[\w-]+")
_ASSIGNMENT = re.compile(r"-[\w-]+=.*|\w+=\S*", re.DOTALL)


class Found(NamedTuple):
    """Where in a text a credential is, and the name that it is given under, if any."""

    start: int
    end: int
    name: str = ""


def is_credential(name: str, value: str) -> bool:
    """Whether a variable is a credential, or holds one as a database's address may."""
    return _is_one(name, value) or any(_inside(value))


def names_a_credential(name: str) -> bool:
    """A variable's name, or a field's title."""
    name = name.replace(" ", "_")
    return bool(_NAME.search(name)) and not _ABOUT_ONE.search(name)


def is_framing(text: str) -> bool:
    """Whether it is only what stands around a credential that comes from elsewhere."""
    return not re.search(r"\w", text.removeprefix("Bearer "))


def in_arguments(words: Sequence[str]) -> Iterator[list[Found]]:
    """For each word of a command line, the credentials in it: in order, and not overlapping."""
    for before, word in zip(["", *words], words, strict=False):
        found = list(_inside(word))
        name, _, value = word.partition("=")
        if _ASSIGNMENT.fullmatch(word) and _is_one(name, value):
            found.append(Found(len(name) + 1, len(word), name))
        option = before if _OPTION.fullmatch(before) else ""
        if not word.startswith("-") and _is_one(option, word):
            found.append(Found(0, len(word), option))
        joined: list[Found] = []
        for it in sorted(found, key=lambda it: (it.start, not it.name)):
            if joined and it.start < joined[-1].end:
                joined[-1] = joined[-1]._replace(end=max(it.end, joined[-1].end))
            else:
                joined.append(it)
        yield joined


def values_to_mask(env: Mapping[str, str], words: Sequence[str]) -> list[str]:
    whole = [value for name, value in env.items() if _is_one(name, value)]
    places = [*zip(words, in_arguments(words), strict=True)]
    places += [(text, list(_inside(text))) for text in (*env.values(), *words)]
    return [*whole, *(text[it.start : it.end] for text, found in places for it in found)]


def _is_one(name: str, value: str) -> bool:
    if _ABOUT_ONE.search(name) or _SWITCH.fullmatch(value):
        return False
    if not (matches := list(_NAME.finditer(name))):
        return bool(_BARE_KEY.fullmatch(value))
    is_word = len(value) < SHORTEST_WORD and (value.isalpha() or value.isdigit())
    if is_word and not any(match["sure"] for match in matches):
        return False
    return not (os.path.isabs(value) and os.path.exists(value))


def _inside(text: str) -> Iterator[Found]:
    for shape in _SHAPES.finditer(text):
        yield Found(*shape.span(shape.lastindex or 0))
    for url in _URL.finditer(text):
        yield from (Found(*it.span(1)) for it in _RANDOM_SEGMENT.finditer(text, *url.span()))
    for named in _NAMED.finditer(text):
        name = named[1] or named[2]
        value = _NAME.search(name) and _VALUE.match(text, named.end())
        if value and _is_one(name, value[1]):
            yield Found(*value.span(1), name)

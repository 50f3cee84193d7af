"""Telling a credential that nobody has marked as one, by its name or by its shape.

A false alarm costs little: the value is masked, or kept in the keychain, and the server still
gets it. So these rules lean that way.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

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
# Webhooks and hosted servers put the key in the path: a long run of both cases and digits.
_RANDOM_SEGMENT = re.compile(r"/(?=\w*[a-z])(?=\w*[A-Z])(?=\w*\d)(\w[\w=-]{23,})")


def is_credential(name: str, value: str) -> bool:
    """Whether a variable is a credential, or holds one as a database's address may."""
    return _is_named_as_one(name, value) or any(_inside(value))


def in_arguments(words: Sequence[str]) -> dict[str, str]:
    """The credentials in a command line, each with the name that it is given under, if any."""
    found: dict[str, str] = {}
    for before, word in zip(["", *words], words, strict=False):
        found |= dict(_inside(word))
        name, _, value = word.partition("=")
        is_one_option = re.fullmatch(r"-[\w-]+=.*|\w+=\S*", word, re.DOTALL)
        if is_one_option and _is_named_as_one(name, value):
            found[value] = name
        follows_option = re.fullmatch(r"-[\w-]+", before) and not word.startswith("-")
        if follows_option and _is_named_as_one(before, word):
            found[word] = before
    return found


def values_to_mask(env: Mapping[str, str], words: Sequence[str]) -> list[str]:
    named = [value for name, value in env.items() if _is_named_as_one(name, value)]
    inside = [part for value in env.values() for part, _ in _inside(value)]
    return [*named, *inside, *in_arguments(words)]


def _is_named_as_one(name: str, value: str) -> bool:
    matches = list(_NAME.finditer(name))
    if not matches or _ABOUT_ONE.search(name) or _SWITCH.fullmatch(value):
        return False
    is_word = len(value) < SHORTEST_WORD and (value.isalpha() or value.isdigit())
    if is_word and not any(match["sure"] for match in matches):
        return False
    return not (os.path.isabs(value) and os.path.exists(value))


def _inside(text: str) -> Iterator[tuple[str, str]]:
    for shape in _SHAPES.finditer(text):
        yield shape[shape.lastindex or 0], ""
    for url in _URL.findall(text):
        yield from ((segment, "") for segment in _RANDOM_SEGMENT.findall(url))
    for named in _NAMED.finditer(text):
        name = named[1] or named[2]
        value = _NAME.search(name) and _VALUE.match(text, named.end())
        if value and _is_named_as_one(name, value[1]):
            yield value[1], name

"""From an entry that is not ours to the server that runs exactly as it did. No I/O of ours.

What the client works out for itself stays in the entry. The client then hands the result to the
connector, whose environment and working folder become the server's.
"""

import itertools
import json
import os
import re
import unicodedata
from collections.abc import Container
from typing import Any

import msgspec

from tray.catalog import credentials, web
from tray.catalog.definition import Definition, check_definition, check_name
from tray.catalog.placeholders import PLACEHOLDER, TILDE, secrets_apart, slot, variable_name
from tray.clients import remote
from tray.clients.entries import MAX_STEM, connector_in, free_name
from tray.clients.table import Client
from tray.system.errors import Refusal

#: Besides `env` and `cwd`, what decides the variables that a server gets.
_SOURCES_OF_VARIABLES = ("envFile", "env_vars")
# What JSON makes of "C:\new\bin". A script for `python -c` may well hold a newline or a tab.
_EATEN_BACKSLASH = re.compile(r"[\b\f]|(?:^|[=;])[A-Za-z]:(?:\\[^\n\r\t]*)?[\n\r\t]")
_DEFAULT = re.compile(r":-([^}]*)")
_SECRET_DEFAULT = "A variable in it has a default that seems to be a secret."


class LeftAlone(Exception):
    """Its text is the reason, as a sentence."""


class Reading(msgspec.Struct, frozen=True):
    #: Its name is the entry's, made fit for a server.
    definition: Definition
    secrets: dict[str, str]
    #: The entry without what the definition has taken over.
    rest: dict[str, Any]


def read_entry(client: Client, name: str, entry: Any) -> Reading:
    if not isinstance(entry, dict):
        raise LeftAlone("It does not describe a server.")
    if remote.is_remote(entry):
        try:
            return _read_remote(client, name, entry)
        except Refusal as refusal:
            raise LeftAlone(str(refusal)) from refusal
    entry = _checked(client, name, entry)
    rules = client.launching
    given: dict[str, Any] = entry.get("env") or {}
    kept = {key: value for key, value in given.items() if _stays(client, key, value)}
    for key, value in kept.items():
        if value is not None and credentials.is_credential(key, _own_text(client, str(value))):
            raise LeftAlone(
                f"{key} seems to hold a secret, in a form that only {client.title} can work out."
            )
    words = [entry["command"], *entry.get("args", ())]
    words, slots = _with_slots(client, words, given, rules.opaque, "command line")
    cwd = entry.get("cwd") or ""
    is_fixed = rules.cwd and os.path.isabs(cwd) and not client_expands(client, cwd)
    rest = {key: value for key, value in entry.items() if not (key == "cwd" and is_fixed)}
    if kept or slots:
        rest["env"] = kept | slots
    elif given:
        del rest["env"]
    definition = Definition(
        name=fit_name(name),
        enabled=is_on(entry),
        command=words[0],
        args=tuple(words[1:]),
        env={key: value for key, value in given.items() if key not in kept},
        cwd=cwd if is_fixed else "",
        source="imported",
        slots=tuple(slots),
        left_to_client={k: rest[k] for k in ("env", "cwd", *_SOURCES_OF_VARIABLES) if rest.get(k)},
        keeps_tilde=_keeps_tilde(client, words),
    )
    try:
        check_definition(definition)
    except Refusal as refusal:
        raise LeftAlone(str(refusal)) from refusal
    return Reading(*secrets_apart(definition), rest)


def _read_remote(client: Client, name: str, entry: dict[str, Any]) -> Reading:
    rules, address = client.launching, remote.address_in(entry)
    if entry.get("command"):
        raise LeftAlone("It has both a command and a web address.")
    if own := remote.own_ways(entry):
        raise LeftAlone(f"Its “{own[0]}” works only if {client.title} connects by itself.")
    is_old = web.looks_old(address.url) or (client.reaching and client.reaching.assumes_sse)
    if is_old and not address.is_typed:
        raise LeftAlone(f"It seems to use {remote.old_transport(address.url)}")
    if address.variables and not rules.forwards:
        raise LeftAlone(f"It names a header's variable in a way that {client.title} does not know.")
    if not isinstance(given := entry.get("env") or {}, dict):
        raise LeftAlone("Its “env” is not in the form that clients expect.")
    check_characters([], json.dumps([name, entry], ensure_ascii=False, default=str))
    # With its name, by which a secret is known. No shell reads these, only the client.
    words = [address.url, *(f"{key}: {value}" for key, value in address.headers.items())]
    opaque = rules.variables and rules.opaque
    (url, *lines), slots = _with_slots(client, words, given, opaque, "address or a header")
    headers = dict(map(remote.header_in, lines))
    headers |= {key: before + slot(it) for key, (before, it) in address.variables.items()}
    forwarded = list(dict.fromkeys(it for _, it in address.variables.values()))
    left: dict[str, Any] = {"env": slots} if slots else {}
    left |= {rules.forwards: forwarded} if forwarded else {}
    definition, secrets = secrets_apart(
        Definition(
            name=fit_name(name),
            enabled=is_on(entry),
            url=url,
            headers=headers,
            source="imported",
            slots=(*slots, *forwarded),
            left_to_client=left,
        )
    )
    check_definition(definition)
    rest = {key: value for key, value in entry.items() if key not in remote.ADDRESS_KEYS}
    rest = client.fields | rest | left | ({"env": given | slots} if slots else {})
    return Reading(definition, secrets, rest)


def is_on(entry: dict[str, Any]) -> bool:
    return entry.get("disabled") is not True and entry.get("enabled") is not False


def client_expands(client: Client, text: str) -> bool:
    return bool(client.launching.variables and re.search(client.launching.variables, text))


def server_name(wanted: str, taken: Container[str]) -> str:
    """`taken` is in lower case, as the file systems of macOS and Windows compare."""
    names = itertools.chain([wanted], (f"{wanted[:MAX_STEM]}-{n}" for n in itertools.count(2)))
    return next(name for name in names if name.lower() not in taken)


def fit_name(entry: str) -> str:
    plain = unicodedata.normalize("NFKD", entry).encode("ascii", "ignore").decode()
    name = re.sub(r"[^\w-]+", "-", plain).strip("-_")[:64] or "server"
    try:
        check_name(name)
    except Refusal:
        return free_name(name, ())
    return name


def _checked(client: Client, name: str, entry: dict[str, Any]) -> dict[str, Any]:
    """The entry in today's form, if it is one that we can run."""
    if entry.get("type") not in (None, "stdio"):
        raise LeftAlone("Its “type” is not a program's, and it has no web address.")
    if isinstance(older := entry.get("command"), dict) and client.launching.nests_command:
        entry = entry | {"command": older.get("path")}
        entry |= {key: older[key] for key in ("args", "env") if older.get(key) is not None}
    if not entry.get("command"):
        raise LeftAlone("It has no command of its own.")
    if connector_in(entry):
        raise LeftAlone("It belongs to another MCP Tray, perhaps a teammate's.")
    if special := [key for key in client.launching.special if entry.get(key)]:
        raise LeftAlone(f"Its “{special[0]}” works only if {client.title} starts it directly.")
    shapes = {"command": str, "args": list[str], "env": dict | None, "cwd": str | None}
    for key in shapes.keys() & entry.keys():
        try:
            msgspec.convert(entry[key], shapes[key])
        except (msgspec.ValidationError, UnicodeError) as error:
            raise LeftAlone(f"Its “{key}” is not in the form that clients expect.") from error
    values = map(str, (entry.get("env") or {}).values())
    texts = [entry["command"], *entry.get("args", ()), entry.get("cwd") or "", *values]
    check_characters(texts, json.dumps([name, entry], ensure_ascii=False, default=str))
    return entry


def check_characters(texts: list[str], stored_too: str = "") -> None:
    if any(map(_EATEN_BACKSLASH.search, texts)):
        raise LeftAlone(
            "A path in it holds control characters, because its backslashes were not doubled. "
            r"Write each one twice, as in C:\\Users."
        )
    if re.search("[\0\ud800-\udfff]", "".join([*texts, stored_too])):
        raise LeftAlone("It holds a character that no program can be given.")


def _stays(client: Client, name: str, value: Any) -> bool:
    if not isinstance(value, str) or client_expands(client, value):
        return True
    return client.launching.appends_path and name.upper() == "PATH"


def _own_text(client: Client, value: str) -> str:
    """Without the client's variables, but with their defaults."""
    if not client_expands(client, value):
        return value
    own = _by_default(client, value)
    return "" if own.startswith(("/", "\\")) or credentials.is_framing(own) else own


def _by_default(client: Client, text: str) -> str:
    return re.sub(client.launching.variables, lambda it: "".join(_DEFAULT.findall(it[0])), text)


def _with_slots(
    client: Client, words: list[str], env: dict[str, Any], opaque: str, part: str
) -> tuple[list[str], dict[str, str]]:
    """Each of the client's variables moves to `env`, and a slot takes its place."""
    rules = client.launching
    names: dict[str, str] = {}

    def moved(match: re.Match[str]) -> str:
        text = match[0]
        if credentials.is_credential(text[2:].partition(":-")[0], _own_text(client, text)):
            raise LeftAlone(_SECRET_DEFAULT)
        taken = {*env, *names.values()}
        return slot(names.setdefault(text, variable_name(f"MCP_TRAY {text}", taken)))

    for word in words:
        is_nested = rules.variables and re.search(r"\$\{[^{}]*\$\{", word)
        if is_nested or PLACEHOLDER.search(word) or (opaque and re.search(opaque, word)):
            raise LeftAlone(f"Its {part} has a part that only {client.title} can work out.")
    if rules.variables:
        defaults = [it for word in words for it in _DEFAULT.findall(word) if it]
        secrets = credentials.values_to_mask({}, [_by_default(client, word) for word in words])
        if any(default in secret for default in defaults for secret in secrets):
            raise LeftAlone(_SECRET_DEFAULT)
        words = [re.sub(rules.variables, moved, word) for word in words]
    return words, {name: text for text, name in names.items()}


def _keeps_tilde(client: Client, words: list[str]) -> bool:
    """We expand more of them than any client does."""
    is_expanded = {
        client.launching.tilde and found.start() == 0
        for word in words
        for found in TILDE.finditer(word)
    }
    if len(is_expanded) > 1:
        raise LeftAlone(f"{client.title} expands only some of the “~” in its command line.")
    return False in is_expanded

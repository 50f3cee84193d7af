"""From a server to an entry that a client runs without us. No I/O."""

import re
from pathlib import PurePath
from typing import Any

from msgspec.structs import replace

from tray.catalog.definition import Definition
from tray.catalog.placeholders import (
    TILDE,
    filled,
    secrets_apart,
    setting_values,
    slot,
    slot_values,
    spelled_address,
    spelled_command,
    spelled_out,
    spelled_variables,
    used_slots,
)
from tray.clients.foreign import LeftAlone, client_expands
from tray.clients.remote import HEADER_VARIABLES, TOKEN_VARIABLE
from tray.clients.table import Client

_FULL_PATH = re.compile(r"(?:^|[=\s,;]|^\w+:(?!//))(?:/|\\\\|[A-Za-z]:[\\/])|^(?:file|sqlite):///")
#: Codex refuses an entry that has any of these beside an address.
_PROGRAM_KEYS = ("type", "command", "args", "env", "env_vars", "envFile", "cwd")


def plain_entry(
    client: Client,
    definition: Definition,
    secrets: dict[str, str],
    old: dict[str, Any],
    home: str,
    file: str = "",
) -> dict[str, Any]:
    """In place of our entry `old`, whose other keys stay. `home` is the user's folder."""
    _check_literal(client, definition, secrets)
    if definition.url:
        return _remote_entry(client, definition, secrets, old, file)
    return _entry(client, definition, secrets, old, home)


def portable_entry(
    client: Client, definition: Definition, old: dict[str, Any]
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """An entry for any machine, and the variables that it needs there in place of secrets."""
    _check_literal(client, definition, {})
    if definition.left_to_client:
        raise LeftAlone("It needs values from the client that it came from.")
    definition, _ = secrets_apart(definition)
    settings = setting_values(definition)
    for text in (definition.command, *definition.args, definition.cwd, *definition.env.values()):
        text = filled(text, settings)
        if TILDE.search(text) or (_FULL_PATH.search(text) and text != "/c"):  # `cmd /c`
            raise LeftAlone(f"It names a path on this machine: {text}")
    rules, names = client.launching, definition.secrets
    references = {name: rules.reference.replace("NAME", name) for name in names if rules.reference}
    if definition.url:
        passed = {rules.forwards: names} if rules.forwards else {}
        return _remote_entry(client, definition, references, old | passed, ""), names
    if rules.reference or not names:
        return _entry(client, definition, references, old, ""), names
    if not rules.forwards or set(names) & set(definition.slots):
        raise LeftAlone(f"It needs a secret, and {client.title} cannot take that from a variable.")
    forwarded = [*old.get(rules.forwards, ()), *names]
    return _entry(client, definition, {}, old, "") | {rules.forwards: forwarded}, names


def _entry(
    client: Client, definition: Definition, secrets: dict[str, str], old: dict[str, Any], home: str
) -> dict[str, Any]:
    own = spelled_variables(definition, home, slot_values(secrets))
    env = (old.get("env") or {}) | own | secrets
    slots = {name: env.pop(name) for name in definition.slots if name in env}
    if any(name not in slots for name in used_slots(definition)):
        raise LeftAlone("Its command line needs a value from the client that it came from.")
    command, *args = spelled_command(definition, home, slots)
    cwd = spelled_out(definition, definition.cwd, home, slots)
    entry = old | {"command": command, "args": args, "env": env} | ({"cwd": cwd} if cwd else {})
    return {key: value for key, value in entry.items() if key != "env" or value}


def _remote_entry(
    client: Client, definition: Definition, secrets: dict[str, str], old: dict[str, Any], file: str
) -> dict[str, Any]:
    if not client.reaching:
        raise LeftAlone(f"It is at a web address, and {client.title}'s file takes only commands.")
    entry: dict[str, Any] = {}
    headers = dict(definition.headers)
    for variable in old.get(client.launching.forwards, ()):
        for name, text in definition.headers.items():
            if text == slot(variable):
                entry.setdefault(HEADER_VARIABLES, {})[name] = variable
                del headers[name]
            elif (name.lower(), text) == ("authorization", f"Bearer {slot(variable)}"):
                entry[TOKEN_VARIABLE] = variable
                del headers[name]
    definition = replace(definition, headers=headers)
    slots = (old.get("env") or {}) | secrets
    if missing := [name for name in used_slots(definition) if name not in slots]:
        if missing[0] in definition.secrets:
            raise LeftAlone(
                f"It needs a secret, and {client.title} cannot take that from a variable."
            )
        raise LeftAlone("It needs a value from the client that it came from.")
    url, headers = spelled_address(definition, slots)
    entry |= {client.reaching.headers: headers} if headers else {}
    others = {key: value for key, value in old.items() if key not in _PROGRAM_KEYS}
    keys = client.reaching.url_keys
    url_key = next((keys[folder] for folder in PurePath(file).parts if folder in keys), "url")
    return client.reaching.fields | {url_key: url} | entry | others


def _check_literal(client: Client, definition: Definition, secrets: dict[str, str]) -> None:
    if definition.source == "bundled" or not (definition.command or definition.url):
        raise LeftAlone("It is run by MCP Tray itself, and cannot run without it.")
    if definition.cwd and not client.launching.cwd:
        raise LeftAlone(f"It needs a working folder, which {client.title} cannot give it.")
    settings = setting_values(definition)
    blanks = {f"slot.{name}": "" for name in definition.slots}
    texts = (definition.command, *definition.args, definition.cwd, *definition.env.values())
    texts += (definition.url, *definition.headers.values())
    for text in (*(filled(each, settings | blanks) for each in texts), *secrets.values()):
        if client_expands(client, text):
            raise LeftAlone(f"{client.title} would take a part of its settings for a variable.")

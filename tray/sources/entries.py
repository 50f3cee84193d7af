"""One server's entry, in any client's shape, as a draft."""

import contextlib
import json
import ntpath
import os
import re
from typing import Any

import msgspec

from tray.catalog import web
from tray.catalog.definition import Definition, check_definition
from tray.clients import remote
from tray.clients.entries import connector_in
from tray.clients.foreign import LeftAlone, check_characters, fit_name
from tray.sources.blanks import drafted
from tray.sources.command_line import Entry, assignments_apart, shell_words, web_option
from tray.sources.drafts import Draft
from tray.sources.names import name_for, name_for_address, name_for_command
from tray.system.errors import Refusal

#: Of one server's entry. No system starts a command with more.
MAX_ENTRY = 1 << 20
#: Of an address with its headers. Web servers refuse far less.
MAX_ADDRESS = 64 << 10

_PAGE = re.compile(
    r"https?://(?:(?:www\.)?(?:github\.com|npmjs\.com|pypi\.org)(?:/|$)|[^?#]*\.(?:mcpb|dxt)$)"
)

Scalar = str | int | float | bool


class _Entry(msgspec.Struct):
    command: str | list[Scalar]
    args: list[Scalar] | str | None = None
    env: dict[str, Scalar | None] | None = None
    cwd: str | None = None


def draft_of(name: str, entry: Entry, inputs: dict[str, Any]) -> Draft:
    """`inputs` is what VS Code's file says about each `${input:ID}`."""
    name = name or str(entry.get("name") or "")
    try:
        if remote.is_remote(entry) and not entry.get("command"):
            return _remote_draft(name, entry, inputs)
        definition = _definition(name, entry)
    except LeftAlone as reason:
        return Draft(Definition(name=fit_name(name or name_for(""))), obstacle=str(reason))
    unused = [key for key in ("envFile", "env_vars") if entry.get(key)]
    notes = [f"Its “{key}” is not used. Give it those variables in its settings." for key in unused]
    if option := web_option(definition.args):
        notes.append(
            f"With “{option}” it is likely to wait at a web address, and not answer. Look in its "
            "instructions for the “stdio” way to start it."
        )
    return drafted(definition, inputs, notes)


def _remote_draft(name: str, entry: Entry, inputs: dict[str, Any]) -> Draft:
    try:
        address = remote.address_in(entry)
        url, headers = address.url, address.headers
        headers |= {key: f"{before}${{{it}}}" for key, (before, it) in address.variables.items()}
        texts = [url, *headers, *headers.values()]
        check_characters([], "".join(texts))
        if sum(map(len, texts)) > MAX_ADDRESS:
            raise LeftAlone("Its address and headers are too long for any server to take.")
        if _PAGE.match(url):
            raise LeftAlone(
                "That is the address of a page or a download, and not of a server. Open it in "
                "your browser, and paste the settings from it or choose the file."
            )
        notes = [
            f"Its “{key}” is not used. If the server asks for a sign-in, your browser opens."
            for key in remote.own_ways(entry)
        ]
        if web.looks_old(url) and not address.is_typed:
            notes.append(f"It may use {remote.old_transport(url)}")
        name = fit_name(name) if name else name_for_address(url)
        draft = drafted(Definition(name=name, url=url, headers=headers), inputs, notes)
        check_definition(draft.definition)
    except Refusal as refusal:
        raise LeftAlone(str(refusal)) from refusal
    return draft


def _definition(name: str, entry: Entry) -> Definition:
    if connector_in(entry):
        raise LeftAlone("It is MCP Tray's own entry in a client, and not a server.")
    if isinstance(nested := entry.get("command"), dict):  # Zed's older form.
        entry = entry | nested | {"command": nested.get("path")}
    try:
        given = msgspec.convert({"env": entry.get("environment")} | entry, _Entry)
        if len(msgspec.json.encode(given)) > MAX_ENTRY:
            raise LeftAlone("It is too long for any system to run.")
        args = shell_words(given.args) if isinstance(given.args, str) else given.args or []
    except ValueError as error:
        raise LeftAlone(f"It is not in the form that clients expect: {error}.") from error
    env = {key: _text(value) for key, value in (given.env or {}).items() if value is not None}
    first = [given.command] if isinstance(given.command, str) else list(map(_text, given.command))
    check_characters([*first, *map(_text, args), given.cwd or "", *env, *env.values()])
    if len(first) == 1:
        assigned, first = assignments_apart(_split(first[0].strip()))
        env |= assigned
    words = [*first, *map(_text, args)]
    if not first or not first[0]:
        raise LeftAlone("It has no command.")
    return Definition(
        name=fit_name(name) if name else name_for_command(words),
        command=words[0],
        args=tuple(words[1:]),
        env=env,
        cwd=given.cwd or "",
    )


def _split(command: str) -> list[str]:
    """A whole line may stand where only the program belongs, but a path may have spaces too."""
    with contextlib.suppress(ValueError):
        words = shell_words(command)
        if len(words) > 1 and not os.path.exists(os.path.expanduser(command)):
            is_whole = command[0] in "\"'" or os.path.isfile(os.path.expanduser(words[0]))
            is_name = not ntpath.dirname(words[0]) or "=" in words[0]
            if not command.startswith("<") and (is_whole or is_name or words[1].startswith("-")):
                return words
    return [command]


def _text(value: Scalar) -> str:
    return value if isinstance(value, str) else json.dumps(value)

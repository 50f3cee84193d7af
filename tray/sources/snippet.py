"""Whatever a README gives: JSON in any client's shape or a part of it, TOML, or commands."""

import contextlib
import itertools
import json
import ntpath
import os
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from tray.catalog import web
from tray.catalog.definition import Definition, check_definition
from tray.clients import remote
from tray.clients.entries import connector_in
from tray.clients.foreign import LeftAlone, check_characters, fit_name
from tray.clients.json_reader import read_json
from tray.clients.syntax import CURLY_CAUSE, Fault
from tray.sources.blanks import drafted
from tray.sources.command_line import Entry, assignments_apart, read_commands, shell_words
from tray.sources.drafts import Draft
from tray.sources.names import name_for, name_for_address, name_for_command
from tray.system.errors import Refusal

MAX_BYTES = 64 << 20
MAX_SERVERS = 1000
#: Of one server's entry. No system starts a command with more.
MAX_ENTRY = 1 << 20
#: Of an address with its headers. Web servers refuse far less.
MAX_ADDRESS = 64 << 10

_LISTS = ("mcpServers", "servers", "context_servers", "mcp_servers", "mcp.servers", "mcp")
_FENCE = re.compile(r"^[ \t]*+(?:```|~~~)[^\n`]*+$", re.MULTILINE)
_JSON = re.compile(r'^[ \t,]*+(?:\{|["“„][^\n"“”]*+["”“]\s*+:)', re.MULTILINE)
_TOML = re.compile(
    r"^[ \t]*+(?:\[[^\n\]]++\][ \t]*+(?:#.*)?$|(?:command|url)[ \t]*+=)", re.MULTILINE
)
_ADDS = re.compile(r"^[^\n\"{]{0,200}(?: mcp add| --add-mcp)", re.MULTILINE)
_ELLIPSIS = re.compile(r"^[ \t]*+(?:\.\.\.|…),?[ \t]*+$", re.MULTILINE)
_PROSE = re.compile(r"(?:[^\n{\"]*+\n)*+")
# What a web page or a chat adds to a text without showing it.
_PASTED = str.maketrans(dict.fromkeys("\xa0\u202f\u2007", " ") | dict.fromkeys("\ufeff\u200b"))
_CURLY = re.compile("[“”„]")
#: In a package's manifest these have a `url` too.
_CREDITS = ("repository", "author", "bugs", "funding", "license")
_PAGE = re.compile(
    r"https?://(?:(?:www\.)?(?:github\.com|npmjs\.com|pypi\.org)(?:/|$)|[^?#]*\.(?:mcpb|dxt)$)"
)

Scalar = str | int | float | bool


class _Entry(msgspec.Struct):
    command: str | list[Scalar]
    args: list[Scalar] | str | None = None
    env: dict[str, Scalar | None] | None = None
    cwd: str | None = None


def decoded(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise _too_large()
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise Refusal("It is not UTF-8 text. Save it again as UTF-8.") from error


def read_snippet(text: str) -> list[Draft]:
    if len(text) > MAX_BYTES:
        raise _too_large()
    if "\0" in text:
        raise Refusal("It is not text.")
    text = text.translate(_PASTED).replace("\r\n", "\n").replace("\r", "\n")
    parts = _FENCE.split(text)
    blocks = parts[1::2] if len(parts) > 2 else ["".join(parts)]
    drafts: dict[bytes, Draft] = {}  # READMEs repeat a server for each client.
    troubles = []
    for block in filter(str.strip, blocks[:MAX_SERVERS]):
        try:
            found = itertools.islice(_drafts_in(block.removeprefix("\n")), MAX_SERVERS + 1)
            new = [(msgspec.json.encode(draft), draft) for draft in found]
        except Fault as fault:
            where = f" (line {fault.line})" if fault.line else ""
            troubles.append(f"The text cannot be read: {fault.cause}{where}.")
        except Refusal as refusal:
            troubles.append(str(refusal))
        else:
            if max(len(drafts) + len(new), len(blocks)) > MAX_SERVERS:
                raise Refusal(f"It has more than {MAX_SERVERS} servers.")
            drafts.update(new)
    if not drafts:
        nothing = "There is no server in it. It needs a command, a web address, or their settings."
        raise Refusal(troubles[0] if troubles else nothing)
    notes = [f"Another block was passed over. {trouble}" for trouble in troubles[:1]]
    return [replace(draft, notes=(*draft.notes, *notes)) for draft in drafts.values()]


def _drafts_in(block: str) -> Iterator[Draft]:
    toml, start = _TOML.search(block), _JSON.search(block)
    if _ADDS.search(block) or not (toml or start):
        for name, entry in read_commands(block.strip().strip("`")):
            yield _draft(name, _read_json(entry) if isinstance(entry, str) else entry, {})
        return
    if start and not (toml and toml.start() < start.start()):
        data = _read_json(_blanked(block, start.start()))
    else:
        from tray.clients.toml_editor import TomlDocument

        try:
            data = TomlDocument(block).data
        except Fault:
            data = TomlDocument(_CURLY.sub('"', block)).data
    inputs = _inputs(data)
    for name, entry in _listed(data) or _members(data) or _members({"": data}):
        yield _draft(name, entry, inputs)


def _blanked(block: str, start: int) -> str:
    """Without the words around it, but with their lines, so that a fault's line is right."""
    before = block[:start]
    if "/*" not in before and _PROSE.fullmatch(before):
        block = "\n" * before.count("\n") + block[start:].lstrip(" \t,")
    end = block.find("\n", max(map(block.rfind, '}]"”')))
    if end > 0 and "*/" not in block[end:]:
        block = block[:end]
    return _ELLIPSIS.sub("", block)


def _read_json(text: str) -> dict[str, Any]:
    start = _JSON.search(text)
    whole = text if not start or start[0].endswith("{") else f"{{{text}\n}}"
    try:
        reading = read_json(whole)
    except Fault as fault:
        if fault.cause != CURLY_CAUSE:
            raise
        reading = read_json(_CURLY.sub('"', whole))
    data: dict[str, Any] = json.loads(reading.bare, object_pairs_hook=_unambiguous)
    return data


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if members.setdefault(key, value) != value and not key.startswith(("//", "_")):
            raise Fault(f"it has “{key}” twice, with different values")
    return members


def _listed(data: dict[str, Any]) -> list[tuple[str, Entry]]:
    """The entries of every list of servers, however deep it lies."""
    found: list[tuple[str, Entry]] = []
    for key, value in data.items():
        if key in _LISTS and isinstance(value, list):
            found += (it for each in value for it in _members({"": each}))
        elif isinstance(value, dict):
            found += (key in _LISTS and _members(value)) or _listed(value)
    return found


def _members(data: dict[str, Any]) -> list[tuple[str, Entry]]:
    return [
        (name, entry)
        for name, entry in data.items()
        if isinstance(entry, dict)
        and ("command" in entry or (remote.is_remote(entry) and name not in _CREDITS))
    ]


def _inputs(data: dict[str, Any]) -> dict[str, Any]:
    match data:
        case {"inputs": list(inputs)} | {"mcp": {"inputs": list(inputs)}}:
            return {str(it.get("id")): it for it in inputs if isinstance(it, dict)}
    return {}


def _draft(name: str, entry: Entry, inputs: dict[str, Any]) -> Draft:
    name = name or str(entry.get("name") or "")
    try:
        if remote.is_remote(entry) and not entry.get("command"):
            return _remote_draft(name, entry, inputs)
        definition = _definition(name, entry)
    except LeftAlone as reason:
        return Draft(Definition(name=fit_name(name or name_for(""))), obstacle=str(reason))
    unused = [key for key in ("envFile", "env_vars") if entry.get(key)]
    notes = [f"Its “{key}” is not used. Give it those variables in its settings." for key in unused]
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


def _too_large() -> Refusal:
    return Refusal(f"It is larger than {MAX_BYTES >> 20} MiB, which no server's settings are.")

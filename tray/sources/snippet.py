"""Whatever a README gives: JSON in any client's shape or a part of it, TOML, or commands."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from tray.clients import remote
from tray.clients.json_reader import read_json
from tray.clients.syntax import CURLY_CAUSE, Fault
from tray.sources.command_line import Entry, read_commands
from tray.sources.drafts import Draft
from tray.sources.entries import draft_of
from tray.system.errors import Refusal

MAX_BYTES = 64 << 20
MAX_SERVERS = 1000

_NOTHING = (
    "There is no server in it. It needs a server's settings, its web address, or the command that "
    "starts it, and not one that installs it."
)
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


def text_in(stream: BinaryIO) -> str:
    content = stream.read(MAX_BYTES + 1)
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
        raise Refusal(troubles[0] if troubles else _NOTHING)
    notes = [f"Another block was passed over. {trouble}" for trouble in troubles[:1]]
    return [replace(draft, notes=(*draft.notes, *notes)) for draft in drafts.values()]


def _drafts_in(block: str) -> Iterator[Draft]:
    toml, start = _TOML.search(block), _JSON.search(block)
    if _ADDS.search(block) or not (toml or start):
        for name, entry in read_commands(block.strip().strip("`")):
            yield draft_of(name, _read_json(entry) if isinstance(entry, str) else entry, {})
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
        yield draft_of(name, entry, inputs)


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


def _too_large() -> Refusal:
    return Refusal(f"It is larger than {MAX_BYTES >> 20} MiB, which no server's settings are.")

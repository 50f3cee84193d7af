"""An entry for a server at a web address, in each client's spelling, and that address for people.

No I/O.
"""

import re
from typing import Any

import msgspec

from tray.catalog import credentials, web
from tray.catalog.definition import Definition
from tray.catalog.placeholders import spelled_address
from tray.system.errors import Refusal

#: Gemini CLI prefers the first to the last.
_URL_KEYS = ("httpUrl", "serverUrl", "url")
_KIND_KEYS = ("type", "transport", "transportType")
_HEADER_KEYS = ("headers", "http_headers")
#: Codex's ways to name the variable that holds a token, and those that hold other headers.
TOKEN_VARIABLE, HEADER_VARIABLES = "bearer_token_env_var", "env_http_headers"
#: All that `address_in` takes over.
ADDRESS_KEYS = (*_URL_KEYS, *_KIND_KEYS, *_HEADER_KEYS, TOKEN_VARIABLE, HEADER_VARIABLES)
#: What makes a client sign in, or get its headers, in a way of its own.
_OWN_WAYS = (
    "oauth",
    "auth",
    "authProviderType",
    "scopes",
    "oauth_resource",
    "bearer_token",
    "headersHelper",
    "http_headers_helper",
)
_STREAMABLE = re.compile(r"(?:streamable[-_ ]?)?http|streamable|remote|url", re.IGNORECASE)
_HEADER = re.compile(r"\s*+([^\s:=]++)\s*+[:=](.*)", re.DOTALL)


class Address(msgspec.Struct, frozen=True):
    url: str
    headers: dict[str, str]
    #: By header: the words before the value, and the environment variable that holds it.
    variables: dict[str, tuple[str, str]]
    #: False: the entry names no transport, and its client guesses or has a default.
    is_typed: bool


def is_remote(entry: dict[str, Any]) -> bool:
    flat = _flat(entry)
    return any(flat.get(key) for key in _URL_KEYS)


def own_ways(entry: dict[str, Any]) -> list[str]:
    """Its keys that only its client can honour."""
    flat = _flat(entry)
    return [key for key in _OWN_WAYS if flat.get(key)]


def address_in(entry: dict[str, Any]) -> Address:
    """Of an entry that `is_remote`. Refuses one that is malformed, or not Streamable HTTP."""
    entry = _flat(entry)
    url_key = next(key for key in _URL_KEYS if entry.get(key))
    url = _read(entry, url_key, str).strip()
    kinds = [_read(entry, key, str).strip() for key in _KIND_KEYS if entry.get(key)]
    for kind in kinds:
        check_transport(kind, url)
    pairs = [
        (name.strip(), value if isinstance(value, str) else msgspec.json.encode(value).decode())
        for key in _HEADER_KEYS
        for name, value in _table(entry, key, str | int | float | bool).items()
    ]
    variables = {name: ("", it) for name, it in _table(entry, HEADER_VARIABLES, str).items()}
    if entry.get(TOKEN_VARIABLE):
        variables["Authorization"] = ("Bearer ", _read(entry, TOKEN_VARIABLE, str))
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name) for _, name in variables.values()):
        raise Refusal("It has something else where a variable's name belongs.")
    check_once([*(name for name, _ in pairs), *variables])
    return Address(url, dict(pairs), variables, bool(kinds) or url_key == "httpUrl")


def check_transport(kind: str, url: str) -> None:
    if kind.lower() == "sse":
        raise Refusal(f"It uses {old_transport(url)}")
    if not _STREAMABLE.fullmatch(kind):
        raise Refusal(f"Its transport is “{kind}”, and MCP Tray speaks only Streamable HTTP.")


def check_once(headers: list[str]) -> None:
    seen = set()
    for name in headers:
        web.check_header(name, "")  # What is no name may be a value, and must not be repeated.
        if name.lower() in seen:
            raise Refusal(f"The header {name} is there twice.")
        seen.add(name.lower())


def old_transport(url: str) -> str:
    """The rest of a sentence that begins with "It uses", and what to do."""
    likely = web.newer_address(without_credentials(url))
    where = f"probably {likely}" if web.looks_old(url) else "which usually ends in “/mcp”."
    return (
        "the old HTTP+SSE transport, which MCP Tray does not speak. "
        f"Most servers also have a Streamable HTTP address, {where}"
    )


def header_in(text: str) -> tuple[str, str]:
    """From `NAME: VALUE` or `NAME=VALUE`."""
    if not (found := _HEADER.fullmatch(text)):
        raise Refusal("Write a header as “NAME: VALUE”, in quotation marks.")
    return found[1], found[2].strip()


def without_credentials(word: str) -> str:
    if found := web.FALSE_HOST.match(word):
        word = re.sub("(?=[?#])", "/", found[0], count=1) + word[found.end() :]
    (places,) = credentials.in_arguments([word])
    for place in reversed(places):
        if not word[place.start : place.end].startswith(("<", "${")):  # Those stand for one.
            word = f"{word[: place.start]}{credentials.MASK}{word[place.end :]}"
    return word


def shown_address(definition: Definition) -> str:
    """With secrets masked, and what a client fills in as that client spells it."""
    spellings = definition.left_to_client.get("env", {})
    slots = {name: spellings.get(name, credentials.MASK) for name in definition.slots}
    return without_credentials(spelled_address(definition, slots)[0])


def whereabouts(shown: str) -> str:
    """Who gets the calls to that address, in a sentence or two."""
    try:
        host, is_here = web.host_of(shown), web.is_loopback(shown)
    except ValueError:
        host, is_here = "", False
    if is_here:
        return f"It runs on this computer, at {host}. MCP Tray does not start or stop it."
    return (
        f"It runs elsewhere, not on this computer. {host or 'Its host'} will see every call, "
        "and all that your AI puts into it."
    )


def _flat(entry: dict[str, Any]) -> dict[str, Any]:
    """Cline's command line nests the address under `transport`."""
    nested = entry.get("transport")
    return entry | {"transport": None} | nested if isinstance(nested, dict) else entry


def _table(entry: dict[str, Any], key: str, values: Any) -> dict[str, Any]:
    table = _read(entry, key, dict[str, values | None]) if entry.get(key) else {}
    return {name: value for name, value in table.items() if value is not None}


def _read(entry: dict[str, Any], key: str, shape: Any) -> Any:
    try:
        return msgspec.convert(entry[key], shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Refusal(f"Its “{key}” is not in the form that clients expect.") from error

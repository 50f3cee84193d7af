"""Reading which tool a message calls, for certain, and taking tools out of a list."""

import json
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Raw

from tray.protocol import messages
from tray.protocol.messages import Message

#: A server that pages for ever is not followed further.
PAGES = 100


class _Call(msgspec.Struct):
    name: str
    arguments: Raw = Raw(b"{}")


class _Page(msgspec.Struct, rename="camel"):
    tools: list[Raw]
    next_cursor: Any = None


class _Members(list[tuple[str, Any]]):
    """An object's members in order, repeats included."""


def call_in(request: Message) -> tuple[str, bytes] | None:
    """The tool's name, and its arguments as JSON."""
    call = messages.read(request.params, _Call)
    return (call.name, bytes(call.arguments)) if call else None


def is_ambiguous(message: Message) -> bool:
    """Whether a server could read another method or tool in it than we do.

    Parsers differ on which of two equal names wins, Go's ignores case, and Python's text streams
    end a line at a bare carriage return.
    """
    if b"\r" in message.line.rstrip():
        return True
    try:
        members = json.loads(message.line, object_pairs_hook=_Members, parse_int=str)
    except (ValueError, RecursionError):
        return True
    inner = [value for name, value in members if name == "params" and isinstance(value, _Members)]
    return _repeats(members, "method", "params") or any(
        _repeats(it, "name", "arguments") for it in inner
    )


def _repeats(members: _Members, *watched: str) -> bool:
    found = [name for name, _ in members if name.casefold() in watched]
    return len(found) != len({*found} & {*watched})


def page_of(answer: Message) -> tuple[list[dict[str, Any]], bool] | None:
    """The tools in an answer to `tools/list`, and whether they are the last."""
    if not (page := messages.read(answer.result, _Page)):
        return None
    tools = (messages.read(tool, dict[str, Any]) for tool in page.tools)
    return [tool for tool in tools if tool], not page.next_cursor


def next_cursor(answer: Message) -> Any:
    page = messages.read(answer.result, _Page)
    return page and page.next_cursor


def showing_only(answer: Message, shows: Callable[[dict[str, Any]], bool]) -> Message:
    if not (page := messages.read(answer.result, _Page)):
        return answer
    kept = [raw for raw in page.tools if shows(messages.read(raw, dict[str, Any]) or {})]
    if len(kept) == len(page.tools):
        return answer
    return messages.replaced(answer, ("result", "tools"), kept)

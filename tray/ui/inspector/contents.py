"""A result's content blocks, made ready to show. That is too slow for the GUI thread."""

import binascii
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from tray.ui.inspector.offers import Kind
from tray.ui.inspector.reports import Message
from tray.ui.inspector.values import ABSENT, list_of, object_of, parse, text_at, written
from tray.ui.words import clipped

#: Longer text is not tried as JSON: the parser holds the GIL.
MAX_PARSED = 2_000_000

#: The system's player gets only a file with one of these endings, never one that a server chose.
AUDIO_SUFFIXES = {
    "audio/wav": ".wav",
    "audio/wave": ".wav",
    "audio/x-wav": ".wav",
    "audio/mpeg": ".mp3",
    "audio/mp3": ".mp3",
    "audio/mp4": ".m4a",
    "audio/aac": ".aac",
    "audio/ogg": ".ogg",
    "audio/opus": ".opus",
    "audio/flac": ".flac",
    "audio/webm": ".webm",
}


@dataclass(frozen=True)
class Content:
    #: What to call it. Plain text needs no name.
    title: str = ""
    media_type: str = ""
    uri: str = ""
    note: str = ""
    text: str | None = None
    #: The object or list that the text spells, if it does.
    tree: Any = ABSENT
    data: bytes | None = None


#: Makes a block when it is about to be shown.
Reading = Callable[[], Content]


def readings(kind: Kind, result: dict[str, Any]) -> list[Reading]:
    member, read = {
        Kind.TOOL: ("content", read_content),
        Kind.RESOURCE: ("contents", _read_resource),
        Kind.PROMPT: ("messages", read_turn),
    }[kind.group]
    return [partial(read, part) for part in list_of(result.get(member))]


def read_turn(turn: Any) -> Content:
    """One message of a prompt or of a sampling request."""
    content = read_content(object_of(turn).get("content"))
    role = clipped(text_at(turn, "role"), 20).title()
    return replace(content, title=" · ".join(filter(None, [role, content.title])))


def read_message(message: Message) -> Content:
    clock = time.strftime("%X", time.localtime(message.time))
    title = f"{'Sent' if message.sent else 'Received'} at {clock} · {message.subject}"
    return _with_text(Content(title), message.line.decode(errors="replace").rstrip())


def _read_resource(resource: Any) -> Content:
    content = Content("Resource", _media_type(resource), text_at(resource, "uri"))
    if "blob" in object_of(resource):
        return _with_data(content, text_at(resource, "blob"))
    return _with_text(content, text_at(resource, "text"))


def read_content(block: Any) -> Content:
    kind = text_at(block, "type")
    if kind == "text":
        return _with_text(Content(), text_at(block, "text"))
    if kind in ("image", "audio"):
        return _with_data(Content(kind.title(), _media_type(block)), text_at(block, "data"))
    if kind == "resource_link":
        name = clipped(text_at(block, "title") or text_at(block, "name"), 80)
        note = clipped(text_at(block, "description"), 600)
        return Content(f"Link: {name}", _media_type(block), text_at(block, "uri"), note)
    if kind == "resource":
        return _read_resource(block.get("resource"))
    return Content("Unknown kind of content", text=written(block), tree=block)


def _media_type(block: Any) -> str:
    return text_at(block, "mimeType")[:100].partition(";")[0].strip().lower()


def _with_text(content: Content, text: str) -> Content:
    if len(text) <= MAX_PARSED and text.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            content = replace(content, tree=parse(text) or ABSENT)
    return replace(content, text=text)


def _with_data(content: Content, encoded: str) -> Content:
    try:
        data = binascii.a2b_base64("".join(encoded.split()), strict_mode=True)
    except ValueError:
        return replace(content, note="Its data is not valid base64.", text=encoded)
    return replace(content, data=data)

"""Telling a client that a server's lists have changed, which we do when its process does.

A client only listens for that if the server has promised it, so we add the promise.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from tray.protocol import eras, messages
from tray.protocol.messages import Message


class _Opened(msgspec.Struct):
    capabilities: dict[str, Any] = {}


def capabilities(opened: Message) -> dict[str, Any]:
    """Those in the answer to an opening."""
    return (messages.read(opened.result, _Opened) or _Opened()).capabilities


def changing_lists(opened: Message) -> dict[str, Any]:
    """From the answer to an opening: the capabilities that have a list."""
    offered = capabilities(opened)
    return {name: offered[name] for name in eras.CHANGING if isinstance(offered.get(name), dict)}


def promising_changes(opened: Message) -> bytes:
    for name, offered in changing_lists(opened).items():
        if not offered.get("listChanged"):
            opened = messages.replaced(
                opened, ("result", "capabilities", name, "listChanged"), True
            )
    return opened.line


def acknowledgement(listen: Message, lists: Iterable[str], from_server: Message | None) -> bytes:
    """The server's acknowledgement, widened to those of `lists` that were asked for; or our own."""
    asked = eras.params_of(listen).notifications
    if from_server is None:
        params = {"notifications": asked, "_meta": {eras.SUBSCRIPTION_KEY: listen.key}}
        return messages.notification(eras.ACKNOWLEDGED, params).line
    accepted = eras.params_of(from_server).notifications
    flags = (eras.CHANGING[name] for name in lists)
    widened = accepted | {flag: True for flag in flags if asked.get(flag)}
    if widened == accepted:
        return from_server.line
    return messages.replaced(from_server, ("params", "notifications"), widened).line


def announcements(lists: Iterable[str], listen: Message | None = None) -> list[bytes]:
    """For a legacy client, or for one listen of a modern one."""
    params = None
    if listen:
        asked = eras.params_of(listen).notifications
        lists = [name for name in lists if asked.get(eras.CHANGING[name])]
        params = {"_meta": {eras.SUBSCRIPTION_KEY: listen.key}}
    methods = (f"notifications/{name}/list_changed" for name in lists)
    return [messages.notification(method, params).line for method in methods]

"""The methods that we must know, in the protocol's two eras.

*Legacy* revisions open with `initialize`, and the connection has state. In *modern* ones (from
2026-07-28) each request describes itself in `_meta`, and changes arrive through a listen.
"""

from typing import Any

import msgspec

from tray.protocol.messages import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    UNSUPPORTED_VERSION,
    Id,
    Message,
    read,
)

LEGACY_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_VERSION = "2026-07-28"

INITIALIZE = "initialize"
INITIALIZED = "notifications/initialized"
#: Also the probe by which a client finds out a server's era.
DISCOVER = "server/discover"
OPENINGS = (INITIALIZE, DISCOVER)
PING = "ping"
SET_LEVEL = "logging/setLevel"
SUBSCRIBE = "resources/subscribe"
UNSUBSCRIBE = "resources/unsubscribe"
LISTEN = "subscriptions/listen"
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
CANCELLED = "notifications/cancelled"
LOG_MESSAGE = "notifications/message"
LIST_TOOLS = "tools/list"
LIST_PROMPTS = "prompts/list"
TOOLS_CHANGED = "notifications/tools/list_changed"
LIST_ROOTS = "roots/list"
ROOTS_CHANGED = "notifications/roots/list_changed"
RESOURCE_UPDATED = "notifications/resources/updated"
PROGRESS = "notifications/progress"
CALL_TOOL = "tools/call"

#: Each list, and the member of its result that holds the items.
LISTS = {
    LIST_TOOLS: "tools",
    LIST_PROMPTS: "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
#: The capabilities that have a `list_changed` notification, with the listen's flag for each.
CHANGING = {name: f"{name}ListChanged" for name in ("tools", "prompts", "resources")}
#: Requests that do no work for the user. They are safe to repeat, and we can answer them ourselves.
HOUSEKEEPING = frozenset(
    {INITIALIZE, DISCOVER, PING, SET_LEVEL, SUBSCRIBE, UNSUBSCRIBE, LISTEN, *LISTS}
)
#: How servers refuse an opening of the other era.
WRONG_ERA = (METHOD_NOT_FOUND, INVALID_PARAMS, INVALID_REQUEST, UNSUPPORTED_VERSION)
#: What only a server sends.
FROM_SERVERS = (
    "sampling/",
    "elicitation/",
    "roots/",
    PROGRESS,
    LOG_MESSAGE,
    "notifications/subscriptions/",
    *(f"notifications/{name}/" for name in CHANGING),
)

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"


class Params(msgspec.Struct, frozen=True, rename="camel"):
    """The few parameters that routing depends on, of whichever method has them."""

    meta: dict[str, Any] = msgspec.field(default={}, name="_meta")
    protocol_version: Any = None
    client_info: Any = None
    request_id: Id | None = None
    progress_token: Id | None = None
    cursor: Any = None
    uri: Any = None
    notifications: dict[str, Any] = {}
    task: Any = None
    request_state: Any = None
    input_responses: Any = None

    @property
    def continues(self) -> bool:
        """Whether it repeats a call with the answers to the server's questions."""
        return self.request_state is not None or self.input_responses is not None


def params_of(message: Message) -> Params:
    return read(message.params, Params) or Params()


def is_modern(request: Message) -> bool:
    return VERSION_KEY in params_of(request).meta


def is_subscription(request: Message) -> bool:
    """To a resource. A listen for list changes alone is none."""
    if request.method == LISTEN:
        return any(
            name not in CHANGING.values() and asked
            for name, asked in params_of(request).notifications.items()
        )
    return request.method == SUBSCRIBE


def identity_of(request: Message) -> dict[str, Any]:
    """The part of a modern request's `_meta` that any other request of that client would have."""
    meta = params_of(request).meta
    return {key: meta[key] for key in (VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY) if key in meta}


def client_name(request: Message) -> str:
    params = params_of(request)
    info = params.client_info or params.meta.get(CLIENT_KEY)
    name = info.get("name") if isinstance(info, dict) else None
    return name if isinstance(name, str) else ""


def subscription_of(notification: Message) -> Id | None:
    key = params_of(notification).meta.get(SUBSCRIPTION_KEY)
    return key if isinstance(key, Id) else None

"""What we know of a client from the name that it gives in the protocol."""

import functools

import msgspec

COMMAND_LINE = "mcp-tray-cli"
CHECK = "mcp-tray-check"
#: The one client that a shared process sees.
SHARED = "mcp-tray-shared"
_TITLE_LENGTH = 60


class ClientKind(msgspec.Struct, frozen=True):
    title: str
    #: It keeps the tools that it saw first until it is reopened.
    ignores_changes: bool = False
    #: It is known to take up new tools on `list_changed`. Of many clients neither is known.
    follows_changes: bool = False
    #: It is there to see the server at work, so its process starts at once and never sleeps.
    wants_process: bool = False
    #: Nor is it answered from a recording.
    needs_process: bool = False


#: By how the name starts, in lower case.
_KINDS = {
    "claude-ai": ClientKind("Claude Desktop", ignores_changes=True),
    "claude-code": ClientKind("Claude Code", follows_changes=True),
    "cursor": ClientKind("Cursor"),
    "visual studio code": ClientKind("VS Code", follows_changes=True),
    "windsurf": ClientKind("Windsurf", follows_changes=True),
    "zed": ClientKind("Zed", follows_changes=True),
    "codex": ClientKind("Codex", ignores_changes=True),
    "gemini-cli": ClientKind("Gemini CLI", follows_changes=True),
    "cline": ClientKind("Cline", follows_changes=True),
    "lmstudio": ClientKind("LM Studio"),
    "mcp-tray-inspector": ClientKind("the inspector", follows_changes=True, wants_process=True),
    COMMAND_LINE: ClientKind("the command line", wants_process=True, needs_process=True),
    CHECK: ClientKind("MCP Tray's check", wants_process=True, needs_process=True),
    SHARED: ClientKind("all clients"),
}


@functools.lru_cache(maxsize=256)
def client_kind(name: str) -> ClientKind:
    known = (kind for start, kind in _KINDS.items() if name.lower().startswith(start))
    return next(known, None) or ClientKind(" ".join(name.split())[:_TITLE_LENGTH] or "a client")

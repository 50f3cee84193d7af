"""What we know of a client from the name that it gives in the protocol."""

import functools

import msgspec

COMMAND_LINE = "mcp-tray-cli"
CHECK = "mcp-tray-check"
_TITLE_LENGTH = 60


class ClientKind(msgspec.Struct, frozen=True):
    title: str
    #: It keeps the tools that it saw first until it is reopened.
    ignores_changes: bool = False


#: By how the name starts, in lower case.
_KINDS = {
    "claude-ai": ClientKind("Claude Desktop", ignores_changes=True),
    "claude-code": ClientKind("Claude Code"),
    "cursor": ClientKind("Cursor"),
    "visual studio code": ClientKind("VS Code"),
    "windsurf": ClientKind("Windsurf"),
    "zed": ClientKind("Zed"),
    "codex": ClientKind("Codex", ignores_changes=True),
    "gemini-cli": ClientKind("Gemini CLI"),
    "cline": ClientKind("Cline"),
    "lmstudio": ClientKind("LM Studio"),
    "mcp-tray-inspector": ClientKind("the inspector"),
    COMMAND_LINE: ClientKind("the command line"),
    CHECK: ClientKind("MCP Tray's check"),
}


@functools.lru_cache(maxsize=256)
def client_kind(name: str) -> ClientKind:
    known = (kind for start, kind in _KINDS.items() if name.lower().startswith(start))
    return next(known, None) or ClientKind(" ".join(name.split())[:_TITLE_LENGTH] or "a client")

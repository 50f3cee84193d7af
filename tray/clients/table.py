"""The clients, as rows of data.

In a path, `{home}` is the user's folder and `{app}` the system's folder for apps' settings. `{xdg}`
exists only on macOS and Linux, `{roaming}` and `{local}` only on Windows, and a name in capitals is
an environment variable. A path that names something which does not exist is passed over.
"""

import enum
from typing import Any

import msgspec

from tray.clients.syntax import Syntax
from tray.system.errors import Refusal


class Lock(enum.Enum):
    """How a client keeps other writers out: with a folder named FILE.lock."""

    NONE = enum.auto()
    EMPTY_FOLDER = enum.auto()
    #: The client renames its own folder into place, which would replace an empty one.
    FOLDER_WITH_OWNER = enum.auto()


class Launching(msgspec.Struct, frozen=True, kw_only=True):
    """What a client makes of an entry when it starts the server."""

    #: A pattern for what it replaces in a value. Empty: nothing.
    variables: str = ""
    #: How it refers to the environment variable NAME. Empty: it cannot.
    reference: str = ""
    #: The key of a list of variables that it passes on by name.
    forwards: str = ""
    #: A pattern for what it replaces in a command line in a way that `env` cannot reproduce.
    opaque: str = ""
    #: It is known to start the server in the entry's `cwd`.
    cwd: bool = False
    #: It takes a leading `~` in the command, an argument or the folder as the user's home.
    tilde: bool = False
    #: It adds the entry's PATH to its own.
    appends_path: bool = False
    #: An older form of its entries has `command: {path, args, env}`.
    nests_command: bool = False
    #: Keys that make it run the server in some special way, which a connector would escape.
    special: tuple[str, ...] = ()


class Reaching(msgspec.Struct, frozen=True, kw_only=True):
    """A client's own entry for a Streamable HTTP server."""

    #: What it needs besides the address.
    fields: dict[str, str] = {}
    #: By a folder on the way to the file: the address's key there, in place of `url`.
    url_keys: dict[str, str] = {}
    headers: str = "headers"
    #: It takes an entry that names no transport for one of the old HTTP+SSE.
    assumes_sse: bool = False


_TYPED = Reaching(fields={"type": "http"})
_BRACES = r"\$\{[^{}]+\}"
_DOLLAR = rf"{_BRACES}|\$\w+"


class Client(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    title: str
    #: The user's own file: the first whose folder exists, or else the last.
    files: tuple[str, ...]
    #: The first of these that can be spelled out replaces `files`.
    overrides: tuple[str, ...] = ()
    #: A file that holds the path of a folder, which then replaces that of `files`.
    pointer: str = ""
    #: A file that exists comes before one of which only the folder does.
    prefers_existing: bool = False
    #: Paths that show it to be installed, besides its file and that file's folder.
    signs: tuple[str, ...] = ()
    #: Inside a project's folder. Empty: it reads none.
    project_file: str = ""
    #: The key under which the user's own file has a section for each project.
    local_key: str = ""
    key: str = "mcpServers"
    syntax: Syntax = Syntax()
    #: What an entry needs besides its command and arguments.
    fields: dict[str, Any] = {}
    reserved_names: tuple[str, ...] = ()
    lock: Lock = Lock.NONE
    #: What the user must do after any change. Empty: the client follows its file.
    reload: str = ""
    #: What the user must do instead after an entry is added to a project's file.
    approval: str = ""
    launching: Launching = Launching()
    #: None: its file takes no web address.
    reaching: Reaching | None = Reaching()


CLIENTS = (
    Client(
        id="claude-desktop",
        title="Claude Desktop",
        # A packaged (MSIX) app sees its private copy of a file in place of the real one, so making
        # that copy would hide a config that works.
        files=(
            "{local}/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/"
            "claude_desktop_config.json",
            "{app}/Claude/claude_desktop_config.json",
        ),
        prefers_existing=True,
        signs=("{local}/Packages/Claude_pzs8sxrjxfjjc",),
        reload="Quit Claude Desktop and open it again. Closing its window is not enough.",
        reaching=None,
    ),
    Client(
        id="claude-code",
        title="Claude Code",
        files=("{home}/.claude.json",),
        overrides=("{CLAUDE_CONFIG_DIR}/.claude.json",),
        signs=("{home}/.claude",),
        project_file=".mcp.json",
        local_key="projects",
        fields={"type": "stdio"},
        reserved_names=("workspace", "claude-in-chrome", "computer-use"),
        lock=Lock.EMPTY_FOLDER,
        reload="Start a new Claude Code session.",
        approval="Start a new Claude Code session in that folder, and approve the server there.",
        launching=Launching(variables=_BRACES, reference="${NAME}"),
        reaching=_TYPED,
    ),
    Client(
        id="cursor",
        title="Cursor",
        files=("{home}/.cursor/mcp.json",),
        project_file=".cursor/mcp.json",
        reload="If Cursor does not show the change, restart it.",
        launching=Launching(variables=_BRACES, reference="${env:NAME}"),
    ),
    Client(
        id="vscode",
        title="VS Code",
        # The usual one is named twice: it comes first, and is also the one to make.
        files=(
            "{app}/Code/User/mcp.json",
            "{app}/Code - Insiders/User/mcp.json",
            "{app}/Code/User/mcp.json",
        ),
        project_file=".vscode/mcp.json",
        key="servers",
        syntax=Syntax(comments=True, trailing_commas=True, byte_order_mark=True),
        fields={"type": "stdio"},
        approval="Trust the server when VS Code asks.",
        launching=Launching(
            variables=_BRACES,
            reference="${env:NAME}",
            cwd=True,
            tilde=True,
            appends_path=True,
            special=("sandboxEnabled", "dev"),
        ),
        reaching=_TYPED,
    ),
    Client(
        id="windsurf",
        title="Windsurf",
        files=(
            "{xdg}/devin/mcp_config.json",
            "{roaming}/devin/mcp_config.json",
            "{home}/.codeium/windsurf/mcp_config.json",
        ),
        prefers_existing=True,
        project_file=".devin/mcp_config.json",
        reload="Press Refresh in Windsurf's list of MCP servers, or restart it.",
        launching=Launching(variables=_BRACES, reference="${env:NAME}"),
        reaching=Reaching(url_keys={".codeium": "serverUrl"}),
    ),
    Client(
        id="zed",
        title="Zed",
        files=("{xdg}/zed/settings.json", "{roaming}/Zed/settings.json"),
        project_file=".zed/settings.json",
        key="context_servers",
        syntax=Syntax(comments=True, trailing_commas=True),
        # It starts a server through the system's shell.
        launching=Launching(opaque=r"^~|[$`]", nests_command=True, special=("remote",)),
    ),
    Client(
        id="codex",
        title="Codex",
        files=("{home}/.codex/config.toml",),
        overrides=("{CODEX_HOME}/config.toml",),
        project_file=".codex/config.toml",
        key="mcp_servers",
        syntax=Syntax(toml=True, byte_order_mark=True),
        reload="Restart Codex.",
        approval="Restart Codex. It reads this file only if you trust the project.",
        launching=Launching(forwards="env_vars", cwd=True),
        reaching=Reaching(headers="http_headers"),
    ),
    Client(
        id="gemini",
        title="Gemini CLI",
        files=("{home}/.gemini/settings.json",),
        overrides=("{GEMINI_CLI_HOME}/.gemini/settings.json",),
        project_file=".gemini/settings.json",
        syntax=Syntax(comments=True),
        reload="Restart Gemini CLI.",
        approval="Restart Gemini CLI. It starts servers only in a folder that you trust.",
        # An unset variable stays as text in an argument, and becomes empty in `env`.
        launching=Launching(
            variables=rf"{_DOLLAR}|%[A-Za-z_]\w{{2,}}%",
            reference="${NAME}",
            opaque=_DOLLAR,
            cwd=True,
        ),
        reaching=_TYPED,
    ),
    Client(
        id="cline",
        title="Cline",
        # An older Cline has the second file, and a newer one moves it to the first, once.
        files=(
            "{home}/.cline/data/settings/cline_mcp_settings.json",
            "{app}/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
            "{home}/.cline/data/settings/cline_mcp_settings.json",
        ),
        overrides=(
            "{CLINE_MCP_SETTINGS_PATH}",
            "{CLINE_DATA_DIR}/settings/cline_mcp_settings.json",
            "{CLINE_DIR}/data/settings/cline_mcp_settings.json",
        ),
        signs=("{home}/.cline",),
        # The extension's own default, in seconds. Without it, Cline's core waits only three.
        fields={"timeout": 60},
        lock=Lock.FOLDER_WITH_OWNER,
        launching=Launching(variables=r"\$\{env:[^{}]+\}", reference="${env:NAME}", cwd=True),
        reaching=Reaching(fields={"type": "streamableHttp"}, assumes_sse=True),
    ),
    Client(
        id="lm-studio",
        title="LM Studio",
        files=("{home}/.cache/lm-studio/mcp.json", "{home}/.lmstudio/mcp.json"),
        overrides=("{LMSTUDIO_HOME}/mcp.json",),
        pointer="{home}/.lmstudio-home-pointer",
        reload="If LM Studio does not show the change, restart it.",
        # Whether it has variables is not known, so whatever might be one is left to it.
        launching=Launching(variables=_BRACES, opaque=_BRACES),
    ),
)


def client_by_id(client_id: str) -> Client:
    for client in CLIENTS:
        if client.id == client_id:
            return client
    known = ", ".join(client.id for client in CLIENTS)
    raise Refusal(f"There is no client called “{client_id}”. The clients are: {known}.")

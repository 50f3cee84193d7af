"""Reading commands as a README prints them, into entries like those of a client's file."""

import ntpath
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any

from tray.clients.remote import TOKEN_VARIABLE, check_once, header_in
from tray.system.errors import Refusal

#: No system runs a longer one, and shlex takes more than linear time.
MAX_LINE = 128 << 10

Entry = dict[str, Any]
Options = list[tuple[str, str]]

RUNNERS = re.compile(
    r"(?:npx|npm|pnpx|pnpm|bunx?|yarn|deno|node|tsx|uvx?|pipx|py|python[\d.]*|docker|podman|dnx"
    r"|dotnet|java|go|cargo|cmd|wsl|env)(?:\.exe|\.cmd)?"
)
_CONTINUATION = re.compile(r"(?:\\|(?<= )[`^])[ \t]*+\n")
_PROMPT = re.compile(r"^\s*+(?:[$%>❯]\s++|PS[^>\n]{0,200}>\s*+)?")
# An open quotation runs to the end, so that time is linear for any text.
_QUOTED = r"""'[^']*+'?|"(?:[^"\\]|\\.)*+"?"""
_PIECE = re.compile(
    rf"{_QUOTED}|(?P<blank><[A-Za-z][^<>='\"\n]{{0,80}}>)|(?P<end>\n|&&|;(?=\s))"
    r"|(?P<comment>(?<!\S)#[^\n]*+)|(?P<dash>(?<= )[–—](?:[A-Za-z](?!\S))?)"
    r"|(?P<shell>(?<!\S)(?:[|<&]|\d?>)|\$\()",
    re.DOTALL,
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_PREPARATION = re.compile(
    r"(?:npm|pnpm|yarn|bun|pip3?|pipx|uv|uv tool|uv pip|cargo|go|brew|docker|git|python3? -m pip)"
    r" (?:install|i|ci|add|sync|venv|build|run build|pull|clone)(?: |$)"
    # Installers, which a test start would let loose on a client's file.
    r"|(?:(?:npx|bunx|uvx|uv run) (?:-\S++ )*+)?"
    r"(?:(?:(?:@smithery/cli|smithery|fastmcp|mcp|\S*/mcp-get)(?:@\S++)?(?: mcp)? (?:install|add))"
    r"|install-mcp(?:@\S++)?)(?: |$)"
)
#: Of `claude mcp add` and its kin.
_TAKES_VALUE = {"-s", "--scope", "--url", "--timeout", "--description", "--callback-port"}
_HEADER_OPTIONS = ("-H", "--header")
#: Those that stand for a key of a remote server's entry.
_ENTRY_KEYS = dict.fromkeys(("-t", "--transport", "--type"), "type") | {
    "--bearer-token-env-var": TOKEN_VARIABLE,
    "--client-id": "oauth",
}
_TAKES_VALUE |= {*_HEADER_OPTIONS, *_ENTRY_KEYS}
_ADDRESS = re.compile(r"(?:http|ws)s?://", re.IGNORECASE)
_HEADER_LINE = re.compile(r"(?:authorization|x-[\w-]+):", re.IGNORECASE)
_ENDPOINT = re.compile(r"://mcp\.|/(?:mcp|sse)/?(?:$|\?)")
_WEB_OPTION = re.compile(
    r"(?<!\S)(?:(?:(?:--transport|--mode|-t)[ =]|--)(?:http|sse|streamable[-_]?http)"
    r"|sse|streamable[-_]?http)(?!\S)",
    re.IGNORECASE,
)


def shell_words(line: str) -> list[str]:
    """Raises ValueError for an open quotation."""
    lexer = shlex.shlex(re.sub("[“”]", '"', line), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32" or re.search(r"\b[A-Za-z]:\\", line):
        lexer.escape = ""
    return list(lexer)


def assignments_apart(words: list[str]) -> tuple[dict[str, str], list[str]]:
    env: dict[str, str] = {}
    for count, word in enumerate(words):
        if not (assignment := _ASSIGNMENT.fullmatch(word)):
            return env, words[count:]
        env[assignment[1]] = assignment[2]
    return env, []


def web_option(args: Sequence[str]) -> str:
    """The arguments that have a server wait at a web address, such as `--transport http`."""
    # A bridge such as mcp-remote has the same options, for the address that it connects to.
    if any(_ADDRESS.match(it) or "stdio" in it.lower() for it in args):
        return ""
    return found[0] if (found := _WEB_OPTION.search(" ".join(args))) else ""


def read_commands(text: str) -> list[tuple[str, Entry | str]]:
    """Each server's name, if it has one, and its entry, which may still be JSON text."""
    if len(text) > MAX_LINE:
        raise Refusal("It is neither JSON nor TOML, and is too long to be a command.")
    added: list[tuple[str, Entry | str]] = []
    plain: list[Entry] = []
    exported: dict[str, str] = {}
    folder = ""
    for words in _commands(text):
        env, words = assignments_apart(words[1:] if words[0] in ("export", "env") else words)
        match words:
            case []:
                exported |= env
            case ["cd", place]:
                folder = place
            case [_, "mcp", "add-json", *rest] if len(given := _options_apart(rest)[1]) > 1:
                added.append((given[0], given[1]))
            case [_, "--add-mcp", entry]:
                added.append(("", entry))
            case [_, "mcp", "add", *rest]:
                added.append(_client_command(rest))
            case [*label, last] if (url := _address(last)) and _is_label(label):
                plain.append({"url": url, "headers": {}})
            case [name, *_] if plain and "url" in plain[-1] and _HEADER_LINE.match(name):
                plain[-1]["headers"].update([header_in(" ".join(words))])
            case [command, *args] if not _PREPARATION.match(" ".join(words)):
                plain.append(_entry(command, args, exported | env) | {"cwd": folder})
    if len(plain) > 1:  # The others are prose, or steps before the server's own command.
        plain = [it for it in plain if "url" in it or _looks_runnable(it["command"])]
    if len(plain) > 1:  # And other addresses are links.
        plain = [it for it in plain if "command" in it or _ENDPOINT.search(it["url"])] or plain
    return added or [("", entry) for entry in plain]


def _commands(text: str) -> list[list[str]]:
    def cleaned(found: re.Match[str]) -> str:
        match found.lastgroup:
            case "blank":
                return f"'{found[0]}'"
            case "end":
                return "\0"
            case "comment":
                return ""
            case "dash":  # What a word processor makes of `--zoom` and `-y`.
                return f"-{found[0][1:]}" if found[0][1:] else "--"
            case "shell":
                raise Refusal(
                    f"The command has a “{found[0]}”, which only a shell understands. Put the "
                    "command into a script, and add that."
                )
        return found[0]

    lines = (_PROMPT.sub("", line) for line in _CONTINUATION.sub(" ", text).split("\n"))
    straight = re.sub("[“”]", '"', "\n".join(line for line in lines if not _is_heading(line)))
    try:
        commands = map(shell_words, _PIECE.sub(cleaned, straight).split("\0"))
        return list(filter(None, commands))
    except ValueError as error:
        raise Refusal("The command has a quotation mark that is never closed.") from error


def _is_heading(line: str) -> bool:
    """As "Then run:" is. A command may end in a colon too: `--db md:`, `:memory:`."""
    before, last = ["", "", *line.split()][-2:]
    is_value = re.fullmatch(r"--?\w[\w-]*", before) or re.search("[:=]", last[:-1])
    return last.endswith(":") and not is_value


def _client_command(words: list[str]) -> tuple[str, Entry]:
    options, rest = _options_apart(words)
    match rest:
        case [name, *more] if url := dict(options).get("--url"):
            return name, _remote_entry(url, options, more)
        case [name, url, *more] if _address(url) or _names_transport(options):
            return name, _remote_entry(_address(url) or url, options, more)
        case [word] if url := _address(word):
            return "", _remote_entry(url, options, [])
        case [name, command, *args]:
            env = {key: value for key, value in options if not key.startswith("-")}
            return name, _entry(command, args, env)
    raise Refusal("The “mcp add” command lacks the server's name or its command.")


def _names_transport(options: Options) -> bool:
    return any(_ENTRY_KEYS.get(key) == "type" and value != "stdio" for key, value in options)


def _remote_entry(url: str, options: Options, more: list[str]) -> Entry:
    """With no command to take them, the options after the address are the client's too."""
    later, others = _options_apart(more, stops=False)
    options = [*options, *later]
    # Claude Code's `--header` takes any number of them.
    lines = [*(value for key, value in options if key in _HEADER_OPTIONS), *others]
    headers = list(map(header_in, lines))
    check_once([name for name, _ in headers])
    keys = {_ENTRY_KEYS[key]: value for key, value in options if key in _ENTRY_KEYS}
    return {"url": url, "headers": dict(headers)} | keys


def _options_apart(words: list[str], *, stops: bool = True) -> tuple[Options, list[str]]:
    """The client's own options and the variables, and then the name and what follows it."""
    options: Options = []
    rest: list[str] = []
    remaining = iter(words)
    for word in remaining:
        word = word.removeprefix("--env=")
        if word == "--":
            break
        option, equals, value = word.partition("=")
        if option in _TAKES_VALUE:
            options.append((option, value if equals else next(remaining, "")))
        elif _ASSIGNMENT.fullmatch(word):
            options.append((option, value))
        elif not word.startswith("-"):
            rest.append(word)
            if stops and len(rest) == 2:
                break
    tail = list(remaining)
    if len(rest) == 2 and "--" in tail:  # As in `add NAME npx -- -y package`.
        tail.remove("--")
    return options, rest + tail


def _entry(command: str, args: list[str], env: dict[str, str]) -> Entry:
    if _ADDRESS.match(command):
        return {"url": command, "headers": {}}
    return {"command": command, "args": args, "env": env}


def _address(word: str) -> str:
    """Also as Markdown brackets one, and as a browser shows one, without its scheme."""
    if word.startswith("<") and word.endswith(">"):
        word = word[1:-1]
    if re.match(r"(?:localhost|127\.0\.0\.1):\d+(?:/|$)", word):
        return f"http://{word}"
    if re.fullmatch(r"(?:[a-z\d-]++\.)++[a-z]{2,}+(?:/[\w-]++)*/mcp/?", word):
        return f"https://{word}"
    return word if _ADDRESS.match(word) else ""


def _is_label(words: list[str]) -> bool:
    """Nothing, or such as "Server URL:"."""
    return not words or (words[-1].endswith(":") and not _looks_runnable(words[0]))


def _looks_runnable(command: str) -> bool:
    return bool(RUNNERS.fullmatch(command) or ntpath.dirname(command) or "mcp" in command)

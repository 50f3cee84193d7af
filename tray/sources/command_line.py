"""Reading commands as a README prints them, into entries like those of a client's file."""

import ntpath
import re
import shlex
import sys
from typing import Any

from tray.system.errors import Refusal

#: No system runs a longer one, and shlex takes more than linear time.
MAX_LINE = 128 << 10

Entry = dict[str, Any]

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
)
#: Of `claude mcp add` and its kin.
_TAKES_VALUE = {"-s", "--scope", "-t", "--transport", "-H", "--header", "--url", "--timeout"}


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
            case [command, *args] if not _PREPARATION.match(" ".join(words)):
                plain.append(_entry(command, args, exported | env) | {"cwd": folder})
    if len(plain) > 1:  # The others are prose, or steps before the server's own command.
        plain = [it for it in plain if "url" in it or _looks_runnable(it["command"])]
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
    straight = re.sub("[“”]", '"', "\n".join(line for line in lines if not line.endswith(":")))
    try:
        commands = map(shell_words, _PIECE.sub(cleaned, straight).split("\0"))
        return list(filter(None, commands))
    except ValueError as error:
        raise Refusal("The command has a quotation mark that is never closed.") from error


def _client_command(words: list[str]) -> tuple[str, Entry]:
    options, rest = _options_apart(words)
    match rest:
        case [name, *_] if "--url" in options:
            return name, {"url": options["--url"]}
        case [name, command, *args]:
            env = {key: value for key, value in options.items() if not key.startswith("-")}
            return name, _entry(command, args, env)
    raise Refusal("The “mcp add” command lacks the server's name or its command.")


def _options_apart(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """The client's own options and the variables, and then the name and what follows it."""
    options: dict[str, str] = {}
    rest: list[str] = []
    remaining = iter(words)
    for word in remaining:
        word = word.removeprefix("--env=")
        if word == "--":
            break
        if word in _TAKES_VALUE:
            options[word] = next(remaining, "")
        elif assignment := _ASSIGNMENT.fullmatch(word):
            options[assignment[1]] = assignment[2]
        elif not word.startswith("-"):
            rest.append(word)
            if len(rest) == 2:
                break
    tail = list(remaining)
    if len(rest) == 2 and "--" in tail:  # As in `add NAME npx -- -y package`.
        tail.remove("--")
    return options, rest + tail


def _entry(command: str, args: list[str], env: dict[str, str]) -> Entry:
    if re.match(r"https?://", command):
        return {"url": command}
    return {"command": command, "args": args, "env": env}


def _looks_runnable(command: str) -> bool:
    return bool(RUNNERS.fullmatch(command) or ntpath.dirname(command) or "mcp" in command)

"""From a command as people write it to the program and arguments that the system will run."""

import os
import re
import sys

from tray.system.errors import Refusal

_INTERPRETER = re.compile(rb"#![ \t]*(?:\S*/env[ \t]+(?:(?:-\S+|\w+=\S*)[ \t]+)*)?([^\s\0]+)")
# cmd.exe reads these in a batch file's arguments, and Python quotes for it only around spaces.
_UNSAFE_IN_BATCH = re.compile(r'[%"\r\n]')
_NEEDS_QUOTES = re.compile(r"[&|<>^()]")
#: PATHEXT also lists kinds, such as `.js`, that only a shell can start.
_STARTABLE = (".com", ".exe", ".bat", ".cmd")


def find_program(command: str, folders: list[str], cwd: str, env: dict[str, str]) -> str | None:
    """A file that merely lacks the right to run is found too, but last: its error says more."""
    suffixes = [""]
    if sys.platform == "win32":
        known = {*_STARTABLE, *filter(None, env.get("PATHEXT", "").lower().split(";"))}
        # Never the bare name: Node ships a shell script called `npx` beside `npx.cmd`.
        suffixes = [""] if os.path.splitext(command)[1].lower() in known else list(_STARTABLE)
        folders = [folder.strip('"') for folder in folders]  # Some installers quote theirs.
    places = [""] if os.path.dirname(command) else folders
    paths = (os.path.join(cwd, place, command + suffix) for place in places for suffix in suffixes)
    files = [path for path in paths if os.path.isfile(path)]
    return min(files, key=lambda path: not os.access(path, os.X_OK), default=None)


if sys.platform == "win32":
    import contextlib
    import winreg

    _STORED_VARIABLES = (
        (
            winreg.HKEY_LOCAL_MACHINE,
            r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment",
        ),
        (winreg.HKEY_CURRENT_USER, "Environment"),
    )

    def stored_path() -> str:
        """The PATH that Windows gives a program from the Start menu: the machine's, the user's."""
        variables, paths = dict(os.environ), []
        for root, name in _STORED_VARIABLES:
            with contextlib.suppress(OSError), winreg.OpenKey(root, name) as key:
                rows = [winreg.EnumValue(key, n) for n in range(winreg.QueryInfoKey(key)[1])]
                stored = {
                    row[0].upper(): winreg.ExpandEnvironmentStrings(str(row[1])) for row in rows
                }
                paths.append(stored.pop("PATH", ""))
                variables |= stored
        # It may name other stored variables, such as %NVM_HOME%, that this process lacks.
        path = ";".join(filter(None, paths))
        return re.sub(r"%([^%;]+)%", lambda it: variables.get(it[1].upper(), it[0]), path)


def first_line(program: str) -> bytes:
    try:
        with open(program, "rb") as file:
            return file.readline(512)
    except OSError:
        return b""


def interpreter_of(program: str) -> str:
    """What a script's first line names: a path, or a name for `env` to find. Else empty."""
    found = _INTERPRETER.match(first_line(program))
    return os.fsdecode(found[1]) if found else ""


def needs_own_folder(program: str) -> bool:
    """Whether it is a script, such as `npx`, whose interpreter lies beside it."""
    name = interpreter_of(program)
    return not os.path.dirname(name) and os.path.isfile(
        os.path.join(os.path.dirname(program), name)
    )


def without_cmd(argv: list[str]) -> list[str]:
    """READMEs for Windows wrap `npx` in `cmd /c`, which mangles `&`, `^` and `%`."""
    match [part.rpartition("\\")[2].lower().removesuffix(".exe") for part in argv[:3]]:
        case ["cmd", "/c", "npx" | "npx.cmd" | "npm" | "npm.cmd" | "node" | "uvx" | "uv"]:
            return argv[2:]
    return argv


def without_batch_file(argv: list[str], node: str | None) -> list[str]:
    """Windows runs a batch file through cmd.exe. Avoid it for npm; refuse what it mangles."""
    folder, name = os.path.split(argv[0])
    stem, suffix = os.path.splitext(name.lower())
    if suffix not in (".cmd", ".bat"):
        return argv
    script = os.path.join(folder, "node_modules", "npm", "bin", f"{stem}-cli.js")
    beside = os.path.join(folder, "node.exe")
    node = beside if os.path.isfile(beside) else node
    if node and os.path.isfile(script):
        return [node, script, *argv[1:]]
    if "%" in argv[0] or (" " not in argv[0] and {"&", "^"} & set(argv[0])):
        raise Refusal(
            f"Windows would misread the path of the batch file {argv[0]}. "
            "Use the program that the batch file runs as the command."
        )
    for position, argument in enumerate(argv[1:], 1):
        is_quoted = " " in argument or "\t" in argument
        if _UNSAFE_IN_BATCH.search(argument) or (_NEEDS_QUOTES.search(argument) and not is_quoted):
            raise Refusal(
                f"Windows would change argument {position} on its way to the batch file {name}. "
                "Use the program that the batch file runs as the command."
            )
    return argv

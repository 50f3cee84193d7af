"""What to run for a client: the server as if that client had started it."""

import os
import re
import sys

import msgspec

from tray.catalog.definition import Definition
from tray.system import commands
from tray.system.program import python_module

_PLACEHOLDER = re.compile(r"\$\{(data|setting\.[\w-]+)\}")
_HOME = re.compile(r"^~(?=$|[/\\])|(?<==)~(?=[/\\])")


class Origin(msgspec.Struct, frozen=True):
    """The surroundings of a client or a front end."""

    env: dict[str, str]
    cwd: str


class Launch(msgspec.Struct, frozen=True):
    #: The first is a full path, if `found`.
    argv: tuple[str, ...]
    env: dict[str, str]
    cwd: str
    found: bool


def plan_launch(
    definition: Definition,
    origin: Origin,
    secrets: dict[str, str],
    login_path: list[str],
    data_folder: str,
) -> Launch:
    values = _placeholders(definition, data_folder)
    own = {name: _filled(text, values) for name, text in definition.env.items()} | secrets
    if sys.platform == "win32":
        own = {name.upper(): value for name, value in own.items()}
    # Without UTF-8 mode, a Python server on Windows dies on the first character outside its locale.
    env = {"PYTHONUTF8": "1"} | origin.env | own
    home = origin.env.get("USERPROFILE" if sys.platform == "win32" else "HOME")

    def expanded(text: str) -> str:
        return _HOME.sub(lambda _: home or os.path.expanduser("~"), text)

    cwd = os.path.normpath(os.path.join(origin.cwd, expanded(_filled(definition.cwd, values))))
    if definition.source == "bundled":
        return Launch(tuple(python_module(definition.command)), env, cwd, found=True)

    argv = [expanded(_filled(part, values)) for part in (definition.command, *definition.args)]
    if sys.platform == "win32":
        argv = commands.without_cmd(argv)
    folders = [folder for folder in env.get("PATH", os.defpath).split(os.pathsep) if folder]
    if "PATH" not in own:
        is_imported = definition.source == "imported"
        folders = folders + login_path if is_imported else login_path + folders
    program = commands.find_program(argv[0], folders, cwd, env)
    if program and os.path.dirname(argv[0]) and commands.needs_own_folder(program):
        beside = [os.path.dirname(program)]
        folders = folders + beside if "PATH" in own else beside + folders
    env["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    if program:
        argv[0] = program
        if sys.platform == "win32":
            argv = commands.without_batch_file(
                argv, commands.find_program("node", folders, cwd, env)
            )
    return Launch(tuple(argv), env, cwd, found=bool(program))


def _placeholders(definition: Definition, data_folder: str) -> dict[str, str]:
    """Only what the server has declared: any other `${…}` is the user's own text."""
    values = {"data": data_folder} if definition.source == "bundled" else {}
    for setting in definition.settings:
        value = definition.values.get(setting.key, "")
        text = value if isinstance(value, str) else os.pathsep.join(value)
        values[f"setting.{setting.key}"] = text
    return values


def _filled(text: str, values: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)

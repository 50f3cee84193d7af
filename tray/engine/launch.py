"""What to run for a client: the server as if that client had started it."""

import os
import re
import sys
from urllib.parse import quote

import msgspec

from tray.catalog import web
from tray.catalog.credentials import is_credential, values_to_mask
from tray.catalog.definition import Definition
from tray.catalog.placeholders import (
    filled,
    slot,
    slot_values,
    spelled_address,
    spelled_command,
    spelled_out,
    spelled_variables,
    used_slots,
)
from tray.system import commands
from tray.system.errors import Refusal
from tray.system.program import python_module

UV_COMMANDS = ("uv", "uvx")
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_WORD = re.compile(r"[A-Za-z][a-z_,/-]{0,15}|[\d.-]{1,10}")


class Origin(msgspec.Struct, frozen=True):
    """The surroundings of a client or a front end."""

    env: dict[str, str]
    cwd: str

    @property
    def home(self) -> str:
        variable = "USERPROFILE" if sys.platform == "win32" else "HOME"
        return self.env.get(variable) or os.path.expanduser("~")


def neutral_origin() -> Origin:
    """For a process that is no one client's. The engine's PATH is that of whoever started it."""
    env = {**os.environ, "PATH": _SYSTEM_PATH}
    if sys.platform == "win32":
        env["PATH"] = commands.stored_path()
    return Origin(env, os.path.expanduser("~"))


class Launch(msgspec.Struct, frozen=True):
    #: The first is a full path, if `found`.
    argv: tuple[str, ...]
    env: dict[str, str]
    cwd: str
    found: bool
    #: Values to mask: the secrets, and whatever else looks like a credential.
    hidden: tuple[str, ...] = ()
    #: It is npx, which takes what an interrupted download has left for the whole, ever after.
    is_fragile: bool = False
    #: In place of `argv`.
    url: str = ""
    headers: dict[str, str] = {}


def plan_launch(
    definition: Definition,
    origin: Origin,
    secrets: dict[str, str],
    login_path: list[str],
    data_folder: str,
) -> Launch:
    data = {"data": data_folder} if definition.source == "bundled" else {}
    is_imported = definition.source == "imported"
    own = spelled_variables(definition, origin.home, data | slot_values(secrets)) | secrets
    if sys.platform == "win32":
        own = {name.upper(): value for name, value in own.items()}
    # Without UTF-8 mode, a Python server on Windows dies on the first character outside its locale.
    env = ({} if is_imported else {"PYTHONUTF8": "1"}) | origin.env | own
    slots = {name: env.pop(name) for name in definition.slots if name in env}
    if missing := [name for name in used_slots(definition) if name not in slots]:
        wanted = definition.left_to_client.get("env", {}).get(missing[0], missing[0])
        raise Refusal(
            f"Its {'address' if definition.url else 'command line'} needs {wanted}, which only the "
            "client that it was imported from fills in. Use it there, or put the value into its "
            "settings."
        )
    if definition.url:
        return _plan_session(definition, env, slots, secrets)
    folder = spelled_out(definition, filled(definition.cwd, data), origin.home, slots)
    cwd = os.path.normpath(os.path.join(origin.cwd, folder))
    argv = spelled_command(definition, origin.home, slots)
    hidden = (*secrets.values(), *values_to_mask(env | slots, argv))
    if definition.source == "bundled":
        return Launch(tuple(python_module(definition.command)), env, cwd, True, hidden)

    if sys.platform == "win32":
        argv = commands.without_cmd(argv)
    is_fragile = os.path.splitext(os.path.basename(argv[0]))[0].lower() == "npx"
    folders = [folder for folder in env.get("PATH", os.defpath).split(os.pathsep) if folder]
    if "PATH" not in own:
        folders = folders + login_path if is_imported else login_path + folders
    program = commands.find_program(argv[0], folders, cwd, env)
    if not program and argv[0] == "python" and definition.bundle:  # As most manifests spell it.
        program = commands.find_program("python3", folders, cwd, env)
    if not program and argv[0] in UV_COMMANDS:
        program = commands.find_program(argv[0], own_uv_folder(), cwd, env)
        # Nobody has set this copy up for a network that has certificates of its own.
        env.setdefault("UV_SYSTEM_CERTS", "1")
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
    return Launch(tuple(argv), env, cwd, bool(program), hidden, is_fragile)


def _plan_session(
    definition: Definition, env: dict[str, str], slots: dict[str, str], secrets: dict[str, str]
) -> Launch:
    url, headers = spelled_address(definition, slots)
    in_url = any(slot(name) in definition.url for name in slots)
    web.check_url(url, bool(headers) or in_url)
    for name, value in headers.items():
        web.check_header(name, value)
    # Every header is kept as a secret, but to mask "true" or "issues" would garble the log.
    values = (secrets | slots).items()
    private = [it for name, it in values if not _WORD.fullmatch(it) or is_credential(name, it)]
    bare = [it.rpartition(" ")[2] for it in private if it.lower().startswith(("bearer ", "basic "))]
    hidden = (
        *private,
        *bare,
        *(quote(it, safe="%") for it in private),
        *values_to_mask(env, [url]),
    )
    return Launch((), env, "", True, hidden, url=url, headers=headers)


def own_uv_folder() -> list[str]:
    """Looked up for each launch, since it moves with the app. It is never put on a PATH: our
    Python is in it too."""
    import uv

    try:
        return [os.path.dirname(uv.find_uv_bin())]
    except FileNotFoundError:
        return []

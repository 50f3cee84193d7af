"""What the user has told us about a server. This is the stored format, so mind its version."""

import os
import re
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from tray.catalog import web
from tray.system.errors import Refusal

FORMAT = 1

# What every client accepts as an entry's name, and every file system as a file's.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)

SettingValue = str | tuple[str, ...]


class Setting(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that a server lets the user choose. `${setting.KEY}` stands for its value."""

    key: str
    title: str
    description: str = ""
    type: Literal["string", "number", "boolean", "directory", "file"] = "string"
    multiple: bool = False
    #: Where the placeholder is a whole argument, this word goes before each value: "--port".
    option: str = ""


class FileAction(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that a server's program does with a file that the user picks."""

    key: str
    title: str
    #: "open": the file's path follows `args`. "save": the program's output becomes the file.
    file: Literal["open", "save"]
    args: tuple[str, ...]
    description: str = ""
    #: The name to suggest for a file to save.
    file_name: str = "export"


class Definition(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    name: str
    enabled: bool = False
    title: str = ""
    blurb: str = ""
    command: str = ""
    args: tuple[str, ...] = ()
    #: In place of a command: its Streamable HTTP address.
    url: str = ""
    #: For `url`. Once saved, each value is placeholders, perhaps after a word such as "Bearer".
    headers: dict[str, str] = {}
    env: dict[str, str] = {}
    #: The variables whose values are in the keychain.
    secrets: tuple[str, ...] = ()
    #: Empty: the working folder of each client.
    cwd: str = ""
    source: Literal["added", "imported", "bundled"] = "added"
    settings: tuple[Setting, ...] = ()
    values: dict[str, SettingValue] = {}
    actions: tuple[FileAction, ...] = ()
    #: Variables that fill `${slot.NAME}` in its other text, and that the server does not get.
    #: Each is one of `secrets`, or comes from the client.
    slots: tuple[str, ...] = ()
    #: What stayed in the imported entry because the client works it out, in that entry's form.
    left_to_client: dict[str, Any] = {}
    #: A `~` reaches the server as it is, as it did from the client.
    keeps_tilde: bool = False
    #: Files and folders whose changes restart it.
    watch: tuple[str, ...] = ()
    #: All clients use one process.
    shared: bool = False
    #: It runs even while no client is using it.
    keep_running: bool = False
    #: The folder of ours that its `.mcpb` bundle was unpacked into.
    bundle: str = ""

    @property
    def label(self) -> str:
        return self.title or self.name


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        raise Refusal(
            f"“{name}” cannot be a server's name. Use up to 64 letters, digits, “-” and “_”, "
            "and begin with a letter or a digit."
        )


def check_definition(definition: Definition) -> None:
    check_name(definition.name)
    if definition.url:
        _check_web_server(definition)
    elif not definition.command.strip():
        raise Refusal("A server needs a command to run, or a web address.")
    for name in (*definition.env, *definition.secrets):
        if not name or "=" in name or name != name.strip():
            raise Refusal(f"“{name}” cannot be a variable's name.")


def _check_web_server(definition: Definition) -> None:
    if definition.command or definition.args or definition.cwd or definition.watch:
        raise Refusal("A server at a web address has no command, folder or files to watch.")
    # What a placeholder stands for is checked at each connection.
    if "${" not in "/".join(definition.url.split("/")[:3]):
        web.check_url(definition.url, bool(definition.headers) or "${slot." in definition.url)
    for name, value in definition.headers.items():
        web.check_header(name, value)


def anchored(definition: Definition, folder: str) -> Definition:
    """With what was typed relative to `folder` made absolute: each client starts somewhere else."""

    def absolute(text: str) -> str:
        return os.path.normpath(os.path.join(folder, text))

    def is_path(text: str) -> bool:
        # A bare word stays a word, and `.` goes on meaning each client's own folder.
        looks_like_one = os.path.dirname(text) or os.path.splitext(text)[1]
        return bool(looks_like_one) and not os.path.isabs(text) and os.path.exists(absolute(text))

    watch = (absolute(os.path.expanduser(path)) for path in definition.watch)
    definition = replace(definition, watch=tuple(watch))
    if definition.cwd:  # Then the command and arguments are relative to that.
        is_fixed = definition.cwd.startswith(("~", "${"))
        return definition if is_fixed else replace(definition, cwd=absolute(definition.cwd))
    command = definition.command
    return replace(
        definition,
        command=absolute(command) if os.path.dirname(command) and is_path(command) else command,
        args=tuple(absolute(part) if is_path(part) else part for part in definition.args),
    )

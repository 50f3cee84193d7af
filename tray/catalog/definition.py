"""What the user has told us about a server. This is the stored format, so mind its version."""

import re
from typing import Literal

import msgspec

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


class Definition(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    name: str
    enabled: bool = False
    title: str = ""
    blurb: str = ""
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    #: The variables whose values are in the keychain.
    secrets: tuple[str, ...] = ()
    #: Empty: the working folder of each client.
    cwd: str = ""
    source: Literal["added", "imported", "bundled"] = "added"
    settings: tuple[Setting, ...] = ()
    values: dict[str, SettingValue] = {}

    @property
    def label(self) -> str:
        return self.title or self.name


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        raise Refusal(
            f"“{name}” cannot be a server's name. Use up to 64 letters, digits, “-” and “_”, "
            "and begin with a letter or a digit."
        )

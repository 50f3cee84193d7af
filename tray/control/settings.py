"""Requests about what a server declares for itself: its settings and its file actions."""

from tray.catalog.definition import SettingValue
from tray.control.calls import Request


class SetSetting(Request[SettingValue], frozen=True):
    """Replace one setting's value. Connected clients follow. The result is what was stored."""

    name: str
    key: str
    values: tuple[str, ...]


class RunFileAction(Request[str], frozen=True):
    """Works while the server is off, too. The result is a sentence about what was done."""

    name: str
    key: str
    path: str

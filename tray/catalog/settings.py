"""The one check of the values that a user gives a server's own settings."""

import os
import re
from pathlib import PurePath

from msgspec.structs import replace

from tray.catalog.definition import Definition, Setting, SettingValue
from tray.catalog.placeholders import TILDE
from tray.system.errors import Refusal

# As JSON writes one, which every server can read. `1,5` is refused, since it may mean two things.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_BOOLEANS = dict.fromkeys(("true", "on", "yes", "1"), "true")
_BOOLEANS |= dict.fromkeys(("false", "off", "no", "0"), "false")


def setting_values(value: SettingValue) -> tuple[str, ...]:
    """An empty text is no value. As a path it would mean the caller's whole folder."""
    return tuple(filter(None, (value,) if isinstance(value, str) else value))


def with_checked_values(new: Definition, old: Definition, folder: str, home: str) -> Definition:
    """`new` with its values in their stored form. Paths start at `folder`, and `~` is `home`.

    What `old` holds already is not checked again: an unplugged drive must block no other change.
    """
    declared = {setting.key: setting for setting in new.settings}
    values = dict(new.values)
    for key, value in new.values.items():
        if value == old.values.get(key):
            continue
        if key not in declared:
            known = f"It has: {', '.join(declared)}." if declared else "It has none."
            raise Refusal(f"“{new.label}” has no setting “{key}”. {known}")
        setting, texts = declared[key], setting_values(value)
        if len(texts) > 1 and not setting.multiple:
            raise Refusal(f"{setting.title} takes one value. Put one that has spaces in quotes.")
        kept = setting_values(old.values.get(key, ""))
        items = [text if text in kept else _checked(setting, text, folder, home) for text in texts]
        values[key] = tuple(dict.fromkeys(items)) if setting.multiple else "".join(items)
    return replace(new, values=values)


def absolute_path(text: str, folder: str, home: str) -> str:
    if "\0" in text:
        raise Refusal("A path cannot hold a NUL character.")
    path = PurePath(folder, TILDE.sub(lambda _: home, text, 1) if text[:1] == "~" else text)
    # After a link, `..` leads somewhere else than it reads. Other links keep their own names.
    return os.path.realpath(path) if os.pardir in path.parts else str(path)


def _checked(setting: Setting, text: str, folder: str, home: str) -> str:
    def refusal(why: str) -> Refusal:
        return Refusal(f"{setting.title}: “{text}” {why}")

    if "\0" in text:
        raise Refusal(f"{setting.title} cannot hold a NUL character.")
    match setting.type:
        case "number":
            if not _NUMBER.fullmatch(text := text.strip()):
                raise refusal("is not a number. Write one such as 20 or 1.5.")
        case "boolean":
            if (word := text.strip().lower()) not in _BOOLEANS:
                raise refusal("is neither true nor false.")
            text = _BOOLEANS[word]
        case "directory" | "file":
            text = absolute_path(text, folder, home)
            if not os.path.exists(text):
                raise refusal("does not exist.")
            if os.path.isdir(text) != (setting.type == "directory"):
                raise refusal("is not a file." if setting.type == "file" else "is not a folder.")
    if setting.multiple and os.pathsep in text:
        raise refusal(f"has a “{os.pathsep}” in it, so the server would take it for two.")
    return text

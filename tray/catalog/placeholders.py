"""What stands for something else in a definition's text: `${…}` and `~`.

Only what a server has declared is a placeholder. Any other `${…}` is the user's own text.
"""

import os
import re
from collections.abc import Container

from msgspec.structs import replace

from tray.catalog import credentials
from tray.catalog.definition import Definition

PLACEHOLDER = re.compile(r"\$\{(data|(?:setting|slot)\.[\w-]+)\}")
TILDE = re.compile(r"^~(?=$|[/\\])|(?<==)~(?=[/\\])")


def setting_values(definition: Definition) -> dict[str, str]:
    values = {}
    for setting in definition.settings:
        value = definition.values.get(setting.key, "")
        text = value if isinstance(value, str) else os.pathsep.join(value)
        values[f"setting.{setting.key}"] = text
    return values


def filled(text: str, values: dict[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def spelled_out(definition: Definition, text: str, home: str, slots: dict[str, str]) -> str:
    """A command, an argument or a folder as the server gets it. A slot's value stays as it is."""
    text = filled(text, setting_values(definition))
    if not definition.keeps_tilde:
        text = TILDE.sub(lambda _: home, text)
    return filled(text, {f"slot.{name}": value for name, value in slots.items()})


def slot(name: str) -> str:
    return f"${{slot.{name}}}"


def used_slots(definition: Definition) -> list[str]:
    """The user may have edited one out of the command line."""
    words = (definition.command, *definition.args)
    return [name for name in definition.slots if any(slot(name) in word for word in words)]


def variable_name(text: str, taken: Container[str]) -> str:
    name = stem = "_".join(re.findall(r"[A-Za-z0-9]+", text)).upper()
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def secrets_apart(definition: Definition) -> tuple[Definition, dict[str, str]]:
    """The definition with whatever looks like a credential made a secret, and those values."""
    env = definition.env
    secrets = {name: value for name, value in env.items() if credentials.is_credential(name, value)}
    words = [definition.command, *definition.args]
    slots = list(definition.slots)
    found = credentials.in_arguments(words)
    names: dict[str, str] = {}

    def set_apart(match: re.Match[str]) -> str:
        value = match[0]
        if PLACEHOLDER.fullmatch(value):
            return value
        if value not in names:
            taken = {*env, *definition.secrets, *slots}
            names[value] = variable_name(f"ARG {found[value] or 'SECRET'}", taken)
            secrets[names[value]] = value
            slots.append(names[value])
        return slot(names[value])

    if values := [value for value in found if not PLACEHOLDER.search(value)]:
        longest_first = map(re.escape, sorted(values, key=len, reverse=True))
        pattern = re.compile("|".join([PLACEHOLDER.pattern, *longest_first]))
        # A password such as "postgres" may also be a part of the package's name.
        words = [
            pattern.sub(set_apart, word) if _holds_one(before, word) else word
            for before, word in zip(["", *words], words, strict=False)
        ]
    return replace(
        definition,
        command=words[0],
        args=tuple(words[1:]),
        env={name: value for name, value in env.items() if name not in secrets},
        secrets=(*definition.secrets, *secrets),
        slots=tuple(slots),
    ), secrets


def _holds_one(before: str, word: str) -> bool:
    return any(value in word for value in credentials.in_arguments([before, word]))

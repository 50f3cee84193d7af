"""What stands for something else in a definition's text: `${…}` and `~`.

Only what a server has declared is a placeholder. Any other `${…}` is the user's own text.
"""

import os
import re
from collections.abc import Container, Sequence
from functools import partial
from urllib.parse import quote

from msgspec.structs import replace

from tray.catalog import credentials, web
from tray.catalog.definition import Definition, Setting

PLACEHOLDER = re.compile(r"\$\{(data|(?:setting|slot)\.[\w-]+)\}")
#: A placeholder, or the text up to the next one.
_PIECE = re.compile(rf"{PLACEHOLDER.pattern}|(?:(?!{PLACEHOLDER.pattern}).)+", re.DOTALL)
#: How the slot of a secret setting begins.
SETTING_SLOT = "SETTING_"
_ANSWERS = ("setting.", f"slot.{SETTING_SLOT}")
_SCHEME = re.compile(r"(?:(?:Bearer|Basic|Token) +)?", re.IGNORECASE)
TILDE = re.compile(r"^~(?=$|[/\\])|(?<==)~(?=[/\\])")


def setting_values(definition: Definition) -> dict[str, str]:
    values = {}
    for declared in definition.settings:
        value = definition.values.get(declared.key, "")
        items = (value,) if isinstance(value, str) else value
        # Only a file edited by hand has such an item. Its pieces would be folders nobody chose.
        whole = (item for item in items if not (declared.multiple and os.pathsep in item))
        values[f"setting.{declared.key}"] = os.pathsep.join(whole)
    return values


def filled(text: str, values: dict[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def spelled_out(definition: Definition, text: str, home: str, slots: dict[str, str]) -> str:
    """A command, an argument or a folder as the server gets it. A slot's value stays as it is."""
    text = filled(text, setting_values(definition))
    if not definition.keeps_tilde:
        text = TILDE.sub(lambda _: home, text)
    return filled(text, slot_values(slots))


def slot_values(slots: dict[str, str]) -> dict[str, str]:
    return {f"slot.{name}": value for name, value in slots.items()}


def spelled_command(definition: Definition, home: str, slots: dict[str, str]) -> list[str]:
    """A setting that is a whole argument gives as many arguments as it has values."""
    declared = {setting(it.key): it for it in definition.settings}
    words = [definition.command]
    for index, word in enumerate(definition.args):
        if it := declared.get(word):
            value = definition.values.get(it.key, "")
            items = tuple(filter(None, (value,) if isinstance(value, str) else value))
            words += setting_words(it, items, definition.args, index)
        else:
            words.append(word)
    return [spelled_out(definition, word, home, slots) for word in words]


def spelled_address(definition: Definition, slots: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The URL and the headers. A header whose placeholders all came to nothing is left out."""
    values = setting_values(definition) | slot_values(slots)
    headers = {}
    for name, text in definition.headers.items():
        scheme, rest = _scheme_apart(text)
        # Asked for a token, people paste it with "Bearer" as often as without.
        own_scheme, value = _scheme_apart(filled(rest, values))
        if value:
            headers[name] = (own_scheme or scheme) + value
    # What the user has typed into a field is a bare value. The rest was part of an address already.
    typed = {key: quote(it, safe="%") for key, it in values.items() if key.startswith(_ANSWERS)}
    place, mark, query = definition.url.partition("?")
    return filled(place, values) + mark + filled(query, values | typed), headers


def _scheme_apart(header: str) -> tuple[str, str]:
    found = _SCHEME.match(header := header.lstrip())
    assert found
    return found[0], header[found.end() :].strip()


def setting_words(
    declared: Setting, items: Sequence[str], args: Sequence[str], index: int
) -> list[str]:
    """What stands in place of `args[index]`, which is that setting's placeholder."""
    if declared.option and declared.type == "boolean":
        return [declared.option] if "true" in items else []
    if declared.option:
        return [word for item in items for word in (declared.option, item)]
    # Without it a later word would move into its place, or an option would lack its value.
    holds_place = index < len(args) - 1 or (index > 0 and args[index - 1].startswith("-"))
    return list(items) or ([""] if holds_place and not declared.multiple else [])


def spelled_variables(definition: Definition, home: str, others: dict[str, str]) -> dict[str, str]:
    """One that is only a setting with no value is left out, so that the server's default holds.

    `others` fills the placeholders that are not settings.
    """
    values = setting_values(definition)
    # For our own servers, empty means none: a client's variable must not take its place.
    unset = {f"${{{key}}}" for key in values if not values[key] and definition.source != "bundled"}
    env = {name: filled(text, values) for name, text in definition.env.items() if text not in unset}
    if home and definition.source != "imported":  # That one goes on as its client ran it.
        env = {name: TILDE.sub(lambda _: home, text) for name, text in env.items()}
    return {name: filled(text, others) for name, text in env.items()}


def setting(key: str) -> str:
    return f"${{setting.{key}}}"


def slot(name: str) -> str:
    return f"${{slot.{name}}}"


def used_slots(definition: Definition) -> list[str]:
    """The user may have edited one out of the command line."""
    words = (definition.command, *definition.args, definition.url, *definition.headers.values())
    return [name for name in definition.slots if any(slot(name) in word for word in words)]


def variable_name(text: str, taken: Container[str]) -> str:
    name = stem = "_".join(re.findall(r"[A-Za-z0-9]+", text)).upper()
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def secrets_apart(definition: Definition) -> tuple[Definition, dict[str, str]]:
    """The definition with its headers, and whatever looks like a credential, made secrets; and
    those values."""
    web.check_host_shows(definition.url)
    env = definition.env
    secrets = {name: value for name, value in env.items() if credentials.is_credential(name, value)}
    words = [definition.url or definition.command, *definition.args]
    slots: dict[str, str] = {}

    def set_apart(label: str, match: re.Match[str]) -> str:
        value = match[0]
        if PLACEHOLDER.fullmatch(value) or credentials.is_framing(value):
            return value
        taken = {*env, *definition.secrets, *definition.slots, *slots.values()}
        name = slots.setdefault(value, variable_name(label, taken))
        secrets[name] = value
        return slot(name)

    place = "URL" if definition.url else "ARG"
    for index, found in enumerate(list(credentials.in_arguments(words))):
        for start, end, label in reversed(found):
            word = words[index]
            inner = _PIECE.sub(partial(set_apart, f"{place} {label or 'SECRET'}"), word[start:end])
            words[index] = word[:start] + inner + word[end:]
    headers = {}
    for name, text in definition.headers.items():
        scheme, value = _scheme_apart(text)
        web.check_header(name, value)  # While the value can still be seen.
        headers[name] = scheme + _PIECE.sub(partial(set_apart, f"HEADER {name}"), value)
    return replace(
        definition,
        command=definition.command if definition.url else words[0],
        args=tuple(words[1:]),
        url=definition.url and words[0],
        headers=headers,
        env={name: value for name, value in env.items() if name not in secrets},
        secrets=(*definition.secrets, *secrets),
        slots=(*definition.slots, *slots.values()),
    ), secrets


def without_typed_over(before: Definition, edited: Definition) -> Definition:
    """Without the settings whose placeholders the edit has taken out."""
    gone = {it.key for it in used_settings(before)} - {it.key for it in used_settings(edited)}
    return replace(
        edited,
        settings=tuple(it for it in edited.settings if it.key not in gone),
        values={key: value for key, value in edited.values.items() if key not in gone},
    )


def used_settings(definition: Definition) -> list[Setting]:
    words = (definition.command, *definition.args, definition.cwd, definition.url)
    text = "\n".join([*words, *definition.env.values(), *definition.headers.values()])
    return [it for it in definition.settings if setting(it.key) in text]


def without_unused_slots(definition: Definition) -> Definition:
    """Of a server at a web address, whose headers come and go with their secrets."""
    unused = set(definition.slots) - set(used_slots(definition))
    return replace(
        definition,
        slots=tuple(name for name in definition.slots if name not in unused),
        secrets=tuple(name for name in definition.secrets if name not in unused),
    )

"""From a draft and the user's answers to the server that is saved.

In a draft `${setting.KEY}` stands for each field. A secret one stops being a setting here.
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable

from msgspec.structs import replace

from tray.catalog import credentials, web
from tray.catalog.credentials import MASK
from tray.catalog.definition import Definition, Setting, SettingValue, check_definition
from tray.catalog.placeholders import (
    SETTING_SLOT,
    filled,
    secrets_apart,
    setting,
    setting_words,
    slot,
    spelled_address,
    spelled_command,
)
from tray.catalog.settings import setting_values, with_checked_values
from tray.clients.remote import shown_address
from tray.sources.drafts import Answers, Draft, Field
from tray.system.errors import Refusal

MAX_FIELDS = 200
# A stranger's text must not be able to hide or reorder a part of the command that is shown.
_UNSEEN = re.compile("[\0-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069]")


class Form:
    """The fields of a draft in the making."""

    def __init__(self) -> None:
        self.fields: dict[str, Field] = {}
        self._options: dict[str, str] = {}

    def ask(self, field: Field, *, secret: bool = False, option: str = "") -> str:
        """The placeholder for its answer. Asking for the same again gives the same."""
        if len(self.fields) >= MAX_FIELDS:
            raise Refusal(f"It has more than {MAX_FIELDS} values to fill in.")
        key = stem = key_for(field.key)
        number = 1
        while True:
            new = replace(field, key=key)
            if secret:
                new = replace(new, variable=field.variable or slot_for(key), multiple=False)
            if self.fields.setdefault(key, new) == new:
                self._options[key] = option
                return setting(key)
            number += 1
            key = f"{stem}_{number}"

    def draft(self, definition: Definition, notes: Iterable[str] = ()) -> Draft:
        fields = tuple(self.fields.values())
        settings = tuple(
            Setting(it.key, it.title, it.description, it.type, it.multiple, self._options[it.key])
            for it in fields
        )
        return Draft(replace(definition, settings=settings), fields=fields, notes=tuple(notes))


def key_for(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_-") or "value"


def slot_for(key: str) -> str:
    """The same in every version of a bundle, which is how a secret outlives an update."""
    return SETTING_SLOT + key.upper()


def with_credentials_apart(draft: Draft) -> Draft:
    definition = draft.definition
    asked = {name: text for name, text in definition.env.items() if _is_asked(draft, text)}
    given = {name: text for name, text in definition.env.items() if name not in asked}
    definition, secrets = secrets_apart(replace(definition, env=given))
    return replace(
        draft, definition=replace(definition, env=definition.env | asked), secrets=secrets
    )


def unanswered(draft: Draft, answers: Answers) -> list[Field]:
    return [
        field
        for field in draft.fields
        if field.required and not field.is_kept and not setting_values(_answer(field, answers))
    ]


def shown_command(draft: Draft, answers: Answers) -> str:
    """Or its address. Secrets are masked, and what is still to be filled in is its key in angle
    brackets."""
    blanks: Answers = {field.key: f"<{field.key}>" for field in unanswered(draft, answers)}
    values = {field.key: _answer(field, answers) for field in draft.fields}
    for field in draft.fields:
        if field.is_kept or _is_secret(field, values[field.key]):
            values[field.key] = MASK
    definition = replace(draft.definition, values=values | blanks)
    if definition.url:
        line = shown_address(definition)
    else:
        slots = dict.fromkeys(definition.slots, MASK)
        words = spelled_command(definition, os.path.expanduser("~"), slots)
        line = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], line)


def completed(
    draft: Draft, answers: Answers, folder: str, home: str
) -> tuple[Definition, dict[str, str]]:
    """With its new secrets. Paths in answers start at `folder`, and `~` is `home`."""
    if draft.obstacle:
        raise Refusal(draft.obstacle)
    if missing := unanswered(draft, answers):
        raise Refusal(f"It needs a value for {', '.join(field.title for field in missing)}.")
    definition, secrets = draft.definition, dict(draft.secrets)
    values: Answers = {}
    for field in draft.fields:
        answer = _answer(field, answers)
        if not field.secret and not _is_secret(field, answer):
            values[field.key] = answer
            continue
        variable = field.variable or slot_for(field.key)
        if text := "".join(answer).strip():  # A copied key often brings a space or a line end.
            if "\0" in text:
                raise Refusal(f"{field.title} cannot hold a NUL character.")
            secrets[variable] = text
        definition = _as_secret(definition, field.key, variable if text or field.is_kept else "")
    # A default is the server's own idea, and may be a folder that it has yet to make.
    defaults = replace(definition, values={field.key: field.default for field in draft.fields})
    checked = with_checked_values(replace(definition, values=values), defaults, folder, home).values
    for field in draft.fields:
        if checked.get(field.key, field.default) != field.default:
            _check_range(field, checked[field.key])
    definition = replace(
        definition,
        values={key: value for key, value in checked.items() if value},
        secrets=tuple(dict.fromkeys([*definition.secrets, *secrets])),
    )
    if definition.url:
        _check_address(definition, secrets)
    check_definition(definition)
    return definition, secrets


def _check_address(definition: Definition, secrets: dict[str, str]) -> None:
    """With the answers in it, while the user can still correct them."""
    url, headers = spelled_address(definition, secrets)
    web.check_url(url, bool(headers or secrets))
    for name, value in headers.items():
        web.check_header(name, value)


def _is_asked(draft: Draft, text: str) -> bool:
    return any(setting(field.key) in text for field in draft.fields)


def _answer(field: Field, answers: Answers) -> SettingValue:
    return answers.get(field.key, field.default)


def _is_secret(field: Field, answer: SettingValue) -> bool:
    """Nobody marks a database's address as a secret, but the user's may hold a password."""
    text = "".join(answer)
    is_free_text = field.type == "string" and not field.multiple and answer != field.default
    return bool(text) and (
        field.secret or (is_free_text and credentials.is_credential(field.key, text))
    )


def _as_secret(definition: Definition, key: str, variable: str) -> Definition:
    """Without the setting `key`. In its place is the secret `variable` or, if that is empty,
    nothing."""
    declared = next((it for it in definition.settings if it.key == key), None)
    if not declared:  # The definition is from a mend, and has been through here.
        return definition
    placeholder, env = setting(key), definition.env
    is_direct = env.get(variable) == placeholder
    value = {f"setting.{key}": slot(variable) if variable else ""}
    args: list[str] = []
    for index, word in enumerate(definition.args):
        if word == placeholder:
            items = (slot(variable),) if variable else ()
            args += setting_words(declared, items, definition.args, index)
        else:
            args.append(filled(word, value))
    headers = {name: filled(text, value) for name, text in definition.headers.items()}
    return replace(
        definition,
        url=filled(definition.url, value),
        headers={name: text for name, text in headers.items() if not credentials.is_framing(text)},
        command=filled(definition.command, value),
        args=tuple(args),
        cwd=filled(definition.cwd, value),
        env={
            name: filled(text, value)
            for name, text in env.items()
            if text != placeholder or (variable and not is_direct)
        },
        settings=tuple(it for it in definition.settings if it is not declared),
        secrets=(*definition.secrets, *filter(None, [variable])),
        slots=(*definition.slots, *([variable] if variable and not is_direct else [])),
    )


def _check_range(field: Field, value: SettingValue) -> None:
    for text in setting_values(value):
        if field.choices and text not in field.choices:
            raise Refusal(f"{field.title} must be one of: {', '.join(field.choices)}.")
        if field.type == "number" and field.minimum is not None and float(text) < field.minimum:
            raise Refusal(f"{field.title} must be at least {field.minimum:.15g}.")
        if field.type == "number" and field.maximum is not None and float(text) > field.maximum:
            raise Refusal(f"{field.title} must be at most {field.maximum:.15g}.")

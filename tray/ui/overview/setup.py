"""How a server is set up: its settings and what it runs, with ways to change or remove it."""

import shlex
import subprocess
import sys
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QLayout, QWidget

from tray.catalog.credentials import MASK, is_credential
from tray.catalog.definition import Definition, Setting
from tray.catalog.placeholders import spelled_command
from tray.catalog.settings import setting_values
from tray.clients.remote import shown_address, whereabouts
from tray.control.servers import RemoveServer
from tray.control.sign_in import SignOut
from tray.control.status import ServerStatus
from tray.ui.clients.directory import Directory
from tray.ui.dialogs import confirm
from tray.ui.edit_dialogs import EditDialog, OptionsDialog, SettingsDialog
from tray.ui.engine import EngineLink
from tray.ui.fields import secret_variables
from tray.ui.layouts import Grow, clear, column, row
from tray.ui.program_form import credentials_in
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Button, Card, CodeBlock, Label

#: Of letters that need no quotes in any shell, until the line is joined.
_HIDDEN = "@@hidden@@"
NO_KEYCHAIN = "No keychain was found, so its secrets are in a file that only you can read."


def command_line(definition: Definition) -> str:
    words = spelled_command(definition, "~", dict.fromkeys(definition.secrets, _HIDDEN))
    hidden = credentials_in(replace(definition, command=words[0], args=tuple(words[1:])))
    for key, value in definition.values.items():
        hidden += [it for it in setting_values(value) if is_credential(key, it)]
    for value in hidden:
        words = [word.replace(value, _HIDDEN) for word in words]
    line = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    return line.replace(_HIDDEN, MASK)


def _setting_text(definition: Definition, setting: Setting) -> str:
    values = setting_values(definition.values.get(setting.key, ""))
    return "\n".join(MASK if is_credential(setting.key, it) else it for it in values) or "Not set"


def _fact(name: str, value: str) -> QLayout:
    return column(
        Label(name, "caption", wrap=True), Label(value, wrap=True, selectable=True), gap=2
    )


def _particulars(definition: Definition) -> list[QLayout]:
    chosen = {
        "One process for all clients.": definition.shared,
        "Kept running.": definition.keep_running,
    }
    # Names only: a value that nobody marked as secret may well be one.
    variables = [*definition.env, *(f"{name} (secret)" for name in secret_variables(definition))]
    facts = {
        "Headers": ", ".join(definition.headers),
        "Variables": ", ".join(variables) if definition.source != "bundled" else "",
        "Restarts when these change": "\n".join(definition.watch),
        "Options": " ".join(text for text, is_on in chosen.items() if is_on),
    }
    return [_fact(name, value) for name, value in facts.items() if value]


class Setup(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._shown: tuple[Definition, bool, bool] | None = None
        self._body = column(gap=SECTION_GAP)
        self.setLayout(self._body)

    def show_server(self, status: ServerStatus) -> None:
        shown = (status.definition, status.secrets_in_file, status.is_signed_in)
        if shown == self._shown:
            return
        self._shown = shown
        definition = status.definition
        clear(self._body)
        if definition.settings:
            self._body.addLayout(column(Label("Settings", "section"), self._settings(definition)))
        if definition.url:
            title, card = "Where it runs", self._address(status)
        else:
            title, card = "What it runs", self._program(definition)
        self._body.addLayout(column(Label(title, "section"), card))
        if status.secrets_in_file:
            self._body.addWidget(Label(NO_KEYCHAIN, "caption", wrap=True))

    def _settings(self, definition: Definition) -> Card:
        facts = [_fact(each.title, _setting_text(definition, each)) for each in definition.settings]
        change = Button(
            "Change…", lambda: SettingsDialog(self, self._link, definition).open(), icon="edit"
        )
        return Card(*facts, row(change, None), gap=12)

    def _program(self, definition: Definition) -> Card:
        if definition.source == "bundled":
            options = Button("Options…", lambda: OptionsDialog(self, self._link, definition).open())
            line = row(
                Grow(Label("A program that comes with MCP Tray.", "muted", wrap=True)), options
            )
            return Card(line, *_particulars(definition), gap=12)
        command = CodeBlock("Command")
        command.show_text(command_line(definition))
        folder = _fact("Working folder", definition.cwd or "Each client's own")
        return Card(command, folder, *_particulars(definition), self._buttons(definition), gap=12)

    def _address(self, status: ServerStatus) -> Card:
        definition = status.definition
        address = CodeBlock("Web address")
        address.show_text(shown := shown_address(definition))
        card = Card(
            address,
            Label(whereabouts(shown), "muted", wrap=True),
            *_particulars(definition),
            gap=12,
        )
        if status.is_signed_in:
            leave = Button("Sign out", partial(self._link.ask, SignOut(definition.name)), "quiet")
            card.body.addLayout(row(Label("Signed in", "strong", tone="good"), leave, None))
        card.body.addLayout(self._buttons(definition))
        return card

    def _buttons(self, definition: Definition) -> QLayout:
        edit = Button("Edit…", lambda: EditDialog(self, self._link, definition).open(), icon="edit")
        remove = Button("Remove server…", lambda: self._remove(definition), "danger", icon="trash")
        return row(edit, None, remove)

    def _remove(self, definition: Definition) -> None:
        fate = "It stops and is taken out of your clients. Its program stays on this computer."
        if definition.url:
            fate = "It is disconnected and taken out of your clients."
        confirm(
            self.window(),
            f"Remove {definition.label}?",
            f"{fate} You can undo this straight afterwards.",
            "Remove",
            lambda: self._link.ask(
                RemoveServer(definition.name), partial(self._removed, definition)
            ),
            danger=True,
        )

    def _removed(self, definition: Definition, notices: list[str]) -> None:
        text = "\n".join([f"{definition.label} has been removed.", *notices])
        Directory.of(self._link).removed.emit(definition.name, text)

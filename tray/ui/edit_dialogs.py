"""The dialogs that change a server: what it runs, its own settings, and one secret."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QLayout, QLineEdit, QWidget

from tray.catalog.credentials import is_credential, values_to_mask
from tray.catalog.definition import Definition, Setting, SettingValue
from tray.catalog.placeholders import PLACEHOLDER
from tray.catalog.settings import setting_values
from tray.control.servers import EditServer
from tray.system.errors import Refusal
from tray.ui.dialogs import RequestDialog
from tray.ui.engine import EngineLink
from tray.ui.fields import (
    FieldList,
    TextField,
    VariableField,
    conceal,
    line_edit,
    read_variables,
    texts,
)
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Label, column, scrolling


def _labelled(title: str, field: QWidget, hint: str = "") -> QLayout:
    hints = [Label(hint, "caption", wrap=True)] if hint else []
    return column(Label(title, "strong", wrap=True), *hints, field, gap=6)


def credentials_in(definition: Definition) -> list[str]:
    """Those that its command line spells out, the longest first."""
    found = values_to_mask({}, [definition.command, *definition.args])
    return sorted((it for it in found if not PLACEHOLDER.fullmatch(it)), key=len, reverse=True)


class EditDialog(RequestDialog):
    def __init__(self, parent: QWidget, link: EngineLink, definition: Definition) -> None:
        self._definition = definition
        self.command = TextField("Command", definition.command, "file", "npx, uvx or a program")
        self.arguments = FieldList(
            "argument",
            [TextField("Argument", argument) for argument in definition.args],
            lambda: TextField("Argument", None),
        )
        hidden = credentials_in(definition)
        for field in (self.command, *self.arguments.fields):
            if any(value in field.edit.text() for value in hidden):
                conceal(field.edit)
        self.folder = TextField("Working folder", definition.cwd, "directory", "Each client's own")
        variables = [VariableField(name, value) for name, value in definition.env.items()]
        variables += [VariableField(name, stored=True) for name in definition.secrets]
        self.variables = FieldList("variable", variables, VariableField)
        form = column(
            _labelled("Command", self.command),
            _labelled("Arguments", self.arguments, "One in each box. Spaces need no quotes."),
            _labelled("Working folder", self.folder),
            _labelled(
                "Variables", self.variables, "A secret is kept apart, and never shown again."
            ),
            None,
            gap=SECTION_GAP,
        )
        super().__init__(parent, link, f"Edit {definition.label}", scrolling(form))
        self.resize(640, min(640, parent.window().height()))

    def request(self) -> EditServer:
        if not (command := self.command.value()):
            raise Refusal("Enter the command that starts this server.")
        plain, secrets = read_variables(self.variables.fields)
        definition = replace(
            self._definition,
            command=command,
            args=texts(self.arguments),
            cwd=self.folder.value() or "",
            env=plain,
            secrets=tuple(secrets),
        )
        return EditServer(definition, {name: value for name, value in secrets.items() if value})


def _setting_field(
    setting: Setting, value: SettingValue
) -> tuple[QWidget, Callable[[], SettingValue]]:
    if setting.multiple:
        noun = {"directory": "folder", "file": "file"}.get(setting.type, "value")
        fields = FieldList(
            noun,
            [TextField(setting.title, each, setting.type) for each in setting_values(value)],
            lambda: TextField(setting.title, None, setting.type),
        )
        return fields, lambda: texts(fields)
    if setting.type == "boolean":
        box = QCheckBox("On")
        box.setAccessibleName(setting.title)
        box.setChecked(value == "true")
        return box, lambda: "true" if box.isChecked() else "false"
    field = TextField(setting.title, "".join(value), setting.type)
    if is_credential(setting.key, field.edit.text()):
        conceal(field.edit)
    return field, lambda: field.value() or ""


class SettingsDialog(RequestDialog):
    def __init__(self, parent: QWidget, link: EngineLink, definition: Definition) -> None:
        self._definition = definition
        self._readers = {}
        form = column(gap=SECTION_GAP)
        for setting in definition.settings:
            value = definition.values.get(setting.key, "")
            field, self._readers[setting.key] = _setting_field(setting, value)
            form.addLayout(_labelled(setting.title, field, setting.description))
        form.addStretch(1)
        super().__init__(parent, link, f"Settings of {definition.label}", scrolling(form))
        self.resize(600, 400)

    def request(self) -> EditServer:
        values = {key: read() for key, read in self._readers.items()}
        return EditServer(replace(self._definition, values=self._definition.values | values))


class SecretDialog(RequestDialog):
    def __init__(
        self, parent: QWidget, link: EngineLink, definition: Definition, variable: str
    ) -> None:
        self._definition = definition
        self._variable = variable
        self.value = line_edit(variable, hint="Paste it here")
        self.value.setEchoMode(QLineEdit.EchoMode.Password)
        text = f"It is kept as a secret, given to {definition.label} alone, and never shown again."
        super().__init__(
            parent, link, f"Enter {variable}", Label(text, "muted", wrap=True), self.value
        )
        self.value.setFocus()

    def request(self) -> EditServer:
        if not (value := self.value.text().strip()):
            raise Refusal(f"Enter the value of {self._variable}.")
        old = self._definition
        definition = replace(
            old,
            env={name: text for name, text in old.env.items() if name != self._variable},
            secrets=tuple(dict.fromkeys((*old.secrets, self._variable))),
        )
        return EditServer(definition, {self._variable: value})

"""The dialogs that change a server: what it runs, its own settings, and one secret."""

from msgspec.structs import replace
from PySide6.QtWidgets import QLineEdit, QWidget

from tray.catalog.definition import Definition
from tray.control.servers import EditServer
from tray.system.errors import Refusal
from tray.ui.address_form import ADDRESS_SIZE, AddressForm
from tray.ui.dialogs import RequestDialog
from tray.ui.engine import EngineLink
from tray.ui.fields import labelled, line_edit
from tray.ui.layouts import Grow, column, scrolling_form
from tray.ui.program_form import FORM_SIZE, ProcessOptions, ProgramForm, with_secret
from tray.ui.setting_field import SettingField
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Label, Rule


def form_for(definition: Definition) -> tuple[AddressForm | ProgramForm, tuple[int, int]]:
    """With the size of a dialog for it."""
    if definition.url:
        return AddressForm(definition), ADDRESS_SIZE
    return ProgramForm(definition), FORM_SIZE


class SettingsForm(QWidget):
    def __init__(self, definition: Definition) -> None:
        super().__init__()
        self._fields = {}
        self.setLayout(form := column(gap=SECTION_GAP))
        for setting in definition.settings:
            value = definition.values.get(setting.key, "")
            self._fields[setting.key] = field = SettingField(setting, value)
            form.addLayout(labelled(setting.title, field, setting.description))

    def applied_to(self, definition: Definition) -> Definition:
        values = {it.key: self._fields[it.key].value() for it in definition.settings}
        return replace(definition, values=definition.values | values)


class EditDialog(RequestDialog):
    """A diagnosis leads here, and the fault may be in a setting as well as in the command."""

    def __init__(self, parent: QWidget, link: EngineLink, definition: Definition) -> None:
        self._settings = SettingsForm(definition)
        self._form, size = form_for(definition)
        above = (self._settings, Rule()) if definition.settings else ()
        parts = column(*above, Grow(self._form), gap=SECTION_GAP)
        super().__init__(parent, link, f"Edit {definition.label}", scrolling_form(parts))
        self.fit(*size)

    def request(self) -> EditServer:
        definition, secrets = self._form.read()
        return EditServer(self._settings.applied_to(definition), secrets)


class OptionsDialog(RequestDialog):
    """For a bundled server, whose command is not the user's to edit."""

    def __init__(self, parent: QWidget, link: EngineLink, definition: Definition) -> None:
        self._definition = definition
        self._options = ProcessOptions(definition)
        super().__init__(parent, link, f"Options of {definition.label}", self._options)
        self.fit(520)

    def request(self) -> EditServer:
        return EditServer(self._options.applied_to(self._definition))


class SettingsDialog(RequestDialog):
    def __init__(self, parent: QWidget, link: EngineLink, definition: Definition) -> None:
        self._definition = definition
        self._settings = SettingsForm(definition)
        form = scrolling_form(column(self._settings, None))
        super().__init__(parent, link, f"Settings of {definition.label}", form)
        self.fit(600, 400)

    def request(self) -> EditServer:
        return EditServer(self._settings.applied_to(self._definition))


class SecretDialog(RequestDialog):
    def __init__(
        self, parent: QWidget, link: EngineLink, definition: Definition, variable: str
    ) -> None:
        self._definition = definition
        self._variable = variable
        # A slot's name is MCP Tray's own, and means nothing to the user.
        name = "a new key" if variable in definition.slots else variable
        self.value = line_edit(name, hint="Paste it here")
        self.value.setEchoMode(QLineEdit.EchoMode.Password)
        text = "It is kept as a secret, given to this server alone, and never shown again."
        super().__init__(parent, link, f"Enter {name}", Label(text, "muted", wrap=True), self.value)
        self.value.setFocus()

    def request(self) -> EditServer:
        if not (value := self.value.text().strip()):
            raise Refusal("Paste the value into the box.")
        return EditServer(with_secret(self._definition, self._variable), {self._variable: value})

"""The editor for one of a server's own settings, or for one answer that a new server needs."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from tray.catalog.credentials import is_credential
from tray.catalog.definition import Setting, SettingValue
from tray.catalog.settings import setting_values
from tray.ui.fields import FieldList, TextField, conceal, texts
from tray.ui.layouts import column

CHOICE_CHARACTERS = 20


class SettingField(QWidget):
    changed = Signal()

    def __init__(
        self,
        setting: Setting,
        value: SettingValue,
        *,
        hint: str = "",
        secret: bool = False,
        choices: Sequence[str] = (),
        required: bool = False,
    ) -> None:
        super().__init__()
        self._setting, self._hint, self._secret = setting, hint, secret
        self.value: Callable[[], SettingValue]
        if setting.multiple:
            editor = self._several(setting_values(value) or [None] * required)
        elif setting.type == "boolean":
            editor = self._tick(value == "true")
        elif choices:
            editor = self._choice("".join(value), choices)
        else:
            editor = line = self._line("".join(value))
            self.value = lambda: line.value() or ""
        self.setLayout(column(editor))
        self.setFocusProxy(editor)

    def _line(self, text: str | None) -> TextField:
        field = TextField(self._setting.title, text, self._setting.type, self._hint)
        if self._secret or is_credential(self._setting.key, text or ""):
            conceal(field.edit)
        field.edit.textChanged.connect(self.changed)
        return field

    def _several(self, values: Sequence[str | None]) -> QWidget:
        noun = {"directory": "folder", "file": "file"}.get(self._setting.type, "value")
        fields = FieldList(noun, map(self._line, values), lambda: self._line(None))
        fields.removed.connect(self.changed)
        fields.setFocusProxy(fields.add)
        self.value = lambda: texts(fields)
        return fields

    def _tick(self, is_on: bool) -> QWidget:
        box = QCheckBox("On")
        box.setAccessibleName(self._setting.title)
        box.setChecked(is_on)
        box.toggled.connect(self.changed)
        self.value = lambda: "true" if box.isChecked() else "false"
        return box

    def _choice(self, chosen: str, choices: Sequence[str]) -> QWidget:
        box = QComboBox(minimumContentsLength=CHOICE_CHARACTERS)
        box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setAccessibleName(self._setting.title)
        box.addItems(list(choices) if chosen in choices else [chosen, *choices])
        box.setCurrentText(chosen)
        box.currentIndexChanged.connect(self.changed)
        self.value = box.currentText
        return box

"""Editors for the parts of a definition. Each gives back exactly what the user left alone."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLayout, QLineEdit, QToolButton, QWidget

from tray.catalog.credentials import is_credential
from tray.catalog.definition import Definition
from tray.catalog.placeholders import PLACEHOLDER
from tray.system.errors import Refusal
from tray.ui import theme
from tray.ui.dialogs import pick_path
from tray.ui.layouts import Grow, Part, column, row
from tray.ui.widgets import Button, Label

W = TypeVar("W", bound=QWidget)

#: Qt's own limit, 32,767, would silently cut a long argument.
FIELD_CHARACTERS = 1 << 24


def line_edit(name: str, text: str = "", hint: str = "") -> QLineEdit:
    edit = QLineEdit(maxLength=FIELD_CHARACTERS, placeholderText=hint)
    edit.setAccessibleName(name)
    edit.setText(text)
    edit.setCursorPosition(0)
    return edit


def labelled(title: str, field: QWidget, hint: str = "") -> QLayout:
    hints = [Label(hint, "caption", wrap=True)] if hint else []
    return column(Label(title, "strong", wrap=True), *hints, field, gap=6)


def conceal(edit: QLineEdit) -> None:
    """Dots until the user asks to see it."""
    edit.setEchoMode(QLineEdit.EchoMode.Password)
    # This tint shows in both schemes, so the icon need not follow a change.
    show = edit.addAction(theme.icon("eye", "faint"), QLineEdit.ActionPosition.TrailingPosition)
    show.setText("Show it")
    for button in edit.findChildren(QToolButton):
        button.setAccessibleName(show.text())
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    show.triggered.connect(lambda: edit.setEchoMode(QLineEdit.EchoMode.Normal))
    show.triggered.connect(lambda: show.setVisible(False))


class TextField(QWidget):
    """One line. For a "file" or a "directory" there is a button to choose it."""

    def __init__(self, name: str, text: str | None, kind: str = "", hint: str = "") -> None:
        super().__init__()
        self._original = text
        self._is_path = kind in ("file", "directory")
        self.edit = line_edit(name, text or "", hint)
        layout = row(self.edit)
        if self._is_path:
            choose = Button(
                "Choose…",
                lambda: pick_path(self, name, self.edit.setText, folder=kind == "directory"),
            )
            choose.setAccessibleName(f"Choose {name}")
            layout.addWidget(choose)
        self.setLayout(layout)
        self.setFocusProxy(self.edit)

    def value(self) -> str | None:
        """None for a new field that was left empty."""
        text = self.edit.text()
        if text == self._original:
            return text
        if self._is_path:  # Pasted paths come with stray spaces, and on Windows in quotes.
            text = text.strip()
            if text.count('"') == 2 and text[0] == text[-1] == '"':
                text = text[1:-1]
        return text or None


class VariableField(QWidget):
    def __init__(self, name: str = "", value: str = "", *, stored: bool = False) -> None:
        """`stored`: a secret whose value is in the keychain, and is never brought here."""
        super().__init__()
        self.stored = stored
        self.name = line_edit("Variable's name", name, "NAME")
        self.value = line_edit("Variable's value", value, "Unchanged" if stored else "Value")
        if is_credential(name, value) and not stored:
            conceal(self.value)
        self.secret = QCheckBox("Secret")
        self.secret.toggled.connect(self._mask)
        self.secret.setChecked(stored)
        self.secret.setDisabled(stored)
        self.name.setReadOnly(stored)
        #: The user has set the tick, which is then left alone.
        self._is_decided = stored
        self.secret.clicked.connect(self._decide)
        for edit in (self.name, self.value):
            edit.textChanged.connect(self._suggest)
        self.setLayout(row(Grow(self.name, 2), Grow(self.value, 3), self.secret))
        self.setFocusProxy(self.name)

    def _decide(self) -> None:
        self._is_decided = True

    def _suggest(self) -> None:
        if not self._is_decided:
            name, value = self.name.text(), self.value.text()
            self.secret.setChecked(is_credential(name, value) and not PLACEHOLDER.search(value))

    def _mask(self, secret: bool) -> None:
        hidden = secret or any(show.isVisible() for show in self.value.actions())
        self.value.setEchoMode(QLineEdit.EchoMode.Password if hidden else QLineEdit.EchoMode.Normal)


def read_variables(fields: Iterable[VariableField]) -> tuple[dict[str, str], dict[str, str]]:
    """The plain ones, and the secrets. A secret that keeps its value has an empty one here."""
    plain: dict[str, str] = {}
    secrets: dict[str, str] = {}
    for field in fields:
        name, value = field.name.text().strip(), field.value.text()
        if not name and not value:
            continue
        if not name:
            raise Refusal("A variable has a value but no name.")
        if "=" in name:
            raise Refusal("A variable's name cannot hold “=”. Put the value in the second box.")
        if name in plain or name in secrets:
            raise Refusal(f"The variable {name} is there twice.")
        if not field.secret.isChecked():
            plain[name] = value
        elif value.strip() or field.stored:
            secrets[name] = value.strip()
        else:
            raise Refusal(f"The secret {name} needs a value.")
    return plain, secrets


class FieldList(QWidget, Generic[W]):
    """Fields of one kind, which the user adds to and takes from."""

    removed = Signal()

    def __init__(self, noun: str, fields: Iterable[W], blank: Callable[[], W]) -> None:
        super().__init__()
        self.fields: list[W] = []
        self._noun = noun
        self._rows = column()
        self._offers = row(None)
        self.add = self.offer(noun, blank)
        self.setLayout(column(self._rows, self._offers, gap=4))
        for field in fields:
            self._append(field)

    def offer(self, noun: str, blank: Callable[[], W]) -> Button:
        add = Button(f"Add {noun}", lambda: self._append(blank()).setFocus(), "quiet", icon="plus")
        self._offers.insertWidget(self._offers.count() - 1, add)
        return add

    def _append(self, field: W) -> W:
        line = QWidget()

        def remove() -> None:
            self.fields.remove(field)
            line.hide()
            line.deleteLater()
            self.removed.emit()

        line.setLayout(
            row(field, Button("", remove, "quiet", icon="close", tip=f"Remove {self._noun}"))
        )
        self.fields.append(field)
        self._rows.addWidget(line)
        line.show()
        return field


def texts(fields: FieldList[TextField]) -> tuple[str, ...]:
    return tuple(text for field in fields.fields if (text := field.value()) is not None)


def secret_variables(definition: Definition) -> list[str]:
    """Without the secrets of a web address and its headers, which are edited there."""
    return [it for it in definition.secrets if not (definition.url and it in definition.slots)]


def variable_list(definition: Definition) -> FieldList[VariableField]:
    fields = [VariableField(name, value) for name, value in definition.env.items()]
    fields += [VariableField(name, stored=True) for name in secret_variables(definition)]
    return FieldList("variable", fields, VariableField)


def more_options(*parts: Part, first: QWidget, is_open: bool) -> QLayout:
    """Folded away behind a button, which hands the keyboard to `first`."""

    def unfold() -> None:
        more.show()
        first.setFocus()
        button.hide()

    more = QWidget()
    more.setLayout(column(*parts, gap=theme.SECTION_GAP))
    button = Button("More options", unfold, "quiet", icon="down")
    (button if is_open else more).hide()
    return column(row(button, None), more, gap=0)

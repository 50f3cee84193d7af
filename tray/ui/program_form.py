"""The fields for what a server runs and how it is run, for a saved server and a new one alike."""

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QWidget

from tray.catalog.credentials import values_to_mask
from tray.catalog.definition import Definition
from tray.catalog.placeholders import PLACEHOLDER, used_settings, without_typed_over
from tray.system.errors import Refusal
from tray.ui.fields import (
    FieldList,
    TextField,
    conceal,
    labelled,
    more_options,
    read_variables,
    texts,
    variable_list,
)
from tray.ui.layouts import column
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import explained

FORM_SIZE = (640, 680)
ARGUMENTS = "One in each box. Spaces need no quotes."
STANDS_IN = "Each ${setting.…} stands for a value that you fill in."
SHARED = "For a server that owns a port, or is heavy. It gets no client's folder or variables."
KEEP_RUNNING = "It is never put to sleep."


def credentials_in(definition: Definition) -> list[str]:
    """Those that its command line spells out, the longest first."""
    found = values_to_mask({}, [definition.command, *definition.args])
    return sorted((it for it in found if not PLACEHOLDER.fullmatch(it)), key=len, reverse=True)


def with_secret(definition: Definition, variable: str) -> Definition:
    return replace(
        definition,
        env={name: text for name, text in definition.env.items() if name != variable},
        secrets=tuple(dict.fromkeys((*definition.secrets, variable))),
    )


class ProcessOptions(QWidget):
    def __init__(self, definition: Definition) -> None:
        super().__init__()
        self._shared = QCheckBox("One process for all clients")
        self._shared.setChecked(definition.shared)
        self._keep_running = QCheckBox("Keep running")
        self._keep_running.setChecked(definition.keep_running)
        choices = explained(self._shared, SHARED), explained(self._keep_running, KEEP_RUNNING)
        self.setLayout(column(*choices, gap=12))

    def applied_to(self, definition: Definition) -> Definition:
        return replace(
            definition, shared=self._shared.isChecked(), keep_running=self._keep_running.isChecked()
        )


class ProgramForm(QWidget):
    def __init__(self, definition: Definition) -> None:
        super().__init__()
        self._definition = definition
        self._command = TextField("Command", definition.command, "file", "npx, uvx or a program")
        self._arguments = FieldList(
            "argument",
            [TextField("Argument", argument) for argument in definition.args],
            lambda: TextField("Argument", None),
        )
        hidden = credentials_in(definition)
        for field in (self._command, *self._arguments.fields):
            if any(value in field.edit.text() for value in hidden):
                conceal(field.edit)
        self._folder = TextField("Working folder", definition.cwd, "directory", "Each client's own")
        self._variables = variable_list(definition)
        self._watch = FieldList(
            "file",
            [TextField("Watched path", path, "file") for path in definition.watch],
            lambda: TextField("Watched path", None, "file"),
        )
        self._watch.offer("folder", lambda: TextField("Watched path", None, "directory"))
        self._options = ProcessOptions(definition)
        watch = labelled("Restart when these files change", self._watch)
        hint = f"{ARGUMENTS} {STANDS_IN}" if used_settings(definition) else ARGUMENTS
        is_in_use = bool(definition.watch or definition.shared or definition.keep_running)
        self.setLayout(
            column(
                labelled("Command", self._command),
                labelled("Arguments", self._arguments, hint),
                labelled("Working folder", self._folder),
                labelled(
                    "Variables", self._variables, "A secret is kept apart, and never shown again."
                ),
                more_options(watch, self._options, first=self._watch.add, is_open=is_in_use),
                None,
                gap=SECTION_GAP,
            )
        )

    def read(self) -> tuple[Definition, dict[str, str]]:
        """The definition, and the secrets that have a new value. Raises `Refusal`."""
        if not (command := self._command.value()):
            raise Refusal("Enter the command that starts this server.")
        plain, secrets = read_variables(self._variables.fields)
        definition = replace(
            self._options.applied_to(self._definition),
            command=command,
            args=texts(self._arguments),
            cwd=self._folder.value() or "",
            env=plain,
            secrets=tuple(secrets),
            watch=texts(self._watch),
        )
        typed = {name: value for name, value in secrets.items() if value}
        return without_typed_over(self._definition, definition), typed

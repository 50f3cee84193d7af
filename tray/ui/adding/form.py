"""The review of one draft: what will run, what it needs, and a test start."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QLayout, QWidget

from tray.catalog.credentials import is_credential
from tray.catalog.definition import Definition, Setting, check_name
from tray.catalog.placeholders import PLACEHOLDER
from tray.clients.remote import whereabouts
from tray.control.status import spoken_list
from tray.sources.answers import shown_command, unanswered
from tray.sources.drafts import Answers, Draft, Field
from tray.system.errors import Refusal
from tray.ui.adding.ticket import Ticket
from tray.ui.adding.trial import TrialPanel
from tray.ui.dialogs import Dialog, open_page
from tray.ui.edit_dialogs import form_for
from tray.ui.fields import labelled, line_edit, secret_variables
from tray.ui.layouts import clear, column, row, scrolling_form
from tray.ui.program_form import with_secret
from tray.ui.setting_field import SettingField
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Banner, Button, Card, CodeBlock, Label, explained
from tray.ui.words import clipped
from tray.ui.worker import Worker

SECRET = "It is kept as a secret, and never shown again."
VALUE_CHARACTERS = 200
SETTLE_MILLISECONDS = 50
#: What a test does not depend on.
_CHOICES = ("name", "watch", "shared", "keep_running")


def check_ready(draft: Draft, answers: Answers) -> None:
    if draft.obstacle:
        raise Refusal(draft.obstacle)
    check_name(draft.definition.name)
    if fields := unanswered(draft, answers):
        raise Refusal(f"Fill in {spoken_list([each.title for each in fields])}.")


def _variable(name: str, value: str) -> str:
    """A variable can change what a command does, so its value is part of the review."""
    if PLACEHOLDER.search(value) or is_credential(name, value):
        return name
    return f"{name}={clipped(value, VALUE_CHARACTERS)}"


def _surroundings(definition: Definition) -> str:
    variables = [_variable(name, value) for name, value in definition.env.items()]
    variables += [f"{name} (secret)" for name in secret_variables(definition)]
    facts = {
        "Working folder": definition.cwd,
        "Headers": ", ".join(definition.headers),
        "Variables": ", ".join(variables),
    }
    return "\n".join(f"{name}: {text}" for name, text in facts.items() if text)


class DraftEditDialog(Dialog):
    #: The definition, and the secrets that have a new value.
    edited = Signal(object, object)

    def __init__(self, parent: QWidget, definition: Definition) -> None:
        self._form, size = form_for(definition)
        title = f"Edit {definition.label}"
        super().__init__(parent.window(), title, "Done", scrolling_form(self._form))
        self.fit(*size)

    def submit(self) -> None:
        try:
            self.edited.emit(*self._form.read())
        except Refusal as refusal:
            self.fail(str(refusal))
        else:
            self.accept()


class DraftForm(QWidget):
    #: `draft` or `answers` has a new value.
    changed = Signal()

    def __init__(self, ticket: Ticket, worker: Worker, draft: Draft) -> None:
        super().__init__()
        self._ticket = ticket
        self.draft = draft
        self._fields: dict[str, SettingField] = {}
        self._name = line_edit("Name", draft.definition.name)
        self._name.setReadOnly(draft.replaces)
        self._name.textChanged.connect(self._rename)
        self._missing = Banner()
        self._heading = "Where it runs" if draft.definition.url else "What will run"
        self.command = CodeBlock(self._heading)
        self._whereabouts = Label(wrap=True)
        self._surroundings = Label(role="caption", wrap=True, selectable=True)
        self._questions = column(gap=12)
        self._watch = QCheckBox("Restart on change")
        self._watch.setChecked(bool(draft.definition.watch))
        self._watch.toggled.connect(self._set_watch)
        self.trial = TrialPanel(ticket, worker, is_remote=bool(draft.definition.url))
        self.trial.wanted.connect(self._test)
        self.trial.grown.connect(self._scroll_to_end)
        self.trial.verdict.redefined.connect(self._redefine)
        self.trial.verdict.secret_wanted.connect(self._ask_for_secret)
        self.trial.verdict.edit_wanted.connect(self._edit)
        self.trial.worked.connect(self._drop_missing)
        self._area = scrolling_form(self._laid_out())
        self.setLayout(column(self._area, self.trial.bar, gap=12))
        self.setFocusProxy(self._name)
        self._ask_all()
        self._show()

    @property
    def answers(self) -> Answers:
        return {key: field.value() for key, field in self._fields.items()}

    def point_at_gap(self) -> None:
        """Put the cursor where the first answer is missing."""
        if fields := unanswered(self.draft, self.answers):
            self._point_at(fields[0])

    def _laid_out(self) -> QLayout:
        draft, definition = self.draft, self.draft.definition
        layout = column(gap=12)
        if definition.title or definition.blurb:
            labels = [
                Label(definition.title, "strong", wrap=True),
                Label(definition.blurb, "muted", wrap=True),
            ]
            layout.addLayout(column(*(it for it in labels if it.text()), gap=2))
        name = row(Label("Name", "strong"), self._name, gap=12)
        heading = row(Label(self._heading, "strong"), None)
        heading.addWidget(Button("Edit…", self._edit, "quiet", icon="edit"))
        runs = Card(heading, self.command, self._whereabouts, self._surroundings, gap=6, margin=12)
        for note in draft.notes:
            runs.body.addWidget(Label(note, "caption", wrap=True))
        layout.addLayout(column(name, runs, self._missing, self._questions, gap=12))
        if draft.watchable:
            layout.addLayout(
                explained(
                    self._watch, f"When you save or rebuild {spoken_list(list(draft.watchable))}"
                )
            )
        layout.addWidget(self.trial)
        layout.addStretch(1)
        return layout

    def _ask_all(self) -> None:
        answers = self.answers
        clear(self._questions)
        self._fields = {}
        for field in self.draft.fields:
            setting = Setting(field.key, field.title, type=field.type, multiple=field.multiple)
            self._fields[field.key] = editor = SettingField(
                setting,
                answers.get(field.key, field.default),
                hint="Unchanged" if field.is_kept else field.example,
                secret=field.secret,
                choices=field.choices,
                required=field.required,
            )
            editor.changed.connect(self._revised)
            is_optional = not (field.required or field.type == "boolean")
            title = f"{field.title} (optional)" if is_optional else field.title
            hint = " ".join(filter(None, (field.description, SECRET * field.secret)))
            self._questions.addLayout(labelled(title, editor, hint))

    def _show(self) -> None:
        self.command.show_text(shown := shown_command(self.draft, self.answers))
        self._whereabouts.setText(whereabouts(shown) if self.draft.definition.url else "")
        self._whereabouts.setVisible(bool(self.draft.definition.url))
        self._surroundings.setText(_surroundings(self.draft.definition))
        self._surroundings.setVisible(bool(self._surroundings.text()))
        if not (runtime := self.draft.missing):
            self._missing.hide()
        elif self._missing.isHidden():
            self._missing.say(
                f"It needs {runtime.product}, which was not found on this computer. "
                "You can add it now, and it will work once that is installed.",
                "warning",
                Button(f"Get {runtime.product}", partial(open_page, self, runtime.page)),
            )

    def _drop_missing(self) -> None:
        """The user has installed it meanwhile."""
        self.draft = replace(self.draft, missing=None)
        self._show()

    def _revised(self) -> None:
        self.trial.forget()
        self._show()
        self.changed.emit()

    def _set(self, **changes: object) -> None:
        """For `_CHOICES`."""
        self.draft = replace(self.draft, definition=replace(self.draft.definition, **changes))
        self.changed.emit()

    def _rename(self, name: str) -> None:
        self._set(name=name.strip())

    def _set_watch(self, is_on: bool) -> None:
        self._set(watch=(self.draft.definition.watch or self.draft.watchable) if is_on else ())

    def _redefine(self, mended: Definition) -> None:
        """The user's choices may have changed since the test that this mend came from."""
        parts = {name: getattr(self.draft.definition, name) for name in _CHOICES}
        self._replace(replace(mended, **parts), {})

    def _edit(self) -> None:
        dialog = DraftEditDialog(self, self.draft.definition)
        dialog.edited.connect(self._edited)
        dialog.open()

    def _edited(self, definition: Definition, secrets: dict[str, str]) -> None:
        """A blank that the user has typed over, or removed, is no longer asked for."""
        gone = {it.key for it in self.draft.definition.settings if it not in definition.settings}
        fields = tuple(it for it in self.draft.fields if it.key not in gone)
        self.draft = replace(self.draft, fields=fields)
        self._replace(definition, secrets)

    def _replace(self, definition: Definition, secrets: dict[str, str]) -> None:
        old = self.draft
        removed = set(old.definition.secrets) - set(definition.secrets)
        self.draft = replace(
            old,
            definition=definition,
            secrets={key: it for key, it in (old.secrets | secrets).items() if key not in removed},
            fields=tuple(it for it in old.fields if it.variable not in {*removed, *secrets}),
            missing=old.missing if definition.command == old.definition.command else None,
        )
        self._watch.setChecked(bool(definition.watch))
        self._ask_all()
        self._revised()

    def _ask_for_secret(self, variable: str) -> None:
        field = next((it for it in self.draft.fields if variable in (it.variable, it.key)), None)
        if not field:
            old = self.draft.definition
            title = "New key" if variable in old.slots else variable
            field = Field(variable, title, required=True, variable=variable)
            self.draft = replace(self.draft, fields=(*self.draft.fields, field))
            self._replace(with_secret(old, variable), {})
        self._point_at(field)

    def _point_at(self, field: Field) -> None:
        editor = self._fields[field.key]
        editor.setFocus()
        QTimer.singleShot(
            0, editor, partial(self._area.ensureWidgetVisible, editor, 0, 3 * SECTION_GAP)
        )

    def _test(self) -> None:
        try:
            check_ready(self.draft, self.answers)
        except Refusal as refusal:
            self._ticket.refused.emit(str(refusal))
            self.point_at_gap()
        else:
            self.trial.start(self.draft, self.answers)

    def _scroll_to_end(self) -> None:
        """Once the layouts have made room, which takes them a turn for each level."""
        bar = self._area.verticalScrollBar()
        QTimer.singleShot(SETTLE_MILLISECONDS, self, lambda: bar.setValue(bar.maximum()))

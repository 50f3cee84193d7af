"""Why a server does not work: a sentence, the lines it rests on, and buttons that mend it."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from tray.catalog.definition import Definition
from tray.control.servers import AllowRunning, EditServer, RestartServer
from tray.control.sign_in import SignIn
from tray.control.status import Diagnosis, Mend, MendKind, ServerStatus, State
from tray.ui.dialogs import open_page, pick_path
from tray.ui.edit_dialogs import EditDialog, SecretDialog, SettingsDialog
from tray.ui.engine import EngineLink
from tray.ui.layouts import clear, row
from tray.ui.widgets import Banner, Button, ButtonRole, CodeBlock, Tone, set_variant


def relocated(definition: Definition, missing: str, found: str) -> Definition:
    if missing in definition.args and missing != definition.command:
        args = tuple(found if each == missing else each for each in definition.args)
        return replace(definition, args=args)
    return replace(definition, command=found)


class DiagnosisView(Banner):
    """It knows the mends that only change a definition. One with no action gets no button."""

    #: Of the first mend's button.
    lead: ButtonRole = "primary"

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Definition, Diagnosis | None] | None = None
        set_variant(self.label, "role", "strong")
        self.evidence = CodeBlock("The server's own words")
        self._buttons = row()
        self.body.addWidget(self.evidence)
        self.body.addLayout(self._buttons)

    def show_diagnosis(
        self, definition: Definition, diagnosis: Diagnosis | None, tone: Tone
    ) -> None:
        self.say(diagnosis.sentence if diagnosis else "", tone)
        if (definition, diagnosis) == self._shown:
            return
        self._shown = (definition, diagnosis)
        clear(self._buttons)
        if diagnosis:
            self.evidence.show_text("\n".join(diagnosis.evidence))
            for mend in diagnosis.mends:
                if action := self.action(definition, mend):
                    is_first = not self._buttons.count()
                    self._buttons.addWidget(
                        Button(mend.label, action, self.lead if is_first else "normal")
                    )
        self._buttons.addStretch(1)  # Even alone: an empty row would squeeze the sentence.

    def redefine(self, definition: Definition) -> None:
        raise NotImplementedError

    def action(self, definition: Definition, mend: Mend) -> Callable[[], object] | None:
        match mend.kind:
            case MendKind.REDEFINE:
                return partial(self.redefine, mend.definition or definition)
            case MendKind.OPEN_PAGE:
                return partial(open_page, self, mend.value)
            case MendKind.LOCATE:
                return lambda: pick_path(
                    self,
                    f"Locate {mend.value}",
                    lambda path: self.redefine(relocated(definition, mend.value, path)),
                    folder=False,
                )
            case MendKind.CHOOSE_FOLDER:
                return lambda: pick_path(
                    self,
                    "Choose a working folder",
                    lambda path: self.redefine(replace(definition, cwd=path)),
                    folder=True,
                )
        return None


class DiagnosisBanner(DiagnosisView):
    """For a saved server."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link

    def show_server(self, status: ServerStatus) -> None:
        tone: Tone = "danger" if status.state is State.FAILED else "warning"
        self.show_diagnosis(status.definition, status.diagnosis, tone)

    def redefine(self, definition: Definition) -> None:
        self._link.ask(EditServer(definition))

    def action(self, definition: Definition, mend: Mend) -> Callable[[], object] | None:
        link = self._link
        match mend.kind:
            case MendKind.RETRY:
                return partial(link.ask, RestartServer(definition.name))
            case MendKind.SIGN_IN:
                return partial(link.ask, SignIn(definition.name))
            case MendKind.ALLOW_RUNNING:
                return partial(link.ask, AllowRunning(definition.name))
            case MendKind.ENTER_SECRET:
                return lambda: SecretDialog(self, link, definition, mend.value).open()
            case MendKind.EDIT:
                dialog = SettingsDialog if definition.source == "bundled" else EditDialog
                return lambda: dialog(self, link, definition).open()
        return super().action(definition, mend)

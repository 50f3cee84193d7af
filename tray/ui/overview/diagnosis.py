"""Why a server does not work: a sentence, the lines it rests on, and buttons that mend it."""

from functools import partial
from typing import assert_never

from msgspec.structs import replace
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from tray.catalog.definition import Definition
from tray.control.servers import AllowRunning, EditServer, RestartServer
from tray.control.status import Diagnosis, Mend, MendKind, ServerStatus, State
from tray.ui.dialogs import pick_path
from tray.ui.edit_dialogs import EditDialog, SecretDialog, SettingsDialog
from tray.ui.engine import EngineLink
from tray.ui.widgets import Banner, Button, CodeBlock, Tone, clear, row, set_variant


def relocated(definition: Definition, missing: str, found: str) -> Definition:
    if missing in definition.args and missing != definition.command:
        args = tuple(found if each == missing else each for each in definition.args)
        return replace(definition, args=args)
    return replace(definition, command=found)


class DiagnosisBanner(Banner):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._shown: tuple[Definition, Diagnosis | None] | None = None
        set_variant(self.label, "role", "strong")
        self.evidence = CodeBlock("The server's own words")
        self._buttons = row()
        self.body.addWidget(self.evidence)
        self.body.addLayout(self._buttons)

    def show_server(self, status: ServerStatus) -> None:
        diagnosis = status.diagnosis
        tone: Tone = "danger" if status.state is State.FAILED else "warning"
        self.say(diagnosis.sentence if diagnosis else "", tone)
        if (status.definition, diagnosis) == self._shown:
            return
        self._shown = (status.definition, diagnosis)
        clear(self._buttons)
        if diagnosis:
            self.evidence.show_text("\n".join(diagnosis.evidence))
            for number, mend in enumerate(diagnosis.mends):
                action = partial(self._mend, status.definition, mend)
                self._buttons.addWidget(
                    Button(mend.label, action, "normal" if number else "primary")
                )
            self._buttons.addStretch(1)

    def _mend(self, definition: Definition, mend: Mend) -> None:
        link = self._link
        match mend.kind:
            case MendKind.RETRY:
                link.ask(RestartServer(definition.name))
            case MendKind.ALLOW_RUNNING:
                link.ask(AllowRunning(definition.name))
            case MendKind.REDEFINE:
                link.ask(EditServer(mend.definition or definition))
            case MendKind.OPEN_PAGE:
                if not QDesktopServices.openUrl(QUrl(mend.value)):
                    link.refused.emit(f"No browser would open. The page is {mend.value}")
            case MendKind.LOCATE:
                pick_path(
                    self,
                    f"Locate {mend.value}",
                    lambda path: link.ask(EditServer(relocated(definition, mend.value, path))),
                    folder=False,
                )
            case MendKind.CHOOSE_FOLDER:
                pick_path(
                    self,
                    "Choose a working folder",
                    lambda path: link.ask(EditServer(replace(definition, cwd=path))),
                    folder=True,
                )
            case MendKind.ENTER_SECRET:
                SecretDialog(self, link, definition, mend.value).open()
            case MendKind.EDIT:
                dialog = SettingsDialog if definition.source == "bundled" else EditDialog
                dialog(self, link, definition).open()
            case _:
                assert_never(mend.kind)

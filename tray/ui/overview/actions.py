"""The file actions that a server declares, such as an export, with a button for each."""

import os
from functools import partial

from PySide6.QtCore import SignalInstance
from PySide6.QtWidgets import QWidget

from tray.catalog.definition import Definition, FileAction
from tray.control.settings import RunFileAction
from tray.control.status import ServerStatus
from tray.ui.dialogs import pick_path
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, clear, column, row
from tray.ui.widgets import Banner, Button, Card, Label


class FileActions(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._shown: Definition | None = None
        #: The servers with an action under way, and what it is called.
        self._busy: dict[str, str] = {}
        self._card = Card(gap=12)
        self._progress = Banner()
        self.setLayout(column(Label("Its data", "section"), self._card, self._progress))

    def show_server(self, status: ServerStatus) -> None:
        old, new = self._shown, status.definition
        if old and (old.name, old.actions) == (new.name, new.actions):
            return
        self._shown = new
        self.setVisible(bool(new.actions))
        clear(self._card.body)
        for action in new.actions:
            choose = partial(self._choose, new.name, action)
            icon = "save" if action.file == "save" else "folder"
            line = row(Grow(Label(action.description, "muted", wrap=True)), gap=12)
            line.addWidget(Button(f"{action.title}…", choose, icon=icon))
            self._card.body.addLayout(line)
        self._show_progress(new.name)

    def _choose(self, name: str, action: FileAction) -> None:
        save_as = action.file_name if action.file == "save" else ""
        run = partial(self._run, name, action)
        pick_path(self, action.title, run, folder=False, save_as=save_as)

    def _run(self, name: str, action: FileAction, path: str) -> None:
        self._busy[name] = f"{action.title}: working on {os.path.basename(path)}…"
        self._show_progress(name)
        self._link.ask(
            RunFileAction(name, action.key, path),
            partial(self._ended, name, self._link.told),
            partial(self._ended, name, self._link.refused),
        )

    def _show_progress(self, name: str) -> None:
        self._card.setEnabled(name not in self._busy)
        self._progress.say(self._busy.get(name, ""), "accent")

    def _ended(self, name: str, outcome: SignalInstance, sentence: str) -> None:
        self._busy.pop(name, None)
        if self._shown and self._shown.name == name:
            self._show_progress(name)
        outcome.emit(sentence)

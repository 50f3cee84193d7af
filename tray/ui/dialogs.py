"""Dialogs that do not block: for a path, a web page, or what a request needs."""

import os
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget
from shiboken6 import isValid

from tray.control.calls import Request
from tray.system.errors import Refusal
from tray.ui.engine import EngineLink
from tray.ui.widgets import Dialog, Label, Part, tell


def pick_path(
    parent: QWidget, title: str, picked: Callable[[str], object], *, folder: bool, save_as: str = ""
) -> None:
    """With `save_as`, the name to suggest, it asks for a file to write."""
    dialog = QFileDialog(parent.window(), title, os.path.expanduser("~"))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(dialog.FileMode.Directory if folder else dialog.FileMode.ExistingFile)
    dialog.setOption(dialog.Option.ShowDirsOnly, folder)
    if save_as:
        dialog.setFileMode(dialog.FileMode.AnyFile)
        dialog.setAcceptMode(dialog.AcceptMode.AcceptSave)
        dialog.selectFile(save_as)
    # A virtual environment's python is a link, and works only under its own name.
    dialog.setOption(dialog.Option.DontResolveSymlinks)
    dialog.fileSelected.connect(lambda path: picked(os.path.normpath(path)))
    dialog.open()


def is_web_page(address: str) -> bool:
    """Any other kind of address could start a program."""
    url = QUrl(address)
    return url.scheme() in ("http", "https") and bool(url.host())


def open_page(parent: QWidget, address: str) -> None:
    if not (is_web_page(address) and QDesktopServices.openUrl(QUrl(address))):
        tell(parent.window(), "The page would not open", Label(address, wrap=True, selectable=True))


class RequestDialog(Dialog):
    """Stays open, with all that was typed, until the engine has accepted its request."""

    def __init__(self, parent: QWidget, link: EngineLink, title: str, *parts: Part) -> None:
        super().__init__(parent.window(), title, "Save", *parts)
        self._link = link

    def request(self) -> Request[Any]:
        """What the fields add up to. Raises `Refusal` if they make no sense."""
        raise NotImplementedError

    def submit(self) -> None:
        try:
            request = self.request()
        except Refusal as refusal:
            self.fail(str(refusal))
            return
        self.action.setEnabled(False)
        self._link.ask(request, self._done, self.fail)

    def _done(self, _: object) -> None:
        if isValid(self):  # The user may have closed it meanwhile.
            self.accept()

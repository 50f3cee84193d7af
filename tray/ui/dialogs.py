"""Dialogs, none of which blocks: for a question, a path, a web page, or what a request needs."""

import os
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget
from shiboken6 import isValid

from tray.control.calls import Request
from tray.system.errors import Refusal
from tray.ui.engine import EngineLink
from tray.ui.layouts import Part, column, row
from tray.ui.theme import MARGIN, SECTION_GAP
from tray.ui.widgets import Banner, Button, Label

NARROWEST = 440


class Dialog(QDialog):
    """A heading, some parts, Cancel and one action. Show it with `open`, which does not block."""

    #: It has no room to spare, so it grows when its parts do.
    _is_snug = False

    def __init__(
        self,
        parent: QWidget,
        title: str,
        action: str,
        *parts: Part,
        danger: bool = False,
        leave: str = "Cancel",
    ) -> None:
        super().__init__(parent)
        self._window = parent.window()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.action = Button(action, self.submit, "danger" if danger else "primary")
        self.cancel = Button(leave, self.reject)
        #: Why the action was refused.
        self.problem = Banner()
        self.heading = Label(title, "heading", wrap=True)
        self.buttons = row(None, self.cancel, self.action)
        self.setLayout(
            column(self.heading, *parts, self.problem, self.buttons, gap=SECTION_GAP, margin=MARGIN)
        )
        self.setMinimumWidth(NARROWEST)
        self.setAttribute(Qt.WidgetAttribute.WA_Resized, False)
        # Enter must never be enough to destroy something.
        (self.cancel if danger else self.action).setDefault(True)

    def open(self) -> None:
        # Qt would choose the height that its text needs at a much smaller width.
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.fit(NARROWEST)
        super().open()

    def submit(self) -> None:
        self.accept()

    def fit(self, width: int, height: int = 0) -> None:
        """No taller than its window. With no `height`, as tall as its parts are at that width."""
        self.ensurePolished()
        self._is_snug = not height
        wanted = height or self.heightForWidth(width)
        self.resize(width, min(wanted, self._window.height()))

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        is_relaid = self._is_snug and event.type() == QEvent.Type.LayoutRequest
        if is_relaid and self.heightForWidth(self.width()) > self.height():
            self.fit(self.width())
        return handled

    def fail(self, why: str) -> None:
        if isValid(self):  # The user may have closed it meanwhile.
            self.action.setEnabled(True)
            self.problem.say(why, "danger")
        else:
            tell(self._window, "That did not work", Label(why, wrap=True))


def tell(window: QWidget, title: str, *parts: Part) -> None:
    dialog = Dialog(window, title, "Done", *parts)
    dialog.cancel.hide()
    dialog.fit(560)
    dialog.open()


def confirm(
    parent: QWidget,
    title: str,
    text: str,
    action: str,
    agreed: Callable[[], object],
    *,
    danger: bool = False,
) -> Dialog:
    """Ask without blocking. `agreed` is called if the user picks `action`."""
    dialog = Dialog(parent, title, action, Label(text, wrap=True), danger=danger)
    dialog.accepted.connect(agreed)
    dialog.open()
    return dialog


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

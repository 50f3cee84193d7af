"""What the user drags onto the window: files, folders or text."""

import os
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent


class Drop(NamedTuple):
    paths: list[str]
    text: str


def accept_drag(event: QDropEvent) -> None:
    """Not from inside the app, such as a slip while selecting a line of a log."""
    data = event.mimeData()
    if (data.hasUrls() or data.hasText()) and not event.source():
        _accept_as_copy(event)


def dropped(event: QDropEvent) -> Drop:
    _accept_as_copy(event)
    data = event.mimeData()
    paths = [os.path.normpath(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
    return Drop(paths, data.text())


def _accept_as_copy(event: QDropEvent) -> None:
    """After a move, the program that it came from would delete the original."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.setAccepted(event.dropAction() == Qt.DropAction.CopyAction)

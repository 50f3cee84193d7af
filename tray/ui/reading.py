"""What the user reads before agreeing: all of it is visible, and is there for a moment first."""

import json
import re

from PySide6.QtCore import QTimer
from PySide6.QtGui import QSyntaxHighlighter, QTextDocument, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tray.ui import theme

#: Longer than a double click, and than it takes to stop a hand that is already moving.
GUARD_MILLISECONDS = 1000
#: Qt's time to wrap at words grows with the square of a word's length, and base64 is one word.
WORD_WRAP_CHARACTERS = 10_000

_TINTS = {"-": "danger", "+": "good", "…": "muted"}
_UNUSUAL = re.compile(r"[^\n -~]")


def revealed(text: str) -> str:
    """With JSON's escape for each character that has no shape or that reorders its neighbours."""
    return _UNUSUAL.sub(lambda it: it[0] if it[0].isprintable() else json.dumps(it[0])[1:-1], text)


class Exhibit(QPlainTextEdit):
    """Wraps, so that nothing can sit unseen beyond its right edge."""

    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setFont(theme.mono_font())

    def show_text(self, text: str) -> None:
        modes = QTextOption.WrapMode
        is_long = len(text) > WORD_WRAP_CHARACTERS
        self.clear()
        self.setWordWrapMode(modes.WrapAnywhere if is_long else modes.WrapAtWordBoundaryOrAnywhere)
        self.setPlainText(revealed(text))


class DiffColours(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        theme.current.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        if tint := _TINTS.get(text[:1]):
            self.setFormat(0, self.currentBlock().length(), theme.colour(tint))


class Difference(Exhibit):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        DiffColours(self.document())


class Guard(QTimer):
    """Keeps buttons out of reach of a click or a key that was meant for something else."""

    def __init__(self, parent: QWidget, *buttons: QWidget) -> None:
        super().__init__(parent, singleShot=True, interval=GUARD_MILLISECONDS)
        self._buttons = buttons
        self.timeout.connect(self._lower)

    def raise_(self) -> None:
        for button in self._buttons:
            button.clearFocus()  # Qt would pass it on to the next button.
            button.setEnabled(False)
        self.start()

    def _lower(self) -> None:
        for button in self._buttons:
            button.setEnabled(True)

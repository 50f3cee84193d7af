"""The inspector's text boxes and pickers."""

import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QSizePolicy

from tray.ui import theme
from tray.ui.inspector.values import clipped
from tray.ui.widgets import Label, TextRole


class TextBox(QPlainTextEdit):
    def __init__(self, name: str, text: str = "", *, mono: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        if mono:
            self.setFont(theme.mono_font())
        self.setPlainText(text)

    def text(self) -> str:
        # `toPlainText` would turn a no-break space into a space.
        return self.document().toRawText().replace("\u2029", "\n")


class GrowingText(TextBox):
    """As tall as its text, up to a number of lines."""

    def __init__(self, name: str, text: str, most_lines: int, *, mono: bool = False) -> None:
        super().__init__(name, text, mono=mono)
        self._most_lines = most_lines
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def _lines(self) -> int:
        # A plain text layout counts its height in lines.
        return max(1, round(self.document().size().height()))

    def _fit(self) -> None:
        if self._lines() > self._most_lines:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        line = max(self.fontMetrics().lineSpacing(), self.cursorRect().height())
        margins = self.contentsMargins()
        frame = margins.top() + margins.bottom() + 2 * self.document().documentMargin() + 1
        return QSize(120, math.ceil(min(self._lines(), self._most_lines) * line + frame))

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height())


class Picker(QComboBox):
    def __init__(self, name: str, labels: list[str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.addItems([one_line(label) for label in labels])

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the form must not change a value that passes under the pointer."""
        event.ignore()


class Note(Label):
    """A sentence that takes no room while it is empty."""

    def __init__(self, text: str = "", role: TextRole = "caption") -> None:
        super().__init__(text, role, wrap=True, selectable=True)
        if not text:
            self.hide()

    def say(self, text: str) -> None:
        self.setText(text)
        self.setVisible(bool(text))


def one_line(text: str, limit: int = 120) -> str:
    return " ".join(clipped(text, limit).split())

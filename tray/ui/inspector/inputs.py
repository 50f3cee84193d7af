"""The inspector's text boxes and pickers."""

import math

from PySide6.QtCore import QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QFocusEvent, QFontMetricsF, QKeyEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QCompleter,
    QListWidget,
    QPlainTextEdit,
    QSizePolicy,
)

from tray.ui import theme
from tray.ui.widgets import Label, TextRole
from tray.ui.words import clipped

#: A view with less width than this puts its parts under one another.
NARROW = 440


class TextBox(QPlainTextEdit):
    def __init__(self, name: str, text: str = "", *, mono: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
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
        self._shown_lines = 1
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.textChanged.connect(self._fit)

    def _lines(self) -> int:
        """Counted only until there are too many, since each must be laid out for that."""
        lines, block = 0, self.document().firstBlock()
        while block.isValid() and lines <= self._most_lines:
            self.blockBoundingRect(block)
            lines, block = lines + max(1, block.lineCount()), block.next()
        return lines

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        lines = self._lines()
        if lines > self._most_lines:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        if (shown := min(lines, self._most_lines)) != self._shown_lines:
            self._shown_lines = shown
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        line = math.ceil(QFontMetricsF(self.font()).lineSpacing())
        margins = self.contentsMargins()
        frame = margins.top() + margins.bottom() + 2 * self.document().documentMargin() + 1
        return QSize(120, math.ceil(self._shown_lines * line + frame))

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height())


class SuggestingText(GrowingText):
    """Asks for suggestions when it is entered or edited, and offers them in a pop-up."""

    wanted = Signal()

    def __init__(self, name: str, text: str, most_lines: int) -> None:
        super().__init__(name, text, most_lines)
        self.suggestions = QStringListModel(self)
        self._completer = QCompleter(self.suggestions, self)
        self._completer.setWidget(self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.activated.connect(self._take)

    def suggest(self, values: list[str]) -> None:
        self.suggestions.setStringList(values)
        if values and values != [self.text()] and self.hasFocus():
            self._completer.complete()
        elif popup := self._completer.popup():
            popup.hide()

    def _take(self, value: str) -> None:
        self.selectAll()
        self.insertPlainText(value)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() not in _RETURNS:
            self.wanted.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self._completer.popup()
        if popup and popup.isVisible() and event.key() in _POPUP_KEYS:
            event.ignore()  # The completer then acts on it.
            return
        before = self.text()
        super().keyPressEvent(event)
        if self.text() != before:
            self.wanted.emit()


_RETURNS = Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason
_POPUP_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape, Qt.Key.Key_Tab


class RowList(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)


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


def stack_if(narrow: bool, layout: QBoxLayout) -> None:
    ways = QBoxLayout.Direction
    layout.setDirection(ways.TopToBottom if narrow else ways.LeftToRight)


def one_line(text: str, limit: int = 120) -> str:
    return " ".join(clipped(text, limit).split())

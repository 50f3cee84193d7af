"""The small parts that every view is made of. Each shows the text that it is given as text."""

import html
import math
from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QSize, QSizeF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QTextEdit,
    QWidget,
)

from tray.ui import theme
from tray.ui.layouts import Grow, Part, column, row
from tray.ui.painting import paint_switch
from tray.ui.theme import GAP, MARGIN, SECTION_GAP

TextRole = Literal[
    "body", "title", "heading", "strong", "muted", "caption", "section", "mono", "badge"
]
ButtonRole = Literal["normal", "primary", "accent", "danger", "quiet", "page"]
Tone = Literal["", "accent", "good", "warning", "danger"]

SWITCH_SIZE = QSize(38, 24)
TOOLTIP_CHARACTERS = 2000
CODE_HEIGHT = 160
_ICON_TINTS = {"primary": "on_accent", "accent": "accent_text", "danger": "danger"}


def set_variant(widget: QWidget, name: Literal["role", "tone"], value: str) -> None:
    """Qt matches the style sheet against a property only when it is told to."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def plain_tooltip(text: str) -> str:
    """Tooltips have no plain mode, so this is rich text that shows `text` to the letter."""
    escaped = html.escape(text[:TOOLTIP_CHARACTERS])
    return f'<p style="white-space: pre-wrap">{escaped}</p>' if text else ""


def plain_caption(text: str) -> str:
    """For buttons, tabs and menus, where "&" marks a shortcut and a tab starts a column."""
    return " ".join(text.split()).replace("&", "&&")


def explained(choice: QAbstractButton, text: str) -> QLayout:
    """A tick or a radio button, above a caption that lines up with its words."""
    choice.setAccessibleName(choice.accessibleName() or choice.text())
    choice.setAccessibleDescription(text)
    caption = Label(text, "caption", wrap=True)
    caption.setIndent(theme.ICON_SIZE + GAP)
    return column(choice, caption, gap=2)


class Label(QLabel):
    def __init__(
        self,
        text: str = "",
        role: TextRole = "body",
        *,
        tone: Tone = "",
        wrap: bool = False,
        selectable: bool = False,
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setProperty("tone", tone)
        if wrap:
            self.setWordWrap(True)
            # Otherwise one long word, such as a path, would widen the whole window.
            self.setMinimumWidth(1)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)


class Line(Label):
    """One line, shortened to fit. Its tooltip has the whole."""

    def __init__(self, role: TextRole) -> None:
        super().__init__(role=role)
        self.setMinimumWidth(1)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(plain_tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class CodeBlock(QTextEdit):
    """A command or a few lines of output. Unlike a label, it wraps a long path, and it scrolls."""

    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setFont(theme.mono_font())
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def show_text(self, text: str) -> None:
        self.setPlainText(text)
        if self.parent():  # Without one it would be shown as a window.
            self.setVisible(bool(text))

    def _fit(self, size: QSizeF) -> None:
        self.setFixedHeight(min(math.ceil(size.height()), CODE_HEIGHT) + 2 * self.frameWidth())


class Button(QPushButton):
    """With an icon and no text, give a `tip`: it is the accessible name too."""

    def __init__(
        self,
        text: str = "",
        clicked: Callable[[], object] | None = None,
        role: ButtonRole = "normal",
        *,
        icon: str = "",
        tip: str = "",
    ) -> None:
        super().__init__(plain_caption(text))
        self.setProperty("role", role)
        self.setAutoDefault(False)
        # A click leaves no focus ring behind.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(text or tip)
        self.setToolTip(plain_tooltip(tip))
        if icon:
            theme.set_icon(self, icon, _ICON_TINTS.get(role, "muted"))
        if clicked:
            self.clicked.connect(lambda: clicked())

    def relabel(self, text: str, name: str = "") -> None:
        """`name` is for a screen reader, where the text says too little."""
        self.setText(plain_caption(text))
        self.setAccessibleName(name or text)
        if icon := self.property("themed_icon"):
            theme.set_icon(self, *icon)


class Glyph(QWidget):
    """An icon by itself, in one of the theme's colours."""

    def __init__(self, name: str, tint: str = "muted", size: int = theme.ICON_SIZE) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(name, tint)

    def set_icon(self, name: str, tint: str) -> None:
        self._icon = (name, tint)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(
                0, 0, theme.pixmap(*self._icon, self.width(), self.devicePixelRatio())
            )


class Rule(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(1)


class Card(QFrame):
    def __init__(self, *parts: Part, gap: int = GAP, margin: int = SECTION_GAP) -> None:
        super().__init__()
        self.body = column(*parts, gap=gap, margin=margin)
        self.setLayout(self.body)


class Banner(QFrame):
    """A sentence that stands out, hidden while there is none. More can go into `body`."""

    def __init__(self, *, closable: bool = False) -> None:
        super().__init__()
        self._glyph = Glyph("info", size=18)
        self.label = Label(wrap=True, selectable=True)
        self.body = column(self.label)
        layout = row(self._glyph, gap=10, margin=12)
        layout.setAlignment(self._glyph, Qt.AlignmentFlag.AlignTop)
        layout.addLayout(self.body, 1)
        self._row = layout
        self._offers: QWidget | None = None
        if closable:
            close = Button("", self.hide, "quiet", icon="close", tip="Dismiss")
            close.setStyleSheet("padding: 0; min-height: 16px")
            layout.addWidget(close, alignment=Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        self.hide()

    def beside(self, button: QWidget) -> None:
        """A button that stays, on the sentence's own line."""
        self._row.insertWidget(2, button)
        for number in range(self._row.count()):
            if item := self._row.itemAt(number):
                item.setAlignment(Qt.AlignmentFlag.AlignVCenter)

    def say(self, text: str, tone: Tone = "warning", *buttons: QWidget) -> None:
        """The buttons last for as long as this sentence does."""
        if self._offers:
            self._offers.hide()
            self._offers.deleteLater()
        self._offers = QWidget() if buttons else None
        if self._offers:
            self._offers.setLayout(row(*buttons, None))
            if len(buttons) > 1:
                self.body.addWidget(self._offers)
            else:
                self._row.insertWidget(2, self._offers, alignment=Qt.AlignmentFlag.AlignVCenter)
        self.label.setText(text)
        self.setAccessibleName(text)
        set_variant(self, "tone", tone)
        if tone in ("warning", "danger"):
            self._glyph.set_icon("warning", tone)
        else:
            self._glyph.set_icon(
                *(("check", "good") if tone == "good" else ("info", "accent_text"))
            )
        self.setVisible(bool(text))


class EmptyView(QWidget):
    """Stands where there is nothing to show, and says what to do next."""

    def __init__(self, icon: str, title: str = "", text: str = "", *buttons: QWidget) -> None:
        super().__init__()
        self.title = Label(title, "heading", wrap=True)
        self.text = Label(text, "muted", wrap=True)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        glyph = row(None, Glyph(icon, "faint", 40), None)
        actions = row(None, *buttons, None, margin=GAP)
        middle = column(None, glyph, self.title, self.text, actions, None)
        layout = row(None, Grow(middle, 3), None, margin=MARGIN)
        self.setLayout(layout)

    def say(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(text)


class Switch(QAbstractButton):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setAccessibleName(name)
        self.setFixedSize(SWITCH_SIZE)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_switch(painter, self.rect(), self.isChecked(), self.hasFocus())

"""The app's look: two sets of colours, the style sheet that is filled with one, and the icons."""

import functools
import string
from typing import Literal

from PySide6.QtCore import QByteArray, QDir, QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication

from resources import FOLDER

Scheme = Literal["light", "dark"]

#: Space between things, in pixels: inside a group, between groups, and around a page.
GAP, SECTION_GAP, MARGIN = 8, 16, 24
ICON_SIZE = 16
#: Drawn into a button's icon, since a style sheet cannot set the space before its text.
ICON_GAP = 4

#: Each colour by its purpose, light and dark. The style sheet has them as `$name`.
COLOURS = {
    "window": ("#fafafc", "#1a1b20"),
    "sidebar": ("#f0f1f5", "#141519"),
    "surface": ("#ffffff", "#23252c"),
    "sunken": ("#f4f5f8", "#17181c"),
    "hover": ("#e8e9ef", "#2c2f38"),
    "border": ("#e1e3ea", "#31343d"),
    "outline": ("#c9ccd7", "#464a57"),
    "text": ("#1b1d26", "#e9eaf0"),
    "muted": ("#5d6272", "#a0a5b4"),
    "faint": ("#8d92a1", "#717685"),
    "accent": ("#4b55d6", "#5a63e0"),
    "accent_hover": ("#3e47bf", "#6a73ec"),
    "accent_text": ("#434cc8", "#a5acff"),
    "accent_soft": ("#e2e4fa", "#292c4d"),
    "on_accent": ("#ffffff", "#ffffff"),
    "good": ("#15733f", "#5bd08d"),
    "good_soft": ("#e5f5eb", "#1b3026"),
    "warning": ("#8a5700", "#eebb5c"),
    "warning_soft": ("#fdf3dc", "#362c18"),
    "danger": ("#bd2a31", "#ff8f8f"),
    "danger_soft": ("#fdeeee", "#382125"),
}

#: Type sizes as multiples of the system's, so that a user's larger font is followed.
SMALL = 0.9
_TYPE_SCALE = {"title_size": 1.6, "heading_size": 1.15, "small_size": SMALL}

_Role = QPalette.ColorRole
_PALETTE = {
    "window": [_Role.Window],
    "surface": [_Role.Base, _Role.Button, _Role.ToolTipBase],
    "sunken": [_Role.AlternateBase],
    "text": [_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText],
    "faint": [_Role.PlaceholderText],
    "accent": [_Role.Highlight, _Role.Accent],
    "accent_text": [_Role.Link],
    "on_accent": [_Role.HighlightedText],
}


class _Theme(QObject):
    #: The scheme has changed: whatever holds a colour of its own should fetch it again.
    changed = Signal()

    dark = False
    following = False
    forced: Scheme | None = None


current = _Theme()


def apply_theme(app: QApplication, scheme: Scheme | None = None) -> None:
    """Follow the system's scheme from now on, or keep to the one given."""
    current.forced = scheme
    if not current.following:
        current.following = True
        # The one style that takes a style sheet alike on every system.
        app.setStyle("Fusion")
        QDir.addSearchPath("icons", str(FOLDER / "icons"))
        app.styleHints().colorSchemeChanged.connect(lambda system: _restyle(app, system))
    _restyle(app, app.styleHints().colorScheme())


def _restyle(app: QApplication, system: Qt.ColorScheme) -> None:
    current.dark = current.forced == "dark" if current.forced else system == Qt.ColorScheme.Dark
    palette = QPalette(colour("surface"), colour("window"))
    for name, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, colour(name))
    for role in _PALETTE["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("faint"))
    app.setPalette(palette)

    values = {name: pair[current.dark] for name, pair in COLOURS.items()}
    points = app.font().pointSizeF()
    values |= {name: f"{points * scale:.1f}pt" for name, scale in _TYPE_SCALE.items()}
    values["mono"] = mono_font().family()
    sheet = string.Template((FOLDER / "style.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(values))
    for widget in app.allWidgets():
        if isinstance(widget, QAbstractButton) and (wanted := widget.property("themed_icon")):
            set_icon(widget, *wanted)
    current.changed.emit()


def colour(name: str) -> QColor:
    return QColor(COLOURS[name][current.dark])


def mono_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF() * SMALL)
    return font


def pixmap(name: str, tint: str, size: int, ratio: float) -> QPixmap:
    """`resources/icons/NAME.svg` in one of `COLOURS`, for a screen of that pixel ratio."""
    return render(name, colour(tint).name(), size, ratio)


@functools.lru_cache(maxsize=256)
def render(name: str, ink: str, size: int, ratio: float) -> QPixmap:
    drawing = (FOLDER / "icons" / f"{name}.svg").read_bytes().replace(b"currentColor", ink.encode())
    result = QPixmap(round(size * ratio), round(size * ratio))
    result.fill(Qt.GlobalColor.transparent)
    with QPainter(result) as painter:
        QSvgRenderer(QByteArray(drawing)).render(painter)
    result.setDevicePixelRatio(ratio)
    return result


def icon(name: str, tint: str = "muted", gap: int = 0) -> QIcon:
    """In today's scheme. For a button use `set_icon`, which follows a change of scheme."""
    result = QIcon()
    for ratio in (1, 2, 3):
        picture = QPixmap((ICON_SIZE + gap) * ratio, ICON_SIZE * ratio)
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.drawPixmap(0, 0, pixmap(name, tint, ICON_SIZE, ratio))
        result.addPixmap(picture)
    return result


def set_icon(button: QAbstractButton, name: str, tint: str = "muted") -> None:
    button.setProperty("themed_icon", [name, tint])
    gap = ICON_GAP if button.text() else 0
    button.setIconSize(QSize(ICON_SIZE + gap, ICON_SIZE))
    button.setIcon(icon(name, tint, gap))

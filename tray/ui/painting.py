"""What views draw for themselves, where a widget for each row would cost too much."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyleOptionViewItem, QTableView

from tray.ui import theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

PADDING = 10


class ChoiceTable(QTableView):
    """Its cells are choices: Space does what a click does, and Tab leaves the table."""

    def __init__(self, name: str) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setAccessibleName(name)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Space:
            super().keyPressEvent(event)
        elif self.currentIndex().isValid() and not event.isAutoRepeat():
            self.clicked.emit(self.currentIndex())


def has_keyboard(option: QStyleOptionViewItem) -> bool:
    """Focus that came by a click gets no ring."""
    both = QStyle.StateFlag.State_HasFocus | QStyle.StateFlag.State_KeyboardFocusChange
    return option.state & both == both


def fonts(usual: QFont) -> tuple[QFont, QFont]:
    """For painted rows: a name's, and a caption's."""
    strong, small = QFont(usual), QFont(usual)
    strong.setWeight(QFont.Weight.DemiBold)
    small.setPointSizeF(small.pointSizeF() * theme.SMALL)
    return strong, small


def paint_line(painter: QPainter, line: QRect, text: str, font: QFont, tint: str) -> int:
    """Shortened to fit. Returns where it ends."""
    painter.setFont(font)
    painter.setPen(theme.colour(tint))
    metrics = QFontMetrics(font)
    fitted = metrics.elidedText(text, Qt.TextElideMode.ElideRight, line.width())
    painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, fitted)
    return line.left() + metrics.horizontalAdvance(fitted)


def paint_switch(painter: QPainter, area: QRect, on: bool, focused: bool = False) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    track = QRectF(area).adjusted(3, 3, -3, -3)
    radius = track.height() / 2
    if focused:
        painter.setPen(QPen(theme.colour("accent_text"), 1.5))
        painter.drawRoundedRect(track.adjusted(-2, -2, 2, 2), radius + 2, radius + 2)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour("accent" if on else "outline"))
    painter.drawRoundedRect(track, radius, radius)
    left = track.right() - track.height() if on else track.left()
    painter.setBrush(theme.colour("on_accent"))
    knob = QRectF(left, track.top(), track.height(), track.height())
    painter.drawEllipse(knob.adjusted(2, 2, -2, -2))
    painter.restore()

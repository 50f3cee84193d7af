"""A list of names, each above a line about it. It is painted, so hundreds cost nothing."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from tray.ui.painting import PADDING, Index, Role, fonts, paint_line
from tray.ui.widgets import plain_tooltip

#: More than any row is wide. Measuring the rest would only cost time.
LINE_CHARACTERS = 300
_LINES = Role.UserRole


class _Delegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 2 * PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        option = QStyleOptionViewItem(option)
        self.initStyleOption(option, index)
        option.text = ""
        style, view = option.widget.style(), option.widget
        style.drawControl(QStyle.ControlElement.CE_ItemViewItem, option, painter, view)
        area = style.subElementRect(QStyle.SubElement.SE_ItemViewItemText, option, view)
        height = option.fontMetrics.height()
        line = QRect(area.left() + 4, option.rect.top() + PADDING - 1, area.width() - 8, height)
        title, aside, text = index.data(_LINES)
        strong, small = fonts(option.font)
        painter.save()
        rest = QRect(line)
        rest.setLeft(paint_line(painter, line, title, strong, "text") + PADDING)
        paint_line(painter, rest, aside, small, "muted")
        paint_line(painter, line.translated(0, height + 2), text, small, "muted")
        painter.restore()


class EntryList(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setItemDelegate(_Delegate(self))

    def append(self, title: str, text: str, aside: str = "") -> QListWidgetItem:
        item = QListWidgetItem()
        describe(item, title, text, aside)
        self.addItem(item)
        return item


def describe(item: QListWidgetItem, title: str, text: str, aside: str = "") -> None:
    lines = [" ".join(each[:LINE_CHARACTERS].split()) for each in (title, aside, text)]
    item.setText(lines[0])
    item.setData(_LINES, lines)
    item.setData(Role.AccessibleTextRole, ", ".join(filter(None, lines)))
    item.setToolTip(plain_tooltip("\n".join(filter(None, (title, aside, text)))))

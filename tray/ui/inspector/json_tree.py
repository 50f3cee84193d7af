"""A JSON value as a tree. Rows are made as they are opened, so its size does not matter."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QHeaderView, QTreeWidget, QTreeWidgetItem

from tray.ui import theme
from tray.ui.inspector.inputs import one_line
from tray.ui.inspector.values import brief, written
from tray.ui.widgets import plain_tooltip
from tray.ui.words import counted

#: More members than this are gathered into ranges.
BRANCH_ROWS = 100
#: Rows that are open at first.
OPEN_ROWS = 40
HINTED_ROWS = 12
MAX_KEY_WIDTH = 220


class _Row(QTreeWidgetItem):
    def __init__(self, label: str, value: Any, keys: Sequence[Any] | None = None) -> None:
        """With `keys`, the row stands for only those members of the value."""
        summary = ""
        if keys is None:
            keys = _keys(value)
            noun = "field" if isinstance(value, dict) else "item"
            summary = counted(len(keys), noun) if keys else brief(value, 300)
        super().__init__([one_line(label), summary])
        self.value, self.keys = value, keys
        if keys:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            font = theme.mono_font()
            font.setItalic(True)
            self.setFont(1, font)
        elif isinstance(value, str):
            self.setToolTip(1, plain_tooltip(value))


def _keys(value: Any) -> Sequence[Any]:
    if isinstance(value, dict):
        return list(value)
    return range(len(value) if isinstance(value, list) else 0)


def _rows(value: Any, keys: Sequence[Any]) -> list[_Row]:
    if len(keys) <= BRANCH_ROWS:
        return [_Row(str(key), value[key]) for key in keys]
    step = BRANCH_ROWS
    while len(keys) > step * BRANCH_ROWS:
        step *= BRANCH_ROWS
    ranges = (keys[start : start + step] for start in range(0, len(keys), step))
    return [_Row(f"{brief(part[0], 20)} … {brief(part[-1], 20)}", value, part) for part in ranges]


class JsonTree(QTreeWidget):
    def __init__(self, name: str, value: Any) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        self.setFont(theme.mono_font())
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setColumnWidth(1, 1)  # It stretches, but never to less than this.
        self.itemExpanded.connect(self._fill)
        rows = _rows(value, _keys(value)) or [_Row("value", value)]
        self.addTopLevelItems(rows)
        for each in rows:
            if each.keys and len(rows) + len(each.keys) <= OPEN_ROWS:
                each.setExpanded(True)
                rows += [
                    row for i in range(each.childCount()) if isinstance(row := each.child(i), _Row)
                ]
        self._open_rows = len(rows)
        self._fit_keys()

    def sizeHint(self) -> QSize:
        rows = min(self._open_rows, HINTED_ROWS)
        return QSize(200, rows * self.sizeHintForRow(0) + 2 * self.frameWidth() + 4)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.currentItem()
        if event.matches(QKeySequence.StandardKey.Copy) and isinstance(row, _Row):
            text = row.value if isinstance(row.value, str) else written(row.value)
            QApplication.clipboard().setText(text)
        else:
            super().keyPressEvent(event)

    def _fill(self, row: QTreeWidgetItem) -> None:
        if isinstance(row, _Row) and not row.childCount():
            row.addChildren(_rows(row.value, row.keys))
        self._fit_keys()

    def _fit_keys(self) -> None:
        self.setColumnWidth(0, min(self.sizeHintForColumn(0) + theme.SECTION_GAP, MAX_KEY_WIDTH))

"""A server's tools, each with Allow, Ask and Off. It is painted, so hundreds cost nothing."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from tray.control.tools import Mode, ToolRow
from tray.ui import theme
from tray.ui.painting import ChoiceTable, Index, Role, fonts, has_keyboard, paint_line
from tray.ui.reading import revealed
from tray.ui.tools.costs import HOW, about
from tray.ui.widgets import TOOLTIP_CHARACTERS, plain_tooltip

NAME, TOKENS, CALLS = range(3)
#: Each choice is a cell of its own, which the keyboard and a screen reader can reach.
MODES = dict(enumerate(Mode, CALLS + 1))
HEADINGS = {NAME: "Tool", TOKENS: "Est. tokens", CALLS: "Calls"}
WIDTHS_IN_CHARACTERS = {TOKENS: 13, CALLS: 8} | dict.fromkeys(MODES, 7)
#: More than fits the widest window. A description can be megabytes long.
LINE_CHARACTERS = 400
INSET = 6

_ORDERS: dict[int, Callable[[ToolRow], Any]] = {
    NAME: lambda tool: tool.name.casefold(),
    TOKENS: lambda tool: -tool.tokens,
    CALLS: lambda tool: -tool.calls,
}
#: Ink and ground of the choice that is in force.
_TINTS = {
    Mode.ALLOW: ("good", "good_soft"),
    Mode.ASK: ("warning", "warning_soft"),
    Mode.OFF: ("text", "hover"),
}


def marks(tool: ToolRow) -> list[tuple[str, str]]:
    """Words, each with its colour."""
    change = "Held" if tool.is_held else "New" if tool.is_new else "Changed"
    possible = [
        (bool(tool.difference), change, "warning"),
        (tool.is_read_only, "Read-only", "good"),
        (tool.is_destructive, "Destructive", "danger"),
    ]
    return [(word, tint) for holds, word, tint in possible if holds]


def one_line(text: str) -> str:
    return revealed(" ".join(text[:LINE_CHARACTERS].split()))


class ToolModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.tools: list[ToolRow] = []
        self._order = (NAME, False)

    def show(self, tools: Sequence[ToolRow]) -> None:
        fresh = {tool.name: tool for tool in tools}
        if fresh.keys() != {tool.name for tool in self.tools}:
            self._arrange(tools)
        elif tools:  # A count that grows must not move a row from under the pointer.
            self.tools = [fresh[tool.name] for tool in self.tools]
            self.dataChanged.emit(self.index(0, 0), self.index(len(tools) - 1, max(MODES)))

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order == Qt.SortOrder.DescendingOrder)
        self._arrange(self.tools)

    def _arrange(self, tools: Sequence[ToolRow]) -> None:
        column, backwards = self._order
        key = _ORDERS.get(column, lambda tool: tool.mode is not MODES[column])
        self.beginResetModel()
        self.tools = sorted(tools, key=key, reverse=backwards)
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.tools)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(HEADINGS) + len(MODES)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        tool, column = self.tools[index.row()], index.column()
        mode = MODES.get(column)
        match role:
            case Role.DisplayRole:
                figures = {TOKENS: f"{tool.tokens:,}", CALLS: f"{tool.calls:,}"}
                return mode.title() if mode else figures.get(column) or one_line(tool.name)
            case Role.AccessibleTextRole:
                said = {
                    NAME: ", ".join([tool.mode.title(), *(word for word, _ in marks(tool))]),
                    TOKENS: about(tool.tokens),
                    CALLS: f"Calls: {tool.calls}",
                }
                return f"{tool.name}: {mode.title() if mode else said[column]}"
            case Role.AccessibleDescriptionRole:
                return "Press Space to choose this." if mode else one_line(tool.description)
            case Role.ToolTipRole if column == NAME:
                text = "\n".join(filter(None, [tool.name, tool.title, tool.description]))
                return plain_tooltip(revealed(text[:TOOLTIP_CHARACTERS]))
            case Role.CheckStateRole if mode:
                return Qt.CheckState.Checked if mode is tool.mode else Qt.CheckState.Unchecked
        return None

    def headerData(self, section: int, way: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if way != Qt.Orientation.Horizontal:
            return None
        match role:
            case Role.DisplayRole:
                return HEADINGS.get(section, "")
            case Role.ToolTipRole if section == TOKENS:
                return plain_tooltip(HOW)
        return None


class _Cell(QStyledItemDelegate):
    def __init__(self, model: ToolModel) -> None:
        super().__init__()
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        tool, area, column = self._model.tools[index.row()], option.rect, index.column()
        painter.save()
        painter.setClipRect(area)
        painter.fillRect(area.left(), area.bottom(), area.width(), 1, theme.colour("border"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if column in MODES:
            self._paint_choice(painter, option, column, tool)
        elif column == NAME:
            self._paint_name(painter, option, tool)
        else:
            tint = "faint" if tool.mode is Mode.OFF or tool.is_held else "text"
            paint_line(painter, area.adjusted(INSET, 0, 0, 0), index.data(), option.font, tint)
        if has_keyboard(option):
            painter.setPen(theme.colour("accent_text"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(area).adjusted(0.5, 2.5, -0.5, -3.5), 6, 6)
        painter.restore()

    def _paint_name(self, painter: QPainter, option: QStyleOptionViewItem, tool: ToolRow) -> None:
        strong, small = fonts(option.font)
        height = option.fontMetrics.height()
        line = option.rect.adjusted(INSET, INSET, -INSET, 0)
        about_it = [*marks(tool), (one_line(tool.description or tool.title), "muted")]
        line.setHeight(height if about_it[0][0] else 2 * height)
        tint = "muted" if tool.mode is Mode.OFF else "text"
        paint_line(painter, line, one_line(tool.name), strong, tint)
        line.translate(0, height)
        for words, tint in about_it:
            line.setLeft(paint_line(painter, line, words, small, tint) + theme.GAP)

    def _paint_choice(
        self, painter: QPainter, option: QStyleOptionViewItem, column: int, tool: ToolRow
    ) -> None:
        """Each cell draws the track of all three, and is clipped to its own part."""
        mode, (strong, small) = MODES[column], fonts(option.font)
        cell = QRect(0, 0, option.rect.width(), QFontMetrics(small).height() + 2 * INSET)
        cell.moveCenter(option.rect.center())
        before, after = column - min(MODES), max(MODES) - column
        track = cell.adjusted(-before * cell.width(), 0, after * cell.width(), 0)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("sunken"))
        painter.drawRoundedRect(track, 7, 7)
        ink = "text" if option.state & QStyle.StateFlag.State_MouseOver else "muted"
        if mode is tool.mode:
            ink, ground = _TINTS[mode]
            small.setWeight(strong.weight())
            painter.setPen(theme.colour(ink))
            painter.setBrush(theme.colour(ground))
            painter.drawRoundedRect(QRectF(cell).adjusted(1.5, 1.5, -1.5, -1.5), 6, 6)
        painter.setFont(small)
        painter.setPen(theme.colour(ink))
        painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, mode.title())


class ToolTable(ChoiceTable):
    #: A tool's name, and the `Mode` that the user wants for it.
    chosen = Signal(str, object)
    #: The name of a tool that the user has clicked on.
    pointed = Signal(str)

    def __init__(self) -> None:
        super().__init__("Tools")
        self.cells = ToolModel()
        self._cell = _Cell(self.cells)
        self.setModel(self.cells)
        self.setItemDelegate(self._cell)
        letter, line = self.fontMetrics().horizontalAdvance("x"), self.fontMetrics().height()
        across, down = self.horizontalHeader(), self.verticalHeader()
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        across.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        across.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        for column, characters in WIDTHS_IN_CHARACTERS.items():
            across.resizeSection(column, characters * letter)
        across.setSortIndicator(NAME, Qt.SortOrder.AscendingOrder)
        down.setDefaultSectionSize(2 * line + 2 * INSET + 1)
        down.hide()
        self.setMinimumHeight(3 * down.defaultSectionSize())
        self.setSortingEnabled(True)
        self.clicked.connect(self._choose)

    def _choose(self, index: QModelIndex) -> None:
        name = self.cells.tools[index.row()].name
        if mode := MODES.get(index.column()):
            self.chosen.emit(name, mode)
        else:
            self.pointed.emit(name)

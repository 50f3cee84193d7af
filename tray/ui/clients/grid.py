"""Servers against places, with a tick for each. It is painted, so hundreds cost nothing."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from tray.control.clients import Listing
from tray.control.status import ServerStatus
from tray.ui import theme
from tray.ui.clients.directory import Directory
from tray.ui.clients.standing import Standing, place_standing, place_title, standing
from tray.ui.painting import PADDING, ChoiceTable, Index, Role, fonts, has_keyboard, paint_line
from tray.ui.tools.costs import HOW, client_cost
from tray.ui.tools.pause import look
from tray.ui.widgets import Tone, plain_tooltip

#: The least and the most. Columns have their most before the names get more than their least.
COLUMN_CHARACTERS = (12, 21)
NAME_CHARACTERS = (18, 40)
BOX = theme.ICON_SIZE
ACROSS, DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


def _tint(tone: Tone) -> str:
    return {"": "muted", "accent": "accent_text"}.get(tone, tone)


class GridModel(QAbstractTableModel):
    def __init__(self, directory: Directory) -> None:
        super().__init__()
        self._directory = directory
        self.servers: tuple[ServerStatus, ...] = ()
        self.listings: list[Listing] = []
        self.is_paused = False

    def show(self, servers: tuple[ServerStatus, ...], listings: list[Listing]) -> None:
        def shape() -> list[object]:
            return [*(it.name for it in self.servers), *(it.place for it in self.listings)]

        # A reset would lose the keyboard's place.
        is_reshaped = shape() != [*(it.name for it in servers), *(it.place for it in listings)]
        if is_reshaped:
            self.beginResetModel()
        self.servers, self.listings = servers, listings
        if is_reshaped:
            self.endResetModel()
        elif servers and listings:
            rows, columns = len(servers) - 1, len(listings) - 1
            self.dataChanged.emit(self.index(0, 0), self.index(rows, columns))
            self.headerDataChanged.emit(ACROSS, 0, columns)
            self.headerDataChanged.emit(DOWN, 0, rows)

    def at(self, index: Index) -> tuple[ServerStatus, Listing]:
        return self.servers[index.row()], self.listings[index.column()]

    def standing(self, index: Index) -> Standing:
        server, listing = self.at(index)
        return standing(listing, self._directory.offers.get(listing.place), server)

    def heading(self, column: int) -> Standing:
        listing = self.listings[column]
        return place_standing(listing, self._directory.offers.get(listing.place))

    def cost(self, column: int) -> str:
        return client_cost(self.servers, self.listings[column].servers)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.servers)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.listings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        server, listing = self.at(index)
        match role:
            case Role.AccessibleTextRole | Role.ToolTipRole:
                place = place_title(listing.title, listing.place)
                text = f"{server.definition.label} in {place}: {self.standing(index).text}"
                return plain_tooltip(text) if role == Role.ToolTipRole else text
            case Role.AccessibleDescriptionRole:
                return "Press Space to add or remove it, or the menu key for more."
            case Role.CheckStateRole:
                is_added = server.name in listing.servers
                return Qt.CheckState.Checked if is_added else Qt.CheckState.Unchecked
        return None

    def headerData(self, section: int, way: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        if way == ACROSS:
            text, tip = self.listings[section].title, self.listings[section].path
            if cost := self.cost(section):
                tip += f"\n\n{cost}. {HOW}"
        else:
            text = tip = self.servers[section].definition.label
        return text if role == Role.DisplayRole else plain_tooltip(tip)


def _paint_icon(painter: QPainter, left: int, middle: int, name: str, tint: str) -> None:
    picture = theme.pixmap(name, tint, BOX, painter.device().devicePixelRatio())
    painter.drawPixmap(left, middle - BOX // 2, picture)


def _paint_rule(painter: QPainter, area: QRect) -> None:
    painter.fillRect(area.left(), area.bottom(), area.width(), 1, theme.colour("border"))


def _paint_wrapped(painter: QPainter, room: QRect, text: str, font: QFont, tint: str) -> None:
    """Where wrapping is not enough, as one shortened line."""
    painter.setFont(font)
    painter.setPen(theme.colour(tint))
    flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
    if room.contains(painter.boundingRect(room, flags, text)):
        painter.drawText(room, flags, text)
    else:
        paint_line(painter, room, text, font, tint)


class _Tick(QStyledItemDelegate):
    def __init__(self, model: GridModel) -> None:
        super().__init__()
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        server, listing = self._model.at(index)
        area, is_added = option.rect, server.name in listing.servers
        painter.save()
        _paint_rule(painter, area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_focused = has_keyboard(option)
        if is_focused or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(QPen(theme.colour("accent_text" if is_focused else "sunken")))
            painter.setBrush(theme.colour("sunken"))
            painter.drawRoundedRect(area.adjusted(2, 3, -2, -4), 6, 6)
        left, middle = area.left() + PADDING, area.center().y()
        painter.setPen(theme.colour("accent" if is_added else "faint"))
        painter.setBrush(theme.colour("accent" if is_added else "surface"))
        painter.drawRoundedRect(QRectF(left + 0.5, middle - BOX / 2 + 0.5, BOX - 1, BOX - 1), 4, 4)
        if is_added:
            _paint_icon(painter, left, middle, "control-check", "on_accent")
        if (words := self._model.standing(index)).is_news:
            room = area.adjusted(PADDING + BOX + theme.GAP, 2, -2, -3)
            _paint_wrapped(painter, room, words.text, fonts(option.font)[1], _tint(words.tone))
        painter.restore()


class _Header(QHeaderView):
    def __init__(self, way: Qt.Orientation, model: GridModel) -> None:
        super().__init__(way)
        self._model = model
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setSectionsClickable(way == ACROSS)

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        strong, small = fonts(self.font())
        painter.save()
        _paint_rule(painter, area)
        if self.orientation() == DOWN:
            server = self._model.servers[section]
            mark, _ = look(server, self._model.is_paused)
            _paint_icon(painter, area.left() + PADDING, area.center().y(), mark.icon, mark.tint)
            line = area.adjusted(PADDING + BOX + theme.GAP, 0, 0, 0)
            paint_line(painter, line, server.definition.label, strong, "text")
        else:
            height = self.fontMetrics().height()
            line = QRect(area.left() + PADDING, area.top() + 6, area.width() - PADDING, height)
            title = self._model.listings[section].title
            room, cost = line.width() - BOX, self._model.cost(section)
            if " " in title and QFontMetrics(strong).horizontalAdvance(title) > room:
                first, title = title.split(" ", 1)
                paint_line(painter, line, first, strong, "text")
                line.translate(0, height)
                cost = ""  # The tooltip has it.
            end = paint_line(painter, line.adjusted(0, 0, -BOX, 0), title, strong, "text")
            _paint_icon(painter, end + 2, line.center().y() + 1, "control-down", "faint")
            words = self._model.heading(section)
            paint_line(painter, line.translated(0, height), words.text, small, _tint(words.tone))
            if QFontMetrics(small).horizontalAdvance(cost) <= line.width():
                paint_line(painter, line.translated(0, 2 * height), cost, small, "muted")
        painter.restore()


class Grid(ChoiceTable):
    #: A server's name, and the `Listing` whose tick the user wants changed.
    flipped = Signal(str, object)
    #: A `Listing`, and where on the screen its menu belongs.
    menu_wanted = Signal(object, QPoint)

    def __init__(self, directory: Directory) -> None:
        super().__init__("Servers in each client")
        self.cells = GridModel(directory)
        self._tick = _Tick(self.cells)
        across, down = _Header(ACROSS, self.cells), _Header(DOWN, self.cells)
        self.setHorizontalHeader(across)
        self.setVerticalHeader(down)
        self.setModel(self.cells)
        self.setItemDelegate(self._tick)
        letter, line = self.fontMetrics().horizontalAdvance("x"), self.fontMetrics().height()
        across.setMinimumSectionSize(COLUMN_CHARACTERS[0] * letter)
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        across.setFixedHeight(3 * line + 14)
        across.setCursor(Qt.CursorShape.PointingHandCursor)
        down.setDefaultSectionSize(2 * line + 12)
        self.cells.modelReset.connect(self._share_width)
        self.setCornerButtonEnabled(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._ask_for_menu_here)
        across.sectionClicked.connect(self._ask_for_menu)
        self.clicked.connect(self._flip)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_width()
        super().resizeEvent(event)

    def _share_width(self) -> None:
        letter = self.fontMetrics().horizontalAdvance("x")
        spare = self.width() // letter - COLUMN_CHARACTERS[1] * self.cells.columnCount()
        least, most = NAME_CHARACTERS
        if (width := min(max(spare, least), most) * letter) != self.verticalHeader().width():
            self.verticalHeader().setFixedWidth(width)
            self.updateGeometries()

    def _flip(self, index: QModelIndex) -> None:
        server, listing = self.cells.at(index)
        self.flipped.emit(server.name, listing)

    def _ask_for_menu_here(self) -> None:
        if self.currentIndex().isValid():
            self._ask_for_menu(self.currentIndex().column())

    def _ask_for_menu(self, column: int) -> None:
        corner = self.viewport().mapToGlobal(QPoint(self.columnViewportPosition(column), 0))
        self.menu_wanted.emit(self.cells.listings[column], corner)

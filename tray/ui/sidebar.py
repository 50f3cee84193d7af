"""The list of servers. Rows are painted, not made of widgets, so hundreds cost nothing."""

from typing import Any

from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractListModel,
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tray.control.servers import SwitchServer
from tray.control.status import ServerStatus, State
from tray.ui import theme
from tray.ui.engine import EngineLink
from tray.ui.layouts import column, row
from tray.ui.painting import PADDING, Index, Role, fonts, has_keyboard, paint_line, paint_switch
from tray.ui.search_box import SearchBox
from tray.ui.tools import pause
from tray.ui.widgets import SWITCH_SIZE, Button, Glyph, Label, Rule, plain_tooltip

WIDTH_IN_CHARACTERS = 38
#: A list of this many no longer fits the window, and gets a filter.
LONG_LIST = 10


class ServerModel(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.servers: tuple[ServerStatus, ...] = ()
        self.is_paused = False

    def show(self, servers: tuple[ServerStatus, ...]) -> None:
        before = self.servers
        if [each.name for each in before] != [each.name for each in servers]:
            self.beginResetModel()
            self.servers = servers
            self.endResetModel()
            return
        self.servers = servers
        for number, (old, new) in enumerate(zip(before, servers, strict=True)):
            if old != new:
                self.dataChanged.emit(self.index(number), self.index(number))

    def find(self, name: str) -> QModelIndex:
        return self.index(next((n for n, each in enumerate(self.servers) if each.name == name), -1))

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.servers)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        server = self.servers[index.row()]
        _, summary = pause.look(server, self.is_paused)
        match role:
            case Role.DisplayRole:
                return server.definition.label
            case Role.AccessibleTextRole:
                return f"{server.definition.label}, {summary}"
            case Role.AccessibleDescriptionRole:
                return "Press Space to switch it on or off."
            case Role.ToolTipRole:
                return plain_tooltip(f"{server.definition.label}\n{summary}")
            case Role.CheckStateRole:
                on = server.definition.enabled
                return Qt.CheckState.Checked if on else Qt.CheckState.Unchecked
        return None


def switch_area(item: QRect) -> QRect:
    area = QRect(item.topLeft(), SWITCH_SIZE)
    area.moveCenter(item.center())
    area.moveRight(item.right() - PADDING + 3)
    return area


class ServerDelegate(QStyledItemDelegate):
    flipped = Signal(object)

    def __init__(self, model: ServerModel) -> None:
        super().__init__()
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 2 * PADDING + 2)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        server = self._model.servers[index.row()]
        area, state = option.rect, option.state
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = state & QStyle.StateFlag.State_Selected
        if selected or state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("accent_soft" if selected else "hover"))
            painter.drawRoundedRect(area.adjusted(0, 1, 0, -1), 8, 8)
        painter.setBrush(Qt.BrushStyle.NoBrush)

        mark, summary = pause.look(server, self._model.is_paused)
        side = theme.ICON_SIZE + 2
        picture = theme.pixmap(mark.icon, mark.tint, side, painter.device().devicePixelRatio())
        painter.drawPixmap(area.left() + PADDING, area.center().y() - side // 2 + 1, picture)

        switch = switch_area(area)
        paint_switch(painter, switch, server.definition.enabled, has_keyboard(option))

        left, height = area.left() + 2 * PADDING + side, option.fontMetrics.height()
        line = QRect(left, area.top() + PADDING, switch.left() - left - 4, height)
        strong, small = fonts(option.font)
        paint_line(painter, line, server.definition.label, strong, "text")
        tint = "danger" if server.state is State.FAILED else "muted"
        paint_line(painter, line.translated(0, height + 2), summary, small, tint)
        painter.restore()

    def editorEvent(
        self, event: QEvent, model: QAbstractItemModel, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        clicked = (
            isinstance(event, QMouseEvent)
            and event.type() == QEvent.Type.MouseButtonRelease
            and event.button() == Qt.MouseButton.LeftButton
            and switch_area(option.rect).contains(event.position().toPoint())
        )
        pressed = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space
        if clicked or pressed:
            self.flipped.emit(self._model.servers[index.row()])
        return clicked or pressed


class Sidebar(QFrame):
    #: `chosen` is another server, its status has changed, or `clients` has been chosen or left.
    changed = Signal()
    #: The user has gone to a page, even the one that was chosen already.
    picked = Signal()

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._expected = ""
        self.model = ServerModel()
        self._delegate = ServerDelegate(self.model)
        self._delegate.flipped.connect(self._flip)
        self.list = QListView()
        self.list.setAccessibleName("Servers")
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setModel(self.model)
        self.list.setItemDelegate(self._delegate)
        self.list.selectionModel().currentChanged.connect(self._moved)
        self.list.pressed.connect(self.picked)
        self.list.activated.connect(self.picked)
        self.list.selectionModel().selectionChanged.connect(self._selected)
        self.clients = Button("Clients", self.choose_clients, "page", icon="clients")
        self.clients.setCheckable(True)
        self.alert = Label(role="badge", tone="warning")
        self.alert.hide()
        self.clients.setLayout(row(None, self.alert, margin=6))
        self._tally = Label(role="caption")
        self.add = Button(
            "Add server",
            icon="plus",
            tip="Or drop a file, a folder or text on the window",
        )
        self.filter = SearchBox("Filter servers")
        self.filter.hide()
        self.filter.textChanged.connect(self._apply_filter)
        self.filter.returnPressed.connect(self._choose_first)
        self._no_match = Label("No server matches.", "caption")
        self._no_match.setIndent(PADDING)
        self._no_match.hide()
        self.pause = Button("Pause all", self._flip_pause, "quiet", icon="state-paused")
        self.stop = Button("Stop everything", role="quiet", icon="power")
        self.quit = Button("Quit", role="quiet")
        self.preferences = Button(role="quiet", icon="preferences", tip="Preferences")

        brand = row(Glyph("app", size=26), Label("MCP Tray", "heading"), None, margin=theme.GAP)
        heading = row(Label("Servers", "section"), None, self._tally)
        heading.setContentsMargins(PADDING, theme.GAP, PADDING, 0)
        footer = column(
            row(self.pause, None), row(self.stop, None, self.preferences, self.quit, gap=2), gap=0
        )
        servers = column(heading, self.filter, self._no_match, self.list)
        self.setLayout(
            column(brand, self.add, self.clients, servers, Rule(), footer, margin=PADDING)
        )
        self.setFixedWidth(WIDTH_IN_CHARACTERS * self.fontMetrics().horizontalAdvance("x"))
        link.changed.connect(self._refresh)

    @property
    def chosen(self) -> ServerStatus | None:
        index = self.list.currentIndex()
        return self.model.servers[index.row()] if index.isValid() else None

    def choose(self, name: str) -> None:
        if (index := self.model.find(name)).isValid():
            if self.list.isRowHidden(index.row()):
                self.filter.clear()
            self.list.setCurrentIndex(index)

    def expect(self, name: str) -> None:
        """Choose a new server, which the engine may not have listed yet."""
        self._expected = name
        self._refresh()

    def choose_clients(self) -> None:
        self.clients.setChecked(True)
        self.list.clearSelection()
        self.picked.emit()
        self.changed.emit()

    def show_troubles(self, files: int) -> None:
        self.alert.setText(f"{files} to fix")
        self.alert.setVisible(bool(files))
        self.clients.setAccessibleDescription(self.alert.text() if files else "")

    def _matches(self) -> list[bool]:
        words = self.filter.text().casefold().split()
        texts = (f"{it.name} {it.definition.label} {it.summary}" for it in self.model.servers)
        return [all(word in text for word in words) for text in map(str.casefold, texts)]

    def _apply_filter(self) -> None:
        """Rows are hidden, not taken out, so that typing never changes the chosen server."""
        matches = self._matches()
        for number, is_shown in enumerate(matches):
            if self.list.isRowHidden(number) == is_shown:
                self.list.setRowHidden(number, not is_shown)
        is_filtered = bool(self.filter.text())
        self._no_match.setVisible(is_filtered and not any(matches))
        self.filter.setVisible(is_filtered or len(matches) >= LONG_LIST)

    def _choose_first(self) -> None:
        if any(matches := self._matches()):
            self.list.setCurrentIndex(self.model.index(matches.index(True)))
            self.list.setFocus()

    def _moved(self, now: QModelIndex, before: QModelIndex) -> None:
        if before.isValid():  # Otherwise the list has just been filled.
            self.picked.emit()
        self.changed.emit()

    def _selected(self) -> None:
        if self.list.selectionModel().hasSelection() and self.clients.isChecked():
            self.clients.setChecked(False)
            self.changed.emit()

    def _keep_to(self, index: QModelIndex) -> None:
        """A change in the list must not take the user off the Clients page."""
        flags = QItemSelectionModel.SelectionFlag
        how = flags.NoUpdate if self.clients.isChecked() else flags.ClearAndSelect
        self.list.selectionModel().setCurrentIndex(index, how)

    def _refresh(self) -> None:
        before, place = self.chosen, self.list.currentIndex().row()
        servers = self._link.snapshot.servers
        self.model.show(servers)
        self._apply_filter()
        self._tally.setText(pause.headline(self._link.snapshot))
        self._show_pause()
        if before and not self.chosen:
            self._keep_to(self.model.find(before.name))
        if not self.chosen:  # Where the chosen server has gone, its neighbour takes its place.
            self._keep_to(self.model.index(min(max(place, 0), len(servers) - 1)))
        if self.model.find(self._expected).isValid():
            self.choose(self._expected)
            self._expected = ""
        self.changed.emit()

    def _show_pause(self) -> None:
        if (is_paused := self._link.snapshot.is_paused) != self.model.is_paused:
            self.model.is_paused = is_paused
            self.list.viewport().update()
            self.pause.relabel(pause.action_words(self._link.snapshot))
            theme.set_icon(self.pause, "play" if is_paused else pause.PAUSED.icon)

    def _flip_pause(self) -> None:
        pause.set_paused(self._link, not self.model.is_paused)

    def _flip(self, server: ServerStatus) -> None:
        self._link.ask(SwitchServer(server.name, not server.definition.enabled))

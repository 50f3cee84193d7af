"""The list of lines: aligned columns, and an end that is followed until the user leaves it."""

import re
import time

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFontMetricsF,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QHeaderView, QTableView

from tray.timeline import ansi
from tray.timeline.pages import Row
from tray.timeline.reader import RIGHT_OF_WAY
from tray.ui import theme
from tray.ui.logs.feed import Feed
from tray.ui.logs.looks import Piece, look_of
from tray.ui.theme import GAP

NAME_CHARACTERS = 16
MARK_SIZE = 14
_DAY, _CLOCK = "%b %d ", "%H:%M:%S"


class LogView(QTableView):
    """A table for its scrolling, selection and accessibility, at no cost for each row."""

    following_changed = Signal()
    copy_wanted = Signal()

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed = feed
        self.following = True
        #: What is picked out in the text.
        self.needle = ""
        self.servers: list[str] = []
        self._widest = 0
        self.setAccessibleName("Log")
        self._font, self._bold = theme.mono_font(), theme.mono_font()
        self._bold.setBold(True)
        self._metrics = QFontMetricsF(self._font)
        self._height = round(self._metrics.height()) + 5
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self._height)
        self.horizontalHeader().hide()
        self.setModel(feed)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerItem)
        self.setTabKeyNavigation(False)
        self._widen = QTimer(self, singleShot=True)
        self._widen.timeout.connect(self._fit_width)
        self._bar = self.verticalScrollBar()
        self._bar.valueChanged.connect(self._judge_following)
        self._bar.rangeChanged.connect(self._keep_to_end)
        self.selectionModel().selectionChanged.connect(self._judge_following)
        feed.fetched.connect(self._fetched)
        feed.modelReset.connect(self._narrow)
        self._is_ours = False
        for begins in (feed.rowsAboutToBeRemoved, feed.modelAboutToBeReset):
            begins.connect(self._feed_moves)

    def follow(self) -> None:
        self.selectionModel().clear()
        self._bar.setValue(self._bar.maximum())
        self._judge_following()

    def selected(self) -> list[range]:
        spans = self.selectionModel().selection()
        found = (spans.at(number) for number in range(spans.count()))
        return sorted((range(it.top(), it.bottom() + 1) for it in found), key=lambda it: it.start)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_wanted.emit()
        elif event.key() in (Qt.Key.Key_End, Qt.Key.Key_Escape):
            self.follow()
        elif event.key() == Qt.Key.Key_Home:
            self.setCurrentIndex(self._feed.index(0))
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and not self.selected():
            self.setCurrentIndex(self._feed.index(self._on_screen().stop - 1))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would ask for every row."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        # The details have opened, and must not cover the line that they are about.
        if event.size().height() < event.oldSize().height() and self.selected():
            self.scrollTo(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (numbers := self._on_screen()):
            return
        selected = self.selected()
        rows = [self._feed.row(number) for number in numbers]
        is_today = time.localtime(rows[0].entry.time)[:3] == time.localtime()[:3]
        clock = _CLOCK if is_today else _DAY + _CLOCK
        names = [self.servers] * self._feed.is_merged + [list(self._feed.clients)]
        widths = [min(max(map(len, each), default=0), NAME_CHARACTERS) for each in names]
        top = self.rowViewportPosition(numbers.start)
        # Each stroke lets go of the interpreter, and would have to win it back from a search.
        with RIGHT_OF_WAY, QPainter(self.viewport()) as painter:
            for number, row in zip(numbers, rows, strict=True):
                is_selected = any(number in span for span in selected)
                self._paint_row(painter, top, row, clock, widths, is_selected)
                top += self._height

    def _on_screen(self) -> range:
        first = max(0, self.rowAt(0))
        fitting = self.viewport().height() // self._height + 1
        return range(first, min(self._feed.count, first + fitting))

    def _paint_row(
        self, painter: QPainter, top: int, row: Row, clock: str, widths: list[int], selected: bool
    ) -> None:
        look = look_of(row)
        if wash := "accent_soft" if selected else look.wash:
            painter.fillRect(0, top, self.viewport().width(), self._height, theme.colour(wash))
        scrolled = self.horizontalOffset()
        x = float(GAP - scrolled)
        names = [row.server] * self._feed.is_merged + [ansi.plain(look.entry.client)]
        cells = [time.strftime(clock, time.localtime(look.entry.time)), *names]
        letter = self._metrics.horizontalAdvance("0")
        for text, width in zip(cells, [len(cells[0]), *widths], strict=True):
            if row.is_first:
                cut = text if len(text) <= width else f"{text[: width - 1]}…"
                self._paint_piece(painter, x, top, Piece(cut, theme.colour("muted")))
            x += width * letter + 1.5 * GAP * bool(width)
        if look.mark:
            mark = theme.pixmap(*look.mark, MARK_SIZE, self.devicePixelRatio())
            painter.drawPixmap(round(x), top + (self._height - MARK_SIZE) // 2, mark)
        x += MARK_SIZE + GAP
        self._paint_hits(painter, x, top, "".join(piece.text for piece in look.pieces))
        for piece in look.pieces:
            x += self._paint_piece(painter, x, top, piece)
        if (width := round(x + scrolled + GAP)) > self._widest:
            self._widest = width
            self._widen.start()

    def _paint_piece(self, painter: QPainter, x: float, top: int, piece: Piece) -> float:
        width = self._metrics.horizontalAdvance(piece.text)
        if piece.background:
            painter.fillRect(QRectF(x, top + 1, width, self._height - 2), piece.background)
        painter.setFont(self._bold if piece.bold else self._font)
        painter.setPen(piece.ink)
        baseline = top + (self._height - self._metrics.height()) / 2 + self._metrics.ascent()
        painter.drawText(QPointF(x, round(baseline)), piece.text)
        return width

    def _paint_hits(self, painter: QPainter, x: float, top: int, text: str) -> None:
        if not self.needle:
            return
        glow = theme.colour("accent")
        glow.setAlphaF(0.55 if theme.current.dark else 0.25)
        end = 0
        for hit in re.finditer(f"(?:{re.escape(self.needle)})+", text, re.IGNORECASE):
            x += self._metrics.horizontalAdvance(text[end : hit.start()])
            width = self._metrics.horizontalAdvance(hit[0])
            painter.fillRect(QRectF(x, top + 2, width, self._height - 4), glow)
            x, end = x + width, hit.end()

    def _narrow(self) -> None:
        self._widest = 0
        self._fit_width()

    def _fit_width(self) -> None:
        """As wide as the widest line that has been on screen."""
        self.horizontalHeader().setMinimumSectionSize(self._widest)

    def _feed_moves(self) -> None:
        """Until the read is shown, the scroll bar moves without the user."""
        self._is_ours = True

    def _fetched(self) -> None:
        self._is_ours = True
        self.updateGeometries()
        self._keep_to_end()
        self._is_ours = False
        self.viewport().update()

    def _keep_to_end(self) -> None:
        if self.following:
            self._bar.setValue(self._bar.maximum())

    def _judge_following(self) -> None:
        at_end = self._is_ours or self._bar.value() == self._bar.maximum()
        following = at_end and not self.selectionModel().hasSelection()
        if following != self.following:
            self.following = following
            self.following_changed.emit()

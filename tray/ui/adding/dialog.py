"""The dialog itself: which page is shown, what its buttons do, and the step under way."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from tray.sources.drafts import Draft
from tray.system.errors import Refusal
from tray.ui.adding.destinations import Destinations
from tray.ui.adding.review import Review
from tray.ui.adding.saving import Report, Saving
from tray.ui.adding.ticket import Ticket
from tray.ui.adding.ways import Ways
from tray.ui.clients.directory import Directory
from tray.ui.dialogs import Dialog
from tray.ui.drops import Drop, accept_drag, dropped
from tray.ui.engine import EngineLink
from tray.ui.layouts import Grow, column, row
from tray.ui.widgets import Button, Label
from tray.ui.words import counted
from tray.ui.worker import Worker

SIZE = (780, 680)
PROGRESS_STEPS = 1000


class AddDialog(Dialog):
    #: A `Saving` is about to start.
    saving_made = Signal(object)

    def __init__(self, window: QWidget, link: EngineLink) -> None:
        self._pages = QStackedWidget()
        self._doing = Label(role="muted", wrap=True)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._progress = QWidget()
        super().__init__(window, "Add server", "Continue", self._pages, self._progress)
        line = row(Grow(column(self._doing, self._bar, gap=4)), Button("Stop", self._stop), gap=12)
        self._progress.setLayout(line)
        self._progress.hide()
        self._back = Button("Back", self._go_back, "quiet")
        self.buttons.insertWidget(0, self._back)
        self._link = link
        self._worker = Worker(self, "test output")
        self._ticket = Ticket(link, self)
        self._ticket.progressed.connect(self._show_progress)
        self._ticket.refused.connect(self._complain)
        self._saving: Saving | None = None
        self._is_halted = False
        self.review: Review | None = None
        self.ways = Ways(self._ticket)
        self.ways.found.connect(self._open_review)
        self.ways.changed.connect(self._revised)
        self._advance(self.ways)
        self.ways.box.setFocus()
        self.setAcceptDrops(True)
        self.finished.connect(self._discard)
        self.fit(*SIZE)

    def take(self, drop: Drop) -> None:
        if len(drop.paths) > 1:
            self._complain("Drop one file or folder at a time.")
        elif drop.paths:
            self.ways.take_path(drop.paths[0])
        else:
            self.ways.take_text(drop.text)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self._pages.currentWidget() is self.ways:  # Later, a slip would lose what was typed.
            accept_drag(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.take(dropped(event))

    def submit(self) -> None:
        page = self._pages.currentWidget()
        if not self.review:
            self.ways.go_on()
        elif isinstance(page, Destinations):
            self._save(self.review, page)
        else:
            self._ask_where(self.review)

    def _open_review(self, drafts: list[Draft], one_of: bool) -> None:
        self.review = Review(self._ticket, self._worker, drafts, one_of)
        self.review.changed.connect(self._revised)
        self._advance(self.review)

    def _ask_where(self, review: Review) -> None:
        try:
            review.check()
        except Refusal as refusal:
            self._complain(str(refusal))
            return
        self._ticket.stop()
        listings = Directory.of(self._link).listings.values()
        self._advance(Destinations(listings, list(review.chosen().values())))

    def _save(self, review: Review, page: Destinations) -> None:
        self._is_halted = False
        self._saving = saving = Saving(self._link, self._ticket.id, review.chosen(), page.ticked())
        saving.began.connect(self._began)
        saving.saved.connect(review.mark_saved)
        saving.halted.connect(self._halted)
        saving.ended.connect(self._ended)
        self.saving_made.emit(saving)
        saving.save_next()

    def _began(self, number: int, share: float) -> None:
        if self.review:
            self._show_progress(f"Adding {self.review.list.item(number).text()}…", share or None)

    def _halted(self, number: int, why: str) -> None:
        self._saving, self._is_halted = None, True
        self._show_progress("", None)
        self._go_back()
        if self.review:
            self.review.list.setCurrentRow(number)
        self._complain(why)

    def _ended(self, _: Report) -> None:
        self._saving = None
        if not self._is_halted:
            self.accept()

    def _advance(self, page: QWidget) -> None:
        self._pages.setCurrentIndex(self._pages.addWidget(page))
        page.setFocus()
        self._revised()

    def _go_back(self) -> None:
        self._ticket.stop()
        page = self._pages.currentWidget()
        if page is self.review:
            self.review = None
        assert page is not None
        self._pages.removeWidget(page)
        page.deleteLater()
        self._pages.setCurrentIndex(self._pages.count() - 1)
        self._revised()

    def _stop(self) -> None:
        (self._saving or self._ticket).stop()

    def _complain(self, why: str) -> None:
        self.problem.say(why, "danger")

    def _show_progress(self, text: str, fraction: float | None) -> None:
        if text and not (self._saving or self._ticket.is_busy):
            return  # Of a step that has been stopped.
        self._doing.setText(text)
        self._bar.setRange(0, 0 if fraction is None else PROGRESS_STEPS)
        self._bar.setValue(round((fraction or 0) * PROGRESS_STEPS))
        self._progress.setVisible(bool(text))
        if text:
            self.problem.hide()
        self._refresh()

    def _revised(self) -> None:
        self.problem.hide()
        self._refresh()

    def _refresh(self) -> None:
        page, action = self._pages.currentWidget(), "Continue"
        count = len(self.review.chosen()) if self.review else 0
        if page is self.ways:
            title, can_go_on = "Add server", self.ways.can_continue and not self._ticket.is_busy
        elif isinstance(page, Review):
            title, can_go_on = page.title, bool(count)
        else:
            title = f"Which clients should have {'it' if count == 1 else 'them'}?"
            action, can_go_on = "Add" if count == 1 else f"Add {counted(count)}", not self._saving
        self.heading.setText(title)
        self.action.relabel(action)
        self.action.setEnabled(can_go_on)
        self._back.setVisible(page is not self.ways)
        for widget in (self._back, self._pages):
            widget.setDisabled(bool(self._saving))

    def _discard(self) -> None:
        if self._saving:
            self._saving.stop()
        self._ticket.end()
        self._worker.close(wait=True)

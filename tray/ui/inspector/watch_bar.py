"""The subscription to a resource: a switch, and what has been heard."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from tray.ui.inspector.inputs import Note, one_line
from tray.ui.inspector.offers import Key, Offer
from tray.ui.inspector.reports import Call, Ending
from tray.ui.inspector.values import text_at
from tray.ui.layouts import row
from tray.ui.widgets import Button
from tray.ui.words import counted

TICK_MS = 200


class WatchBar(QWidget):
    def __init__(self, begin: Callable[[], Call | None]) -> None:
        super().__init__()
        self._begin = begin
        self._offer: Offer | None = None
        self._watches: dict[Key, Call] = {}
        self.button = Button("Subscribe", self._flip, tip="Hear when this resource changes")
        #: For the owner to place, where a sentence has room.
        self.note = Note()
        self._ticker = QTimer(self, interval=TICK_MS)
        self._ticker.timeout.connect(self._refresh)
        self.setLayout(row(self.button))

    def show_offer(self, offer: Offer | None) -> None:
        self._offer = offer
        self._refresh()

    def forget(self) -> None:
        self._watches.clear()

    def _flip(self) -> None:
        if not self._offer:
            return
        watch = self._watches.pop(self._offer.key, None)
        if watch and not watch.outcome:
            watch.cancel()
        elif watch := self._begin():
            self._watches[self._offer.key] = watch
        self._refresh()

    def _refresh(self) -> None:
        watch = self._watches.get(self._offer.key) if self._offer else None
        live = bool(watch and not watch.outcome)
        self.button.relabel("Unsubscribe" if live else "Subscribe")
        self.note.say(_state(watch) if watch else "")
        if live:
            self._ticker.start()
        else:
            self._ticker.stop()


def _state(watch: Call) -> str:
    if outcome := watch.outcome:
        if outcome.ending is Ending.CANCELLED:
            return "The subscription ended with the connection."
        return one_line(outcome.remark or text_at(outcome.body, "message"), 200)
    if not (progress := watch.progress):
        return "Subscribing…"
    if not progress.done:
        return "Subscribed. No changes yet."
    return f"Changed {counted(int(progress.done), 'time')}, last at {progress.message}."

"""One opening of the dialog as the engine knows it, and the one step that is under way."""

import uuid
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from tray.control.adding import AddingProgress, CancelAdding, EndAdding, TrialLogged
from tray.control.calls import Event, Request
from tray.ui.engine import EngineLink

T = TypeVar("T")


class Ticket(QObject):
    #: What is under way, and how far it has come or None. No text: nothing is.
    progressed = Signal(str, object)
    #: The timeline in this folder has grown.
    logged = Signal(str)
    #: The step under way was stopped, and neither of its callbacks will be called.
    stopped = Signal()
    #: The sentence of a refusal that its step did not ask to handle.
    refused = Signal(str)

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self.link = link
        self.id = uuid.uuid4().hex
        #: Stands for the step under way. The answer to any other is no longer wanted.
        self._step: object = None
        self._cancels = 0
        self._held: Callable[[], None] | None = None
        link.heard.connect(self._hear)

    @property
    def is_busy(self) -> bool:
        return self._step is not None

    def run(
        self,
        text: str,
        request: Request[T],
        done: Callable[[T], object],
        refused: Callable[[str], object] | None = None,
    ) -> None:
        """It takes the place of the step under way."""
        self.stop()
        self._step = step = object()
        self.progressed.emit(text, None)

        def end(then: Callable[[], object]) -> None:
            if self._step is step:
                self._step = None
                self.progressed.emit("", None)
                then()

        def send() -> None:
            self.link.ask(
                request,
                lambda result: end(lambda: done(result)),
                lambda why: end(lambda: (refused or self.refused.emit)(why)),
            )

        self._held = send
        self._release()

    def stop(self) -> None:
        if self.is_busy:
            self._step = self._held = None
            self._cancels += 1
            self.link.ask(CancelAdding(self.id), self._cancelled, self._cancelled)
            self.progressed.emit("", None)
            self.stopped.emit()

    def end(self) -> None:
        self._step = self._held = None
        # A refusal means that the engine has gone, and the ticket with it.
        self.link.ask(EndAdding(self.id), refused=lambda _: None)

    def _cancelled(self, _: object) -> None:
        self._cancels -= 1
        self._release()

    def _release(self) -> None:
        """A cancel that is still on its way would take the new step for the old one."""
        if self._held and not self._cancels:
            send, self._held = self._held, None
            send()

    def _hear(self, event: Event) -> None:
        if isinstance(event, AddingProgress) and event.ticket == self.id:
            self.progressed.emit(event.text, event.fraction)
        elif isinstance(event, TrialLogged) and event.ticket == self.id and not self._cancels:
            self.logged.emit(event.folder)

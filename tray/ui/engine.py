"""The window's line to the engine. All waiting happens on two threads; answers come as signals."""

import itertools
import queue
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from tray.control.calls import Event, Request
from tray.control.client import Answer, Control, EngineGone
from tray.control.servers import Changed, Stopping, Watch
from tray.control.status import Snapshot
from tray.system.errors import Refusal
from tray.system.home import Home

T = TypeVar("T")

#: Between tries to reach an engine that will not start.
RETRY_SECONDS = 3.0
#: Only an engine that is still starting makes closing take this long.
CLOSE_SECONDS = 2.0

_Waiting = tuple[Request[Any], Callable[[Any], None] | None, Callable[[str], None] | None]


class EngineLink(QObject):
    """Connects, starting an engine if there is none, and again whenever the engine goes."""

    #: `snapshot` has a new value.
    changed = Signal()
    #: Any `Event` from the engine.
    heard = Signal(object)
    #: Linked to an engine, for the first time or anew: ask again for whatever you follow.
    linked = Signal()
    #: The sentence of a refusal that nobody asked to handle, or of an engine that will not start.
    refused = Signal(str)
    #: What came of a request, where the view that made it is no longer there to say.
    told = Signal(str)

    _arrived = Signal(object)

    def __init__(self, home: Home) -> None:
        super().__init__()
        self.home = home
        self.snapshot = Snapshot()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, _Waiting] = {}
        self._outbox: queue.SimpleQueue[tuple[int, Request[Any]] | None] = queue.SimpleQueue()
        self._control: Control | None = None
        self._closed = threading.Event()
        self._arrived.connect(self._dispatch, Qt.ConnectionType.QueuedConnection)
        self._reader = threading.Thread(target=self._keep_linked, name="engine link", daemon=True)

    def start(self) -> None:
        self._reader.start()

    def close(self) -> None:
        self._closed.set()
        if control := self._control:
            control.hang_up()
        # The thread must not send a signal from an object that is being destroyed.
        if self._reader.is_alive():
            self._reader.join(CLOSE_SECONDS)

    def ask(
        self,
        request: Request[T],
        done: Callable[[T], None] | None = None,
        refused: Callable[[str], None] | None = None,
    ) -> None:
        """One of the two is called later, on the GUI thread."""
        number = next(self._numbers)
        self._waiting[number] = (request, done, refused)
        self._outbox.put((number, request))

    def _keep_linked(self) -> None:
        while not self._closed.is_set():
            try:
                self._control = control = Control(self.home)
            except Refusal as refusal:
                self._arrived.emit(refusal)
                self._closed.wait(RETRY_SECONDS)
                continue
            with control:
                self._serve(control)

    def _serve(self, control: Control) -> None:
        sent: set[int] = set()
        writer = threading.Thread(target=self._write, args=(control, sent), daemon=True)
        try:
            self._arrived.emit(control.ask(Watch()))
        except Refusal:
            return
        writer.start()
        try:
            while not self._closed.is_set():
                item = control.receive()
                if isinstance(item, Answer):
                    sent.discard(item.number)
                self._arrived.emit(item)
                if isinstance(item, Stopping):
                    self._closed.set()
        except EngineGone:
            pass
        finally:
            self._outbox.put(None)
            writer.join()
        for number in sent:
            self._arrived.emit(Answer(number, refusal=str(EngineGone())))

    def _write(self, control: Control, sent: set[int]) -> None:
        while item := self._outbox.get():
            sent.add(item[0])
            control.send(*item)

    def _dispatch(self, item: Snapshot | Event | Answer | Refusal) -> None:
        if isinstance(item, Snapshot | Changed):
            self.snapshot = item.snapshot if isinstance(item, Changed) else item
            self.changed.emit()
        if isinstance(item, Snapshot):
            self.linked.emit()
        elif isinstance(item, Event):
            self.heard.emit(item)
        elif isinstance(item, Refusal):
            self.refused.emit(str(item))
        else:
            request, done, refused = self._waiting.pop(item.number)
            if item.refusal is not None:
                (refused or self.refused.emit)(item.refusal)
            elif done:
                done(request.read_result(item.result))

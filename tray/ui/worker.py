"""Slow work, kept off the GUI thread."""

import contextlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

T = TypeVar("T")


class Worker(QObject):
    """With one thread, jobs run in the order given. Each is finished before the program ends."""

    _posted = Signal(object)

    def __init__(self, parent: QObject, name: str, threads: int = 1) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(threads, name)
        self._is_open = True
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(self, owner: QObject, job: Callable[[], T], done: Callable[[T], object]) -> Future[T]:
        """`done` is called on the GUI thread, unless `owner` has been deleted by then."""

        def finish() -> None:
            if not future.cancelled() and isValid(owner):
                done(future.result())

        future: Future[T] = self._pool.submit(job) if self._is_open else Future()
        future.add_done_callback(lambda _: self.post(finish))
        return future

    def post(self, action: Callable[[], object]) -> None:
        """From any thread: run `action` on the GUI thread."""
        with contextlib.suppress(RuntimeError):  # Qt has deleted this object.
            self._posted.emit(action)

    def close(self, *, wait: bool = False) -> None:
        """Nothing more is started or delivered."""
        self._is_open = False
        self._pool.shutdown(wait)

    def _deliver(self, action: Callable[[], object]) -> None:
        if self._is_open:
            action()

"""Slow work, kept off the GUI thread."""

import contextlib
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from tray.ui.inspector.checker import Checker, Verdict

T = TypeVar("T")


class Background(QObject):
    """Each `done` is called on the GUI thread, unless its owner has been deleted by then."""

    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # Checks have a thread to themselves, so that a slow schema holds up no picture.
        self._checks = ThreadPoolExecutor(1, "inspector checks")
        self._jobs = ThreadPoolExecutor(1, "inspector jobs")
        self._checker = Checker()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def post(self, action: Callable[[], object]) -> None:
        """From any thread: run `action` on the GUI thread."""
        with contextlib.suppress(RuntimeError):  # Qt has deleted this object.
            self._posted.emit(action)

    def run(self, owner: QObject, job: Callable[[], T], done: Callable[[T], object]) -> Future[T]:
        return self._submit(self._jobs, owner, job, done)

    def check(
        self, owner: QObject, schema: Any, value: Any, done: Callable[[Verdict], object]
    ) -> Future[Verdict]:
        return self._submit(self._checks, owner, partial(self._checker.check, schema, value), done)

    def scratch_folder(self) -> Path:
        """Private to this user, and removed by `close`."""
        self._scratch = self._scratch or tempfile.TemporaryDirectory(
            prefix="mcp-tray-", ignore_cleanup_errors=True
        )
        return Path(self._scratch.name)

    def rest(self) -> None:
        """End the checker's process. The next check starts another."""
        if not self._closed:
            self._checker.interrupt()
            self._checks.submit(self._checker.close)

    def close(self) -> None:
        self.rest()
        self._closed = True
        self._checks.shutdown(wait=False)
        self._jobs.shutdown(wait=False)
        if self._scratch:
            self._scratch.cleanup()

    def _submit(
        self,
        pool: ThreadPoolExecutor,
        owner: QObject,
        job: Callable[[], T],
        done: Callable[[T], object],
    ) -> Future[T]:
        def finish() -> None:
            if not future.cancelled() and shiboken6.isValid(owner):
                done(future.result())

        future: Future[T] = Future() if self._closed else pool.submit(job)
        future.add_done_callback(lambda _: self.post(finish))
        return future

    def _deliver(self, action: Callable[[], object]) -> None:
        if not self._closed:
            action()

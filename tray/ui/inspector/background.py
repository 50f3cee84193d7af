"""The inspector's worker, which also checks values against schemas and has a scratch folder."""

import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from tray.ui.inspector.checker import Checker, Verdict
from tray.ui.worker import Worker


class Background(Worker):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, "inspector jobs")
        # Checks have a thread to themselves, so that a slow schema holds up no picture.
        self._checks = Worker(self, "inspector checks")
        self._checker = Checker()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def check(
        self, owner: QObject, schema: Any, value: Any, done: Callable[[Verdict], object]
    ) -> Future[Verdict]:
        return self._checks.run(owner, partial(self._checker.check, schema, value), done)

    def scratch_folder(self) -> Path:
        """Private to this user, and removed by `close`."""
        self._scratch = self._scratch or tempfile.TemporaryDirectory(
            prefix="mcp-tray-", ignore_cleanup_errors=True
        )
        return Path(self._scratch.name)

    def rest(self) -> None:
        """End the checker's process. The next check starts another."""
        if self._is_open:
            self._checker.interrupt()
            self._checks.run(self, self._checker.close, lambda _: None)

    def close(self, *, wait: bool = False) -> None:
        self.rest()
        self._checks.close(wait=wait)
        super().close(wait=wait)
        if self._scratch:
            self._scratch.cleanup()

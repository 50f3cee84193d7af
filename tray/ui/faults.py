"""Errors that nothing expected, on any thread: each is logged, and the user is told."""

import contextlib
import sys
import threading
import time
import traceback
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

import tray
from tray.system.files import write_atomically
from tray.system.home import Home

#: The oldest text is dropped.
LOG_BYTES = 256 * 1024
#: Of one traceback. Its middle is dropped.
REPORT_CHARACTERS = 16_000
SUMMARY_CHARACTERS = 300


class Faults(QObject):
    #: On the GUI thread: a line that names the error, and its whole report.
    happened = Signal(str, str)

    _caught = Signal(str, str)

    def __init__(self, home: Home) -> None:
        super().__init__()
        self.path = Path(home / "window.log")
        # Re-entrant, since a finaliser may fail in the middle of a report.
        self._writing = threading.RLock()
        self._last = ""
        # Queued on the GUI thread too: the error may have come in the middle of painting.
        self._caught.connect(self.happened, Qt.ConnectionType.QueuedConnection)

    def catch_all(self) -> None:
        """Qt hands the errors of slots and event handlers to the first of these."""
        sys.excepthook = lambda kind, error, trace: self.report(error)
        threading.excepthook = lambda failure: self.report(failure.exc_value)
        sys.unraisablehook = lambda failure: self.report(failure.exc_value)

    def report(self, error: BaseException | None) -> None:
        if error is None or isinstance(error, SystemExit):
            return
        text = "".join(traceback.format_exception(error))
        if len(text) > REPORT_CHARACTERS:
            text = f"{text[: REPORT_CHARACTERS // 2]}\n…\n{text[-REPORT_CHARACTERS // 2 :]}"
        heading = f"{time.strftime('%Y-%m-%d %H:%M:%S')} MCP Tray {tray.__version__} {sys.platform}"
        report = f"{heading}\n{text}\n"
        with self._writing:
            if text != self._last:  # One that comes with every repaint must not push out the rest.
                self._last = text
                self._log(report)
        with contextlib.suppress(RuntimeError):  # The program is ending, and Qt has gone.
            self._caught.emit(summary(error), report)

    def _log(self, report: str) -> None:
        """At once, as the program may not live long. If it fails, the window still has the text."""
        with contextlib.suppress(OSError):
            before = self.path.read_bytes() if self.path.exists() else b""
            content = before + report.encode(errors="backslashreplace")
            write_atomically(self.path, content[-LOG_BYTES:], durable=False)
        if sys.stderr:  # A windowed program on Windows has none.
            with contextlib.suppress(OSError, ValueError):
                sys.stderr.write(report)


def summary(error: BaseException) -> str:
    return " ".join("".join(traceback.format_exception_only(error)).split())[:SUMMARY_CHARACTERS]

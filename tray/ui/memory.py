"""What the window remembers from one launch to the next."""

from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace
from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtWidgets import QWidget

from tray.catalog.stored import StoredFile
from tray.system.errors import Refusal
from tray.system.home import Home
from tray.ui.chores import Chores

FORMAT = 1
#: After the last resize. Saving only on leaving would lose the size at a logout.
SETTLE_MILLISECONDS = 500


class Kept(msgspec.Struct, frozen=True):
    #: While it is not maximised.
    size: tuple[int, int] | None = None
    maximised: bool = False
    welcomed: bool = False


class Memory(QObject):
    def __init__(self, home: Home, window: QWidget, chores: Chores) -> None:
        super().__init__(window)
        self._window = window
        self._chores = chores
        self._file = StoredFile(Path(home / "window.json"), Kept, FORMAT, durable=False)
        try:
            self.kept = self._file.load() or Kept()  # A few bytes, which the first paint needs.
        except Refusal:  # Not a first run. If the file is still in the way, saving says so.
            self.kept = Kept(welcomed=True)
        if self.kept.size:
            room = window.screen().availableSize()
            width, height = (max(side, 0) for side in self.kept.size)
            window.resize(QSize(min(width, room.width()), min(height, room.height())))
        if self.kept.maximised:
            window.setWindowState(Qt.WindowState.WindowMaximized)
        self._settled = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        self._settled.timeout.connect(self._note_size)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_change = event.type() in (QEvent.Type.Resize, QEvent.Type.WindowStateChange)
        if is_change and self._window.isVisible():
            self._settled.start()
        return False

    def note_welcome(self) -> None:
        self._keep(replace(self.kept, welcomed=True))

    def flush(self) -> None:
        if self._settled.isActive():
            self._settled.stop()
            self._note_size()

    def _note_size(self) -> None:
        window, size = self._window, self.kept.size
        if not (window.isMaximized() or window.isFullScreen()):
            size = (window.width(), window.height())
        self._keep(replace(self.kept, size=size, maximised=window.isMaximized()))

    def _keep(self, kept: Kept) -> None:
        if kept != self.kept:
            self.kept = kept
            self._chores.run(partial(self._file.save, kept))

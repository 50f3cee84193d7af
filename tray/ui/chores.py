"""The app's own file and registry work: off the GUI thread, and in the order given."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject

from tray.system.errors import Refusal
from tray.ui.engine import EngineLink

if TYPE_CHECKING:
    from tray.ui.worker import Worker

T = TypeVar("T")


class Chores(QObject):
    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self._link = link

    @cached_property
    def _worker(self) -> "Worker":
        from tray.ui.worker import Worker  # Thread pools are slow to import.

        return Worker(self, "chores")

    def run(
        self,
        job: Callable[[], T],
        done: Callable[[T], object] | None = None,
        refused: Callable[[str], object] | None = None,
        owner: QObject | None = None,
    ) -> None:
        """As `EngineLink.ask`, but neither is called once `owner` has gone.

        A job that has been given is finished before the program ends.
        """

        def attempt() -> T | Refusal:
            try:
                return job()
            except Refusal as refusal:
                return refusal

        def finish(result: T | Refusal) -> None:
            if isinstance(result, Refusal):
                (refused or self._link.refused.emit)(str(result))
            elif done:
                done(result)

        self._worker.run(owner or self, attempt, finish)

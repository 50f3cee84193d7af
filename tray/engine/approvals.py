"""Calls that wait for the user's word, and the pause that holds for all servers."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tray.catalog.stored import StoredFile
from tray.control.status import Question
from tray.system.errors import Refusal

if TYPE_CHECKING:
    from tray.engine.core import Engine

PAUSE_FORMAT = 1
#: Claude Desktop gives up on a call after 60 s, and should hear our reason first.
ANSWER_SECONDS = 50.0
#: The user must be able to read all that they allow.
ARGUMENT_BYTES = 1 << 20
WAITING = 50

NO_SCREEN = "the MCP Tray app is not open, so nobody could be asked. Open it and try again."


class _Waiting(msgspec.Struct, frozen=True):
    question: Question
    #: Called with the reason for refusing, or with "" to let the call go ahead.
    decide: Callable[[str], None]
    timer: asyncio.TimerHandle


class Approvals:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._screens = 0
        # Not from 1: a window that has reconnected must not answer another engine's question.
        self._numbers = itertools.count(time.time_ns() // 1000)
        self._waiting: dict[int, _Waiting] = {}
        self._pause = StoredFile(Path(engine.home / "paused.json"), bool, PAUSE_FORMAT)
        self.is_paused = True  # If the file cannot be read, that may be what it said.
        with contextlib.suppress(Refusal):
            self.is_paused = bool(self._pause.load())

    @property
    def questions(self) -> tuple[Question, ...]:
        return tuple(waiting.question for waiting in self._waiting.values())

    def pause(self, paused: bool) -> None:
        self._pause.save(paused)
        self.is_paused = paused
        self._engine.changed()

    def add_screen(self) -> None:
        self._screens += 1

    def remove_screen(self) -> None:
        self._screens -= 1
        for number in [] if self._screens else list(self._waiting):
            self.settle(number, NO_SCREEN)

    def obstacle(self, arguments: bytes) -> str:
        """Why nobody can be asked about a call. It follows "needs your permission, but"."""
        if not self._screens:
            return NO_SCREEN
        if len(arguments) > ARGUMENT_BYTES:
            return "its arguments are too long to show (over 1 MiB)."
        return "too many calls are waiting for it already." if len(self._waiting) >= WAITING else ""

    def ask(
        self, server: str, client: str, tool: str, arguments: str, decide: Callable[[str], None]
    ) -> int:
        number = next(self._numbers)
        question = Question(number, server, client, tool, arguments, time.time() + ANSWER_SECONDS)
        late = f"nobody answered within {ANSWER_SECONDS:g} seconds."
        timer = asyncio.get_running_loop().call_later(ANSWER_SECONDS, self.settle, number, late)
        self._waiting[number] = _Waiting(question, decide, timer)
        self._engine.changed()
        return number

    def settle(self, number: int, obstacle: str) -> None:
        if waiting := self.withdraw(number):
            waiting.decide(obstacle)

    def withdraw(self, number: int) -> _Waiting | None:
        if waiting := self._waiting.pop(number, None):
            waiting.timer.cancel()
            self._engine.changed()
        return waiting

"""What has been seen of a server. It outlives the engine, which comes and goes with its users."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec

from tray.catalog.stored import StoredFile
from tray.control.status import Diagnosis
from tray.protocol.messages import Message
from tray.protocol.standin import Known
from tray.system.errors import Refusal
from tray.system.home import Home

FORMAT = 1
#: An opening brings several things to remember, which then share one write.
SAVE_SECONDS = 0.2
#: The counts of calls can wait longer.
COUNT_SECONDS = 30.0

#: Of a server at a web address: the browser has never opened for it; it has; we have its tokens.
SignIn = Literal["", "offered", "held"]


class _Stored(msgspec.Struct):
    known: Known = msgspec.field(default_factory=Known)
    failure: Diagnosis | None = None
    #: How often each tool has been called.
    calls: dict[str, int] = {}
    sign_in: SignIn = ""


class Seen:
    def __init__(self, home: Home, server: str) -> None:
        self._file = StoredFile(
            Path(home / "seen", f"{server}.json"), _Stored, FORMAT, durable=False
        )
        self._stored = _Stored()
        self._saving: asyncio.TimerHandle | None = None
        #: Why the file could not be read.
        self.trouble = ""
        try:
            self._stored = self._file.load() or self._stored
        except Refusal as refusal:
            self.trouble = str(refusal)
        self.known = self._stored.known
        self.calls = self._stored.calls

    @property
    def failure(self) -> Diagnosis | None:
        return self._stored.failure

    @failure.setter
    def failure(self, diagnosis: Diagnosis | None) -> None:
        if diagnosis != self._stored.failure:
            self._stored.failure = diagnosis
            self._save_within(SAVE_SECONDS)

    @property
    def sign_in(self) -> SignIn:
        return self._stored.sign_in

    @sign_in.setter
    def sign_in(self, standing: SignIn) -> None:
        if standing != self._stored.sign_in:
            self._stored.sign_in = standing
            self._save_within(SAVE_SECONDS)

    def learn(
        self, request: Message, answer: Message, masked: Callable[[Any], Any], audience: str
    ) -> None:
        if self.known.learn(request, answer, masked, audience):
            self._save_within(SAVE_SECONDS)

    def count_call(self, tool: str) -> None:
        self.calls[tool] = self.calls.get(tool, 0) + 1
        self._save_within(COUNT_SECONDS)

    def save(self) -> None:
        if self._saving:
            self._saving.cancel()
            self._saving = None
            with contextlib.suppress(Refusal):  # It is a convenience, and can be learnt again.
                self._file.save(self._stored)

    def forget(self) -> None:
        with contextlib.suppress(OSError):
            self._file.path.unlink()

    def _save_within(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if not self._saving or self._saving.when() > loop.time() + seconds:
            if self._saving:
                self._saving.cancel()
            self._saving = loop.call_later(seconds, self.save)

"""A blocking client of the control interface."""

import contextlib
from typing import Any, Self, TypeVar

import msgspec

from tray.control.calls import Event, Request, pack, unpack
from tray.link import open_link
from tray.protocol import frames
from tray.system.errors import Refusal
from tray.system.home import Home

T = TypeVar("T")


class EngineGone(Refusal):
    def __init__(self) -> None:
        super().__init__("MCP Tray's engine stopped before it answered. Try again.")


class Answer(msgspec.Struct, frozen=True):
    number: int
    result: bytes = b""
    refusal: str | None = None


class Control:
    """Starts an engine if there is none. Requests are carried out in this process's name: with
    its environment and its working folder. One thread may send while another receives."""

    def __init__(self, home: Home) -> None:
        self._link = open_link(home)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._link.close()

    def ask(self, request: Request[T]) -> T:
        """Wait for the result, passing over any events."""
        self.send(0, request)
        while not isinstance(answer := self.receive(), Answer):
            pass
        if answer.refusal is not None:
            raise Refusal(answer.refusal)
        return request.read_result(answer.result)

    def send(self, number: int, request: Request[Any]) -> None:
        with contextlib.suppress(OSError):  # `receive` reports the loss.
            self._link.send(frames.REQUEST, number, pack(request))

    def receive(self) -> Answer | Event:
        while frame := self._link.receive():
            kind, number, payload = frame
            if kind == frames.RESULT:
                return Answer(number, payload)
            if kind == frames.REFUSAL:
                return Answer(number, refusal=payload.decode())
            if isinstance(event := unpack(payload), Event):
                return event
        raise EngineGone

    def hang_up(self) -> None:
        """Make a `receive` on another thread return."""
        self._link.hang_up()

"""One process of a server: its pipes, its end, and the ladder that stops it."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import cast

from tray.engine.instance import Exit, Instance, Reader
from tray.engine.journal import Output
from tray.engine.launch import Launch
from tray.protocol import eras, messages
from tray.protocol.lines import MESSAGE_BYTES, LineSplitter, Overlong
from tray.protocol.messages import Message
from tray.system.tree import Tree

#: For each step of stopping: after the end of its input, and after SIGTERM.
STEP_SECONDS = 1.5
#: After SIGTERM, npx takes back a half-done download, but only once its present step is over.
ROLLBACK_SECONDS = 30.0
#: For the last output of a process that has ended. A detached child may hold the pipes for ever.
DRAIN_SECONDS = 0.5
#: Requests are bounded before they get here, so only a process that has stopped reading hits this.
INPUT_BYTES = 2 * MESSAGE_BYTES + (1 << 20)
#: Small enough that a read full of tiny lines holds up no other connection.
READ_BYTES = 64 << 10
#: When one read of log text costs this much, its pipe rests for that many times as long. So a
#: server that prints without limit is slowed, and the others are not.
FLOOD_SECONDS, FLOOD_REST = 0.001, 9


class ServerProcess(Instance, asyncio.SubprocessProtocol):
    _transport: asyncio.SubprocessTransport
    _input: asyncio.WriteTransport

    def __init__(self, reader: Reader, output: Output, ended: Callable[[Exit], None]) -> None:
        super().__init__(reader, output, ended)
        self._lines = LineSplitter()
        self._tree = Tree()
        self._unwritten = 0
        self._fault = ""
        #: Those still open, and those that we are not reading for a moment.
        self._outputs: dict[int, asyncio.ReadTransport] = {}
        self._resting: set[int] = set()
        self._is_held = False
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()

    async def start(self, launch: Launch) -> None:
        try:
            await self._tree.spawn(lambda: self, launch.argv, launch.env, launch.cwd)
        except BaseException:
            self._tree.kill()
            raise
        self.pid = self._transport.get_pid()
        self.title = f"process {self.pid}"
        self.gone = asyncio.create_task(self._see_out())

    def write(self, line: bytes) -> None:
        waiting = self._input.get_write_buffer_size()
        if self._input.is_closing():
            self._unwritten += len(line)
        elif waiting > INPUT_BYTES:
            self._unwritten += len(line)
            self._give_up("stopped reading its input")
            self._input.close()
        else:
            self._input.write(line)
            if self._input.is_closing() and not waiting:  # The one write that was tried failed.
                self._unwritten += len(line)

    def hold_output(self, hold: bool) -> None:
        self._is_held = hold
        self._regulate()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._input = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        for fd in (1, 2):
            self._outputs[fd] = cast(asyncio.ReadTransport, self._transport.get_pipe_transport(fd))
            self._outputs[fd].max_size = READ_BYTES  # type: ignore[attr-defined]

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        began = time.thread_time()
        data = bytes(data)  # On Windows it comes as a bytearray.
        if fd == 2:
            self.output.stderr(data)
        elif b"{" not in data and (first := data.find(b"\n") + 1) not in (0, len(data)):
            end = data.rfind(b"\n") + 1  # Plain text, which need not be split line by line.
            self._take([*self._lines.feed(data[:first]), data[first:end]])
            self._lines.feed(data[end:])
        elif not self._take(self._lines.feed(data)):
            return
        if (spent := time.thread_time() - began) > FLOOD_SECONDS:
            self._resting.add(fd)
            self._regulate()
            asyncio.get_running_loop().call_later(spent * FLOOD_REST, self._end_rest, fd)

    def _end_rest(self, fd: int) -> None:
        self._resting.discard(fd)
        self._regulate()

    def _regulate(self) -> None:
        for fd, pipe in self._outputs.items():
            waits = fd in self._resting or (fd == 1 and self._is_held)
            (pipe.pause_reading if waits and not self.is_leaving else pipe.resume_reading)()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._take([self._lines.rest()])
        if fd != 0:
            del self._outputs[fd]
            if not self._outputs:
                self._drained.set()
        if fd != 2:
            self._give_up("closed its connection to the client")

    def process_exited(self) -> None:
        self._exited.set()
        self._over.set()

    def _give_up(self, fault: str) -> None:
        self._fault = self._fault or fault
        self._over.set()

    def _take(self, lines: list[bytes]) -> bool:
        """Whether any of it was junk."""
        junk = []
        for line in lines:
            if isinstance(line, Overlong):
                junk.append(b"[a line of more than 64 MiB]\n")
                if self._reader:
                    self._reader.overlong_from_server(line)
            elif b"{" not in line:
                junk.append(line)
            else:
                found, rest = _messages_in(messages.tidy(line))
                junk.append(rest)
                for message in found:
                    if self._reader:
                        self._reader.from_server(message)
        if text := b"".join(junk):
            self.output.stray(text)
        return bool(text)

    async def _see_out(self) -> None:
        await self._over.wait()
        self._regulate()
        if not self._reader:
            if self._onlookers:
                await asyncio.wait(self._onlookers, timeout=STEP_SECONDS)
            self._tree.release_input()
            self._input.close()
        by_itself = self._exited.is_set() or (self._is_polite and await _within(self._exited))
        if not by_itself:
            self._tree.terminate()
            seconds = ROLLBACK_SECONDS if self._may_be_downloading else STEP_SECONDS
            await _within(self._exited, seconds)
        self._tree.kill()
        if not self._exited.is_set():  # It may have left its group.
            with contextlib.suppress(ProcessLookupError):
                self._transport.kill()
            await _within(self._exited)
        await _within(self._drained, DRAIN_SECONDS)
        self.output.finish()
        unread = self._tree.unread_input() if self._drained.is_set() else 0
        self._tree.release_input()
        code = self._transport.get_returncode()
        if self._input.get_write_buffer_size():
            self._input.abort()
        self._transport.close()
        self._report(Exit(code or 0, unread + self._unwritten, "" if by_itself else self._fault))


def _messages_in(line: bytes) -> tuple[list[Message], bytes]:
    """The protocol on a line, and the rest."""
    if message := messages.parse(line):
        return [message], b""
    if members := messages.parse_batch(line):
        return members, b""
    found, junk = messages.salvage(line)
    # A server that logs what it receives must not seem to be asking the client the same.
    if any(it.method and not it.method.startswith(eras.FROM_SERVERS) for it in found):
        return [], line
    return found, junk


async def _within(event: asyncio.Event, seconds: float = STEP_SECONDS) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()

"""One connection to a server, on a thread with an asyncio loop of its own. No method waits."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from tray.protocol import eras
from tray.system.errors import Refusal
from tray.ui.inspector import probe
from tray.ui.inspector.checker import NO_CONSOLE
from tray.ui.inspector.reports import Call, Ended, Ending, Era, Outcome, Report
from tray.ui.inspector.transcript import Transcript, current_call
from tray.ui.words import clipped

if TYPE_CHECKING:
    from tray.ui.inspector.conversation import Conversation

#: The engine's limit for one message, and room for its line end.
MAX_LINE = 64 * 1024 * 1024 + 2
#: For the connector to leave once its input is closed.
LEAVE_SECONDS = 2.0


class Session:
    """`report` may be called on any thread. Every call gets an outcome."""

    def __init__(
        self,
        command: list[str],
        era: Era,
        report: Callable[[Report], None],
        roots: tuple[str, ...] = (),
    ) -> None:
        self.transcript = Transcript()
        self._roots = roots
        self._started = asyncio.Event()
        self._report = report
        self._conversation: Conversation | None = None
        self._running: dict[Call, asyncio.Task[Outcome]] = {}
        self._unfinished: set[Call] = set()
        self._closed = False
        self._loop = asyncio.new_event_loop()
        self._main = self._loop.create_task(self._converse(command, era))
        threading.Thread(target=self._run, name="inspector", daemon=True).start()

    def send(self, call: Call) -> Call:
        """A call that is made while the session is connecting waits for that."""
        call.cancel = lambda: self._soon(self._cancel, call)
        self._unfinished.add(call)
        if not self._soon(self._begin, call):
            self._give_up()
        return call

    def share_roots(self, roots: tuple[str, ...]) -> None:
        def announce() -> None:
            if self._conversation:
                self._announcing = self._loop.create_task(self._conversation.announce_roots())

        self._roots = roots
        self._soon(announce)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._soon(self._main.cancel)

    def _soon(self, action: Callable[..., object], *arguments: object) -> bool:
        try:
            self._loop.call_soon_threadsafe(action, *arguments)
        except RuntimeError:  # The loop has closed.
            return False
        return True

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(asyncio.wait([self._main]))
        self._give_up()
        if not self._main.cancelled():
            self._report(Ended(explain(self._main.exception())))

    def _give_up(self) -> None:
        """On calls that were made while the loop was closing, or after."""
        with contextlib.suppress(KeyError):
            while call := self._unfinished.pop():
                call.outcome = Outcome(Ending.FAILED, call.seconds, remark=_CLOSED)
                self._report(call)

    async def _converse(self, command: list[str], era: Era) -> None:
        connector = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            # The server's own lines are in its log.
            stderr=asyncio.subprocess.DEVNULL,
            limit=MAX_LINE,
            creationflags=NO_CONSOLE,
        )
        assert connector.stdin and connector.stdout
        try:
            # The SDK takes a second to import. The probe makes the server start meanwhile.
            if era is not Era.LEGACY:
                connector.stdin.write(line := probe.line())
                self.transcript.record(line, probe.ID, eras.DISCOVER, None, sent=True)
            from tray.ui.inspector.conversation import Conversation

            self._conversation = Conversation(
                (connector.stdout, connector.stdin),
                era,
                self.transcript,
                lambda: self._roots,
                self._report,
            )
            self._started.set()
            await self._conversation.hold()
        finally:
            self._conversation = None
            connector.stdin.close()
            try:
                await asyncio.wait_for(connector.communicate(), LEAVE_SECONDS)
            except TimeoutError:
                with contextlib.suppress(ProcessLookupError):
                    connector.kill()
                await connector.wait()

    def _begin(self, call: Call) -> None:
        async def run() -> Outcome:
            current_call.set(call)
            await self._started.wait()
            if self._conversation is None:
                raise Refusal(_CLOSED)
            return await self._conversation.perform(call)

        self._running[call] = task = self._loop.create_task(run())
        task.add_done_callback(lambda _: self._finish(call))

    def _cancel(self, call: Call) -> None:
        if task := self._running.get(call):
            task.cancel()

    def _finish(self, call: Call) -> None:
        task = self._running.pop(call)
        self._unfinished.discard(call)
        if task.cancelled() and self._main.done() and not self._closed:
            call.outcome = Outcome(Ending.FAILED, call.seconds, remark=_CLOSED)
        elif task.cancelled():
            call.outcome = Outcome(Ending.CANCELLED, call.seconds)
        elif error := task.exception():
            call.outcome = Outcome(Ending.FAILED, call.seconds, remark=explain(error))
        else:
            call.outcome = task.result()
        self._report(call)


_CLOSED = "The connection to the server has closed."


def explain(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return clipped(str(error or ""), 600) or _CLOSED

"""A client with a process of its own: the processes and the clock behind its relay."""

import asyncio
import errno
import itertools
import os
import time
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from tray.control.status import State
from tray.engine.backoff import Backoff
from tray.engine.diagnosis.explain import explain
from tray.engine.diagnosis.facts import Facts
from tray.engine.instance import Exit, Instance
from tray.engine.journal import Output
from tray.engine.launch import Launch, Origin
from tray.engine.rest import Rest
from tray.engine.visit import Visit
from tray.protocol import eras, messages
from tray.protocol.ledger import Deliver
from tray.protocol.messages import Message
from tray.protocol.ports import Hold
from tray.protocol.recording import digest
from tray.protocol.relay import Phase
from tray.protocol.standin import Outage
from tray.system.errors import Refusal
from tray.system.keychain import KeychainRefusal
from tray.timeline.entries import Kind

if TYPE_CHECKING:
    from tray.engine.server import Server

#: A request waits this long for a process to come up. Claude Code and Codex give up at 30 s.
PATIENCE_SECONDS = 20
#: A web address that is out of reach is tried again after the first, then twice as late each time.
RETRY_SECONDS, LATEST_RETRY_SECONDS = 10.0, 600.0


class Connection(Visit):
    def __init__(
        self, server: "Server", origin: Origin, deliver: Deliver, hang_up: Callable[[], None]
    ) -> None:
        super().__init__(server, origin, deliver, hang_up)
        self.relay.is_dozing = True
        self.process: Instance | None = None
        #: Our own check waits for the real answer, however long a first download takes.
        self.is_patient = False
        self._rest = Rest(self)
        self._launch: Launch | None = None
        self._backoff = Backoff()
        self._delay = 0.0
        self._retry_seconds = RETRY_SECONDS
        self._is_held = False
        self._has_room = False
        #: Starting a process, or diagnosing the want of one.
        self._task: asyncio.Task[None] | None = None
        #: From when a process is asked for until one answers or fails.
        self._patience: asyncio.Task[None] | None = None

    @property
    def state(self) -> State:
        if self.relay.outage:
            return State.FAILED if self.diagnosis else State.OFF
        if self.relay.is_up:
            return State.RUNNING
        if self.relay.phase is Phase.IDLE:
            return State.READY
        return State.RESTARTING if self._backoff.crashes else State.STARTING

    @property
    def pid(self) -> int | None:
        return self.process.pid if self.process else None

    @property
    def is_slow(self) -> bool:
        return bool(self._patience and self.diagnosis)

    @property
    def audience(self) -> str:
        """This client in this folder. Empty for the engine itself, whose lists anyone may see."""
        client = self.relay.ledger.opening.client
        return "" if self.is_internal else digest(client, ascii(self.origin.cwd))

    @property
    def may_be_downloading(self) -> bool:
        return bool(self.process and self._launch and self._launch.is_fragile and self._patience)

    def silence(self, seconds: int) -> Facts:
        if self._has_room and not self._launch:  # All else in between has a shorter bound.
            return self.facts(error=KeychainRefusal("The keychain is waiting to be unlocked."))
        lines = self.process.output.tail() if self.process else ()
        return self.facts(silent_seconds=seconds, lines=lines)

    def hold_output(self, hold: bool) -> None:
        self._is_held = hold
        if self.process:
            self.process.hold_output(hold)

    def restart(self, why: str, outage: Outage | None = None) -> None:
        self._backoff.reset()
        self._delay = 0.0
        self._rest.start_afresh()
        super().restart(why, outage)

    def stop(self, why: str) -> None:
        if process := self.process:
            self._note(f"Stopped {process.title}, because {why}.")
            self._rest.stopping()
            process.stop(politely=self.relay.is_up, may_be_downloading=self.may_be_downloading)
        self.relay.is_dozing = False
        self._lose_process(self.stopped_sentence(why))

    def sleep(self) -> None:
        self.stop("it has had nothing to do; it starts again when it is needed")
        self.relay.doze()

    # The relay's ports.

    def to_server(self, line: bytes) -> None:
        if self.process:
            self.process.write(line)

    def start_process(self) -> None:
        self.diagnosis = None
        self._run(self._start())
        self._patience = asyncio.create_task(self._wait_for_answer())
        self.server.changed()

    def came_up(self) -> None:
        self._cancel_task()
        self.diagnosis = None
        self.up_since = time.time()
        self._retry_seconds = RETRY_SECONDS
        super().came_up()
        self._rest.came_up()
        self.server.came_up()

    def opening_refused(self, reason: str) -> None:
        self._run(self._after_refusal(reason))

    def last_check(self, call: Message) -> str | Hold:
        return self.gate.last_check(call)

    def listed_unasked(self, request: Message, answer: Message) -> None:
        super().listed_unasked(request, answer)
        self.server.learn(self, request, answer)

    def asked(self, request: Message) -> None:
        super().asked(request)
        self._rest.asked(request)

    def recall(self, request: Message) -> Message | None:
        self.server.changed()
        return self._rest.recall(request)

    def served(self, request: Message, answer: Message) -> None:
        super().served(request, answer)
        if request.method in eras.HOUSEKEEPING:
            self.server.learn(self, request, answer)
            self._rest.served(request, answer)
            if request.method == eras.INITIALIZE and not answer.result:
                failure = messages.failure_of(answer)
                if failure.code not in eras.WRONG_ERA:
                    self._run(self._after_refusal(failure.message, may_be_era=False))
        else:
            self._backoff.reset()
            if self.process:
                self.process.output.forget_tail()

    def notified(self, notification: Message) -> None:
        if notification.method == eras.LOG_MESSAGE:
            self._calls.logged(self.kind.title, notification)
        elif notification.method.endswith("/list_changed"):
            self._rest.lists_changed()
            if notification.method == eras.TOOLS_CHANGED:
                self.gate.distrust_tools()
                self.look_at_tools_again()

    def questioned(self, question: Message) -> None:
        self._rest.questioned(question)

    # Inside.

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        self._cancel_task()
        self._task = asyncio.create_task(work)

    def _cancel_task(self) -> None:
        for task in (self._task, self._patience):
            if task and task is not asyncio.current_task():
                task.cancel()
        self._patience = None

    async def _start(self) -> None:
        self._launch, self._has_room = None, False
        await self.server.make_room_for(self)
        self._has_room = True
        await asyncio.sleep(self._delay)
        try:
            self._launch = launch = await self.server.prepare(self.origin)
            if not launch.found:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), launch.argv[0])
            self._rest.starting(launch)
            output = Output(self.server.journal, self.kind.title)
            process = await self.server.instance(launch, self.relay, output, self._exited)
            await process.start(launch)
        except (OSError, ValueError, Refusal) as error:
            self._fail(error=error)
            return
        self.process = process
        process.hold_output(self._is_held)
        self.server.track(process)
        self._note(f"Started {process.title}.")
        self.relay.process_started()

    async def _wait_for_answer(self) -> None:
        """Until it is cancelled. The process is never killed: it may be downloading."""
        for seconds in itertools.count(PATIENCE_SECONDS, PATIENCE_SECONDS):
            await asyncio.sleep(PATIENCE_SECONDS)
            facts = (self.server.downloading_check or self).silence(seconds)
            self.diagnosis = self.server.signing_in or await asyncio.to_thread(explain, facts)
            if not self.is_patient:
                sentence = f"“{self.server.label}” is still starting. {self.diagnosis.sentence}"
                self.relay.stop_waiting(self._outage(sentence))
            self.server.changed()

    def _exited(self, ending: Exit) -> None:
        assert self.process
        relay, label = self.relay, self.server.label
        lines = self.process.output.tail()
        is_crash = relay.is_up or self._backoff.crashes > 0
        trouble = ending.trouble
        left_on_probe = (
            relay.was_probed
            and not (relay.has_succeeded or trouble)
            and eras.DISCOVER not in relay.known.openings
        )
        title = self.process.title
        if relay.is_up or not trouble:  # Otherwise the diagnosis says all that there is.
            kind = Kind.EVENT if left_on_probe else Kind.FAULT
            self._note(f"{title[0].upper()}{title[1:]} {ending}.", kind)
        self._lose_process(
            f"“{label}” {ending} during this call. The call was not repeated, and may or may not "
            "have taken effect.",
            ending.unread,
        )
        if left_on_probe:
            relay.refuse_probes(f"“{label}” does not take this probe.")
            relay.resume()
            return
        may_recover = is_crash and (not trouble or trouble.may_pass)
        if may_recover and (delay := self._backoff.crashed(time.monotonic())) is not None:
            self._delay = delay
            self.server.restarts += 1
            relay.resume()
        elif trouble:
            self._fail(trouble=trouble)
        else:
            self._fail(exit=ending, lines=lines, crashes=self._backoff.crashes)

    async def _after_refusal(self, reason: str, may_be_era: bool = True) -> None:
        had_probe = may_be_era and self.relay.was_probed
        self.stop("it would not open in the way that the client had")
        if had_probe:  # The probe fixed this process's era. A fresh one can take the other.
            self.relay.resume()
        else:
            self._fail(refused=reason)

    def _fail(self, **seen: Any) -> None:
        self.relay.phase = Phase.STARTING  # Requests wait for the diagnosis, and start nothing.
        self._run(self._diagnose(self.facts(**seen)))

    async def _diagnose(self, facts: Facts) -> None:
        self.diagnosis = diagnosis = await asyncio.to_thread(explain, facts)
        self._backoff.reset()
        self._delay = 0.0
        self._lose_process("")
        sentence = (
            f"“{self.server.label}” is not working. {diagnosis.sentence} Open MCP Tray to mend it."
        )
        self.relay.suspend(self._outage(sentence, retries=not facts.crashes))
        self.server.failed(self, diagnosis)
        if facts.trouble and facts.trouble.may_pass:  # Nobody clicks when the network is back.
            seconds = self._retry_seconds
            self._retry_seconds = min(2 * seconds, LATEST_RETRY_SECONDS)
            await asyncio.sleep(seconds)
            self.relay.resume()

    def _outage(self, sentence: str, retries: bool = False) -> Outage:
        return Outage(sentence, self.server.known.may_show(self.audience), retries)

    def _lose_process(self, sentence: str, unread: int = 0) -> None:
        self._cancel_task()
        self._rest.lost()
        self.gate.process_lost()
        self.process = self.up_since = None
        self.relay.process_lost(messages.printable(sentence), unread)
        self.server.changed()

    def facts(self, **seen: Any) -> Facts:
        return self.server.facts(self._launch, **seen)

    def _note(self, sentence: str, kind: Kind = Kind.EVENT) -> None:
        self.server.journal.note(sentence, self.kind.title, kind)

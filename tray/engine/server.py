"""One server: its definition, its connections, and what has been seen of it."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from tray.catalog.definition import Definition
from tray.control.servers import Logged, Notice
from tray.control.status import Diagnosis, ServerStatus, State
from tray.engine import remote
from tray.engine.check import Check
from tray.engine.connection import Connection
from tray.engine.diagnosis.facts import Facts
from tray.engine.instance import Exit, Instance, Reader
from tray.engine.journal import Journal, Output
from tray.engine.launch import Launch, Origin, neutral_origin
from tray.engine.process import ServerProcess
from tray.engine.recordings import Recordings
from tray.engine.seen import Seen
from tray.engine.share import Guest, Share
from tray.engine.tool_control import ToolControl
from tray.engine.visit import Visit
from tray.protocol import eras, messages, tool_calls
from tray.protocol.ledger import Deliver
from tray.protocol.messages import Message
from tray.protocol.recording import digest
from tray.protocol.standin import Outage
from tray.system.errors import Refusal
from tray.timeline.entries import Kind

if TYPE_CHECKING:
    from tray.engine.core import Engine
    from tray.engine.remote.site import Site
    from tray.engine.restarter import Restarter

#: A client waits this long for our own check to get through a download that must not be cut short.
DOWNLOAD_SECONDS = 120
_LOOK_SECONDS = 0.02
#: A server's state is that of its foremost connection, in this order.
_FOREMOST = (State.RUNNING, State.RESTARTING, State.STARTING)


class Server:
    def __init__(self, engine: "Engine", definition: Definition) -> None:
        self._engine = engine
        self.definition = definition
        self.name = definition.name
        self.journal = Journal(engine.home.timeline(self.name), self._logged)
        self.bodies = engine.bodies
        self.recordings = Recordings(engine.home, self.name)
        self.connections: list[Visit] = []
        #: By whether it is for clients that had opened in the new era before sharing began.
        self.shares: dict[bool, Share] = {}
        #: Of whoever last started it: the surroundings for a check that nobody asked for.
        self.last_origin = neutral_origin()
        self._restarter: Restarter | None = None
        self.restarts = 0
        #: The kind of failure that the user was last told of, until the server comes up.
        self._notified_of = ""
        self._processes: set[Instance] = set()
        self._check: Check | None = None
        #: Work on its files, which no new process may meet half done.
        self.chore: asyncio.Task[None] | None = None
        self._stirred = asyncio.Event()
        self.seen = Seen(engine.home, self.name)
        self.known = self.seen.known
        if self.seen.trouble:
            self.journal.note(self.seen.trouble, kind=Kind.FAULT)
        self.approvals = engine.approvals
        self.launcher = engine.launcher
        self.hold_for = engine.hold_for
        self.home = engine.home
        #: It has not been saved, and is only being tried.
        self.is_trial = False
        self._site: Site | None = None
        self.tools = ToolControl(engine, self)
        self._watch_files()

    @property
    def label(self) -> str:
        return self.definition.label

    def status(self) -> ServerStatus:
        states = {connection.state for connection in self.connections}
        if self.signing_in or any(it.state is not State.FAILED for it in self._checking()):
            states.add(State.STARTING)
        diagnosis = self.diagnosis
        resting = State.FAILED if diagnosis else State.READY
        state = next((state for state in _FOREMOST if state in states), resting)
        tools = self.known.lists.get(eras.LIST_TOOLS)
        is_on = self.definition.enabled
        vault, offer = self.launcher.secrets, self._site.offer if self._site else None
        is_lapsed = diagnosis and diagnosis.kind == "sign-in-again"
        return ServerStatus(
            self.definition,
            state if is_on else State.OFF,
            uses=tuple(connection.use() for connection in self.connections),
            pids=tuple(sorted(it.pid for it in self._processes if it.pid)),
            diagnosis=(diagnosis or offer) if is_on else None,
            up_since=min(filter(None, (it.up_since for it in self._all())), default=None),
            restarts=self.restarts,
            tool_count=None if tools is None else len(tools),
            secrets_in_file=bool(self.definition.secrets) and vault.are_in_file(self.name),
            tools=self.tools.summary(),
            is_signed_in=self.seen.sign_in == "held" and not is_lapsed,
        )

    @property
    def diagnosis(self) -> Diagnosis | None:
        connections = [*self._all(), *self._checking()]
        failures = (it.diagnosis for it in connections if it.diagnosis)
        return self.signing_in or next(failures, self.seen.failure)

    @property
    def signing_in(self) -> Diagnosis | None:
        """While the user is doing so in the browser."""
        return self._site.waiting if self._site else None

    @property
    def downloading_check(self) -> Connection | None:
        return next((it for it in self._checking() if it.may_be_downloading), None)

    @property
    def is_active(self) -> bool:
        """Some client's process is up or on its way."""
        return any(connection.state in _FOREMOST for connection in self.connections)

    # Clients.

    def attach(self, origin: Origin, deliver: Deliver, hang_up: Callable[[], None]) -> Visit:
        kind = Guest if self.definition.shared else Connection
        connection = kind(self, origin, deliver, hang_up)
        self.connections.append(connection)
        if outage := self._outage():
            connection.relay.suspend(outage)
        self.changed()
        return connection

    def detach(self, connection: Visit, why: str = "the client has left") -> None:
        if connection in self.connections:
            self.connections.remove(connection)
            connection.gate.close()
            connection.stop(why)

    # The user.

    def apply(self, definition: Definition, why: str, origin: Origin) -> None:
        """Start afresh under `definition`."""
        before, self.definition = self.definition, definition
        is_moved = before.url != definition.url
        if is_moved or (before.command, before.args) != (definition.command, definition.args):
            self.known.openings.clear()  # Another program may be of another era.
            self.known.is_modern_only = False
        if self._site and before != definition:
            self._site.cancel()
        if is_moved:
            self._site, self.seen.sign_in = None, ""
            self.chore = self.hold_for(self._forget_sign_in())
        if before.shared != definition.shared:
            self._dismiss(why)  # Each connector comes straight back, as the other kind.
        if (before.watch, before.enabled) != (definition.watch, definition.enabled):
            self._watch_files()
        self.recordings.forget()
        self.restarts = 0
        self._notified_of = ""
        self.seen.failure = None
        self._stop_check(why)
        for connection in self.connections:
            connection.restart(why, self._outage())
        if definition.enabled:
            self.begin_check(origin)
        self.changed()

    async def cleared(self) -> None:
        """Wait for the processes that are on their way out."""
        leaving = {process for process in self._processes if process.is_leaving}
        await self.until(lambda: leaving.isdisjoint(self._processes))

    async def close(self, why: str, outage: Outage | None = None) -> None:
        """With an outage, its clients stay and are told that, until it is back."""
        self._stop_check(why)
        self._dismiss(why, outage)
        if self._restarter:
            self._restarter.stop()
        if self._site:
            self._site.cancel()
        await self.cleared()
        self.journal.flush()
        self.recordings.save()
        self.seen.save()

    async def forget(self) -> None:
        self.recordings.forget()
        self.seen.forget()
        await self._forget_sign_in()

    def recover(self, why: str) -> None:
        """What kept it from working is gone. Connections that are up, or coming up, go on."""
        self.seen.failure = None
        self._restart_failed(why)
        self.begin_check(self.last_origin)

    def begin_check(self, origin: Origin) -> None:
        """Start it, list its tools and stop it. Never beside a client's own process."""
        if not self._check and not self.is_active:
            origin = neutral_origin() if self.definition.shared else origin
            self.seen.failure = None
            self._check = Check(self, origin, self._checked)
            self.changed()

    async def settled(self) -> Diagnosis | None:
        """Wait until every process that is starting has answered, failed or been slow."""

        def is_settled() -> bool:
            starting = [it for it in self.connections if it.state in _FOREMOST[1:]]
            starting += self._checking()
            return bool(self.signing_in) or all(connection.is_slow for connection in starting)

        await self.until(is_settled)
        return self.diagnosis

    async def calls_finished(self) -> None:
        """Looks now and then: a signal from each call would cost every call some time."""
        while any(
            connection.relay.ledger.is_busy and connection.state is State.RUNNING
            for connection in self.connections
        ):
            await asyncio.sleep(_LOOK_SECONDS)

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await self._stirred.wait()

    # Connections.

    async def make_room_for(self, connection: Connection) -> None:
        if self._check and self._check.connection is not connection:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(DOWNLOAD_SECONDS):
                    await self.until(lambda: not self.downloading_check)
            self._stop_check("a client needs the server")
        await self.cleared()  # They may hold a port or a lock that the new process needs.
        if self.chore:
            await asyncio.wait([self.chore])

    async def prepare(self, origin: Origin) -> Launch:
        self.last_origin = origin
        definition = self.definition
        launch = await self.launcher.prepare(definition, origin)
        self.journal.writer.hide(launch.hidden)
        if self._engine.addresses.leads_to(self, launch.url):
            raise Refusal("Its web address leads back to itself. Enter that of the real server.")
        return launch

    def facts(self, launch: Launch | None, **seen: Any) -> Facts:
        if launch and self._site:
            launch = replace(launch, hidden=(*launch.hidden, *self._site.tokens))
        return Facts(definition=self.definition, launch=launch, **seen)

    async def instance(
        self, launch: Launch, reader: Reader, output: Output, ended: Callable[[Exit], None]
    ) -> Instance:
        if launch.url:
            return (await self.site()).session(launch, reader, output, ended)
        return ServerProcess(reader, output, ended)

    async def site(self) -> "Site":
        if not self._site:
            site = await remote.new_site(self)
            self._site = self._site or site  # Another may have been quicker.
        return self._site

    def track(self, process: Instance) -> None:
        self._processes.add(process)
        self._engine.hold_for(self._untrack(process))
        self.changed()

    def came_up(self) -> None:
        self._notified_of = ""
        self.seen.failure = None
        if self.definition.url:  # Whereas one client's process says nothing of another's.
            asyncio.get_running_loop().call_soon(self._restart_failed, "it works again")
        self.changed()

    def failed(self, connection: Connection, diagnosis: Diagnosis) -> None:
        self.journal.note(diagnosis.sentence, connection.kind.title, Kind.FAULT)
        if connection in self._all() and self._notified_of != diagnosis.kind:
            self._notified_of = diagnosis.kind
            title = f"{self.label} is not working"
            self._engine.broadcast(Notice(title, diagnosis.sentence, self.name))
        self.seen.failure = diagnosis
        self.changed()

    def learn(self, connection: Connection, request: Message, answer: Message) -> None:
        if request.method == eras.INITIALIZE and not connection.relay.was_probed:
            self.known.is_modern_only = messages.failure_of(answer).code in eras.WRONG_ERA
        masked = self.journal.writer.masked_json if self.holds_secret(answer) else lambda it: it
        self.seen.learn(request, answer, masked, connection.audience)
        if request.method == eras.LIST_TOOLS:
            audience = digest(
                connection.relay.ledger.opening.character(), ascii(connection.origin.cwd)
            )
            self.tools.observe(answer, audience)

    def count_call(self, request: Message) -> None:
        if (call := tool_calls.call_in(request)) and call[0] in self.tools.rules.seen:
            self.seen.count_call(call[0])

    def holds_secret(self, answer: Message) -> bool:
        return self.journal.writer.masked(answer.line) != answer.line

    def changed(self) -> None:
        self._stirred.set()
        self._stirred.clear()
        self._engine.changed()

    # Inside.

    def _all(self) -> list[Visit]:
        return [*self.connections, *(share.host for share in self.shares.values())]

    def _dismiss(self, why: str, outage: Outage | None = None) -> None:
        for connection in list(self.connections):
            self.detach(connection, why)
            if outage:
                connection.is_internal = True  # Its timeline is about to be deleted.
                connection.relay.suspend(outage)
                self._engine.stranded.setdefault(self.name, []).append(connection.hang_up)
            else:
                connection.hang_up()

    def _watch_files(self) -> None:
        if self._restarter:
            self._restarter.stop()
        self._restarter = None
        if self.definition.watch and self.definition.enabled:
            from tray.engine import restarter  # watchdog is slow to import.

            self._restarter = restarter.Restarter(self)

    def _outage(self) -> Outage | None:
        if self.definition.enabled:
            return None
        return Outage(
            f"“{self.label}” is switched off. Switch it on in MCP Tray, in its window or its menu."
        )

    async def _forget_sign_in(self) -> None:
        with contextlib.suppress(Refusal):
            owner = remote.vault_name(self.name)
            await asyncio.to_thread(self.launcher.secrets.keep_only, owner, ())

    def _checking(self) -> list[Connection]:
        return [self._check.connection] if self._check else []

    def _checked(self) -> None:
        self._check = None
        self.changed()
        if not self.seen.failure:
            self._restart_failed("it works again")

    def _restart_failed(self, why: str) -> None:
        for connection in self.connections:
            if connection.state is State.FAILED:
                connection.restart(why)

    def _stop_check(self, why: str) -> None:
        if self._check:
            check, self._check = self._check, None
            check.stop(why)

    async def _untrack(self, process: Instance) -> None:
        await process.gone
        self._processes.discard(process)
        self.changed()

    def _logged(self) -> None:
        self._engine.broadcast(Logged(self.name))
        self._engine.report("logs", self.journal.writer.trouble)

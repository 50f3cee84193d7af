"""The engine's state: its servers, who is watching them, and whether it is still needed."""

import asyncio
import enum
from collections.abc import Callable, Coroutine
from typing import Any

from tray.catalog.definition import Definition
from tray.catalog.store import Store
from tray.control.calls import Event
from tray.control.servers import Changed
from tray.control.status import Snapshot
from tray.engine.address.book import Addresses
from tray.engine.approvals import Approvals
from tray.engine.calls import Bodies
from tray.engine.guardian import Guardian
from tray.engine.launcher import Launcher
from tray.engine.server import Server
from tray.system.errors import Refusal
from tray.system.home import Home

#: The engine leaves this long after its last use: commands in a row share one start.
IDLE_SECONDS = 10.0
#: Changes within this time reach a window as one.
PUBLISH_SECONDS = 0.02


class Farewell(enum.Enum):
    #: Nobody needs us, or the system has asked. Whoever is left starts another engine.
    LEAVE = enum.auto()
    #: For a newer version: calls in flight may finish first.
    GIVE_WAY = enum.auto()
    #: The user has stopped everything.
    STOP = enum.auto()


class Engine:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.store = Store(home)
        self.launcher = Launcher(home)
        self.bodies = Bodies()
        self.approvals = Approvals(self)
        self.guardian = Guardian(self)
        self.addresses = Addresses(self)
        self.watchers: set[Callable[[Event], None]] = set()
        #: By a removed server's name: how to make each of its clients connect again.
        self.stranded: dict[str, list[Callable[[], None]]] = {}
        #: One change to the definitions at a time.
        self.editing = asyncio.Lock()
        #: Set when the engine should end, for the reason in `farewell`.
        self.ending = asyncio.Event()
        self.farewell = Farewell.LEAVE
        self._holders: set[object] = set()
        self._idle: asyncio.TimerHandle | None = None
        self._publishing: asyncio.TimerHandle | None = None
        self._troubles: dict[str, str] = {}
        self.servers = {each.name: Server(self, each) for each in self.store.load()}
        self.refresh_problems()
        self.release(None)

    def server(self, name: str) -> Server:
        if server := self.servers.get(name):
            return server
        missing = f"MCP Tray has no server called “{name}”."
        raise Refusal(f"{missing} {self._damage.get(name, 'Open MCP Tray to add it.')}")

    def adopt(self, definition: Definition) -> Server:
        self.servers[definition.name] = server = Server(self, definition)
        for hang_up in self.stranded.pop(definition.name, ()):
            hang_up()
        self.refresh_problems()
        return server

    def snapshot(self) -> Snapshot:
        servers = sorted(self.servers.values(), key=_place_in_lists)
        return Snapshot(
            tuple(server.status() for server in servers),
            (*self._damage.values(), *filter(None, self._troubles.values())),
            self.approvals.questions,
            self.approvals.is_paused,
            self.addresses.urls,
            bool(self.addresses.trouble),
        )

    def refresh_problems(self) -> None:
        self._damage = self.store.problems()
        self.changed()

    def report(self, topic: str, trouble: str) -> None:
        """Show a sentence about our own state until that topic reports an empty one."""
        if self._troubles.get(topic, "") != trouble:
            self._troubles[topic] = trouble
            self.changed()

    def broadcast(self, event: Event) -> None:
        for watcher in list(self.watchers):
            watcher(event)

    def changed(self) -> None:
        if self.watchers and not self._publishing:
            self._publishing = asyncio.get_running_loop().call_later(PUBLISH_SECONDS, self.publish)

    def publish(self) -> None:
        """Tell the watchers now of what has changed."""
        if self._publishing:
            self._publishing.cancel()
            self._publishing = None
            self.broadcast(Changed(self.snapshot()))

    def hold(self, holder: object) -> None:
        """Stay until `release`."""
        self._holders.add(holder)
        if self._idle:
            self._idle.cancel()

    def release(self, holder: object) -> None:
        self._holders.discard(holder)
        if not self._holders:
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.ending.set)

    def hold_for(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.hold(task)
        task.add_done_callback(self.release)
        return task

    def end(self, farewell: Farewell) -> None:
        self.farewell = farewell
        self.ending.set()


def _place_in_lists(server: Server) -> tuple[bool, str]:
    return server.definition.source != "bundled", server.label.casefold()

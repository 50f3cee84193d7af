"""Our own look at a server: start it, list its tools and stop it."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from tray.engine.client_kinds import CHECK
from tray.engine.connection import Connection
from tray.engine.diagnosis.explain import explain
from tray.engine.diagnosis.facts import Facts
from tray.engine.instance import Trouble
from tray.engine.launch import Origin
from tray.engine.own_client import OwnClient
from tray.protocol import changes, eras, messages

if TYPE_CHECKING:
    from tray.engine.server import Server

#: For a first download.
OPEN_SECONDS = 600
#: And then for the list of tools.
LIST_SECONDS = 30
NAME_CHARACTERS = 100


class Check:
    def __init__(self, server: "Server", origin: Origin, over: Callable[[], None]) -> None:
        """`over` is called if it ends by itself."""
        self._server = server
        self._client = OwnClient(CHECK, partial(Connection, server, origin))
        self.connection = self._client.connection
        self.connection.is_patient = self.connection.is_internal = True
        self._task = server.hold_for(self._run(over))

    def stop(self, why: str) -> None:
        self._task.cancel()
        self.connection.stop(why)

    async def _run(self, over: Callable[[], None]) -> None:
        if facts := await self._look():
            self._server.failed(self.connection, await asyncio.to_thread(explain, facts))
        self.connection.stop("the check is over")
        over()

    async def _look(self) -> Facts | None:
        """A failure that the connection has not diagnosed by itself."""
        connection = self.connection
        seconds, tool = OPEN_SECONDS, ""
        try:
            async with asyncio.timeout(seconds):
                opened = await self._client.open()
            seconds = LIST_SECONDS
            if "tools" in changes.changing_lists(opened):
                async with asyncio.timeout(seconds):
                    await self._client.list_tools()
                tool = _malformed(self._server.known.lists.get(eras.LIST_TOOLS, []))
        except TimeoutError:
            return connection.silence(seconds)
        if connection.diagnosis:
            return None
        if opened.result:
            return connection.facts(trouble=Trouble("bad-tools", {"tool": tool})) if tool else None
        return connection.facts(refused=messages.failure_of(opened).message)


def _malformed(tools: list[Any]) -> str:
    """The name of one for which both official SDKs reject the whole list."""
    for tool in tools:
        schema = tool.get("inputSchema") if isinstance(tool, dict) else None
        if not (isinstance(schema, dict) and schema.get("type") == "object"):
            return str(tool.get("name") if isinstance(tool, dict) else tool)[:NAME_CHARACTERS]
    return ""

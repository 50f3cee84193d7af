"""What the inspector says to a server, through the SDK's client. It runs on a session's loop."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

import mcp_types as types
from mcp import Client
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

import tray
from tray.system.errors import Refusal
from tray.ui.inspector.probe import CLIENT_NAME
from tray.ui.inspector.reports import (
    Call,
    Connected,
    Ending,
    Era,
    Outcome,
    Progress,
    Report,
    ToolsListed,
)
from tray.ui.inspector.tools import Tool
from tray.ui.inspector.transport import UNREADABLE, over_pipes
from tray.ui.inspector.values import clipped, list_of

#: A list may go on for ever.
MAX_PAGES = 1000
MAX_LISTED = 10_000
#: A server may announce changes, or end a listen, as fast as it can write.
RELIST_PAUSE = 0.2
RELISTEN_PAUSE = 2.0

#: The latest result on this task, as it came, before the SDK reshapes or rejects it.
_result: ContextVar[dict[str, Any]] = ContextVar("result")


async def _keep_result(message: Any, call_next: Callable[[Any], Awaitable[Any]]) -> Any:
    result = await call_next(message)
    _result.set(result)
    return result


async def _as_sent(request: Awaitable[object]) -> tuple[dict[str, Any], str]:
    """The result of a request, and how it breaks the protocol if it does."""
    _result.set({})
    try:
        await request
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        fault = clipped(f"{'.'.join(map(str, first['loc']))}: {first['msg']}", 200)
        return _result.get(), f"Other clients may reject this answer. It breaks MCP at {fault}."
    return _result.get(), ""


class Conversation:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        era: Era,
        report: Callable[[Report], None],
    ) -> None:
        self._era = era
        self._report = report
        self._tools_stale = asyncio.Event()
        self._hung_up = asyncio.Event()
        self._client = Client(
            over_pipes(reader, writer, self._hung_up.set, probed=era is not Era.LEGACY),
            # Pinning the modern version would skip discovery, and an old server would then run
            # calls that it does not understand. So it is asked, and the answer is checked.
            mode="legacy" if era is Era.LEGACY else "auto",
            client_info=types.Implementation(name=CLIENT_NAME, version=tray.__version__),
            message_handler=self._hear,
            middleware=[_keep_result],
            cache=None,
            validate_tool_results=False,
        )

    async def hold(self) -> None:
        """Connect, and keep the lists up to date until the connection closes."""
        async with self._client as client, asyncio.TaskGroup() as group:
            modern = client.protocol_version in MODERN_PROTOCOL_VERSIONS
            if self._era is Era.MODERN and not modern:
                raise Refusal(
                    f"This server speaks only the older protocol ({client.protocol_version}). "
                    "Choose Automatic or Legacy."
                )
            self._report(Connected(client.protocol_version))
            tasks = [group.create_task(self._listen())] if modern else []
            tasks.append(group.create_task(self._follow_tools()))
            await self._hung_up.wait()
            for task in tasks:
                task.cancel()

    async def call_tool(self, call: Call) -> Outcome:
        async def progressed(progress: float, total: float | None, message: str | None) -> None:
            call.progress = Progress(progress, total, message or "")

        try:
            result, remark = await _as_sent(
                self._client.call_tool(call.tool.name, call.arguments, progress_callback=progressed)
            )
        except ConnectionClosedError as error:
            raise Refusal("The connection closed before the server answered.") from error
        except MCPError as error:
            if error.data == UNREADABLE:
                raise
            body = error.error.model_dump(exclude_none=True)
            return Outcome(Ending.PROTOCOL_ERROR, call.seconds, body)
        ending = Ending.TOOL_ERROR if result.get("isError") is True else Ending.DONE
        return Outcome(ending, call.seconds, result, remark)

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._tools_stale.set()

    async def _listen(self) -> None:
        """In the modern era, changes are announced only to those who ask."""
        with contextlib.suppress(MCPError):  # The server has no changes to announce.
            while True:
                with contextlib.suppress(SubscriptionLost):
                    async with self._client.listen(tools_list_changed=True) as changes:
                        if not changes.honored.tools_list_changed:
                            return
                        # A change just before the listen took hold was announced to nobody.
                        self._tools_stale.set()
                        async for _ in changes:
                            self._tools_stale.set()
                await asyncio.sleep(RELISTEN_PAUSE)

    async def _follow_tools(self) -> None:
        shown = None
        while True:
            self._tools_stale.clear()
            listed, remark = await self._list_all(self._client.list_tools, "tools")
            tools = {tool.name: tool for tool in map(Tool.read, listed)}
            if (listing := ToolsListed(tuple(tools.values()), remark)) != shown:
                self._report(shown := listing)
            await asyncio.sleep(RELIST_PAUSE)
            await self._tools_stale.wait()

    async def _list_all(
        self, list_page: Callable[..., Awaitable[object]], key: str
    ) -> tuple[list[Any], str]:
        listed: list[Any] = []
        cursors: list[str | None] = [None]
        remark = ""
        while len(cursors) <= MAX_PAGES and len(listed) <= MAX_LISTED:
            try:
                page, fault = await _as_sent(list_page(cursor=cursors[-1]))
            except MCPError as error:
                if error.code == types.METHOD_NOT_FOUND:
                    return listed, remark
                return listed, f"The server could not list its {key}: {clipped(str(error), 400)}"
            listed += list_of(page.get(key))
            remark = remark or fault
            cursor = page.get("nextCursor")
            if not isinstance(cursor, str) and len(listed) <= MAX_LISTED:
                return listed, remark
            if cursor in cursors:
                break
            cursors.append(cursor)
        return listed[:MAX_LISTED], f"The list of {key} goes on too long. This is its beginning."

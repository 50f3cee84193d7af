"""Keeping a server's lists up to date, page by page."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

import mcp_types as types
from mcp import Client
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import MCPError

from tray.ui.inspector.answers import as_sent
from tray.ui.inspector.offers import Kind, read_offers
from tray.ui.inspector.reports import Listed, Report
from tray.ui.inspector.values import list_of
from tray.ui.words import clipped

#: A list may go on for ever.
MAX_PAGES = 1000
MAX_LISTED = 10_000
#: A server may announce changes, or end a listen, as fast as it can write.
RELIST_PAUSE = 0.2
RELISTEN_PAUSE = 2.0

#: By the name of the SDK's class for a notification or, in the modern era, for an event.
_CHANGES = {
    "Tool": (Kind.TOOL,),
    "Prompt": (Kind.PROMPT,),
    "Resource": (Kind.RESOURCE, Kind.TEMPLATE),
}


class Lists:
    def __init__(self, report: Callable[[Report], None]) -> None:
        self._report = report
        self._stale = {kind: asyncio.Event() for kind in Kind}
        self.latest: dict[Kind, Listed] = {}
        self.tools_listed = asyncio.Event()

    def hear(self, event: object) -> None:
        name = type(event).__name__
        for start, kinds in _CHANGES.items():
            if name.startswith(start) and "ListChanged" in name:
                for kind in kinds:
                    self._stale[kind].set()

    async def listen(self, client: Client) -> None:
        """In the modern era, changes are announced only to those who ask."""
        with contextlib.suppress(MCPError):  # The server has no changes to announce.
            while True:
                with contextlib.suppress(SubscriptionLost):
                    async with client.listen(
                        tools_list_changed=True,
                        prompts_list_changed=True,
                        resources_list_changed=True,
                    ) as changes:
                        if not any(changes.honored.model_dump().values()):
                            return
                        # A change just before the listen took hold was announced to nobody.
                        for stale in self._stale.values():
                            stale.set()
                        async for change in changes:
                            self.hear(change)
                await asyncio.sleep(RELISTEN_PAUSE)

    async def follow(self, client: Client, kind: Kind) -> None:
        declared = client.server_capabilities
        list_page, offered = {
            # Tools are asked for in any case, since some servers forget to declare them.
            Kind.TOOL: (client.list_tools, True),
            Kind.PROMPT: (client.list_prompts, declared.prompts),
            Kind.RESOURCE: (client.list_resources, declared.resources),
            Kind.TEMPLATE: (client.list_resource_templates, declared.resources),
        }[kind]
        while True:
            self._stale[kind].clear()
            items, remark = await _list_all(list_page, kind) if offered else ([], "")
            listed = Listed(kind, read_offers(kind, items), remark)
            if listed != self.latest.get(kind):
                self.latest[kind] = listed
                self._report(listed)
            if kind is Kind.TOOL:
                self.tools_listed.set()
            await asyncio.sleep(RELIST_PAUSE)
            await self._stale[kind].wait()


async def _list_all(
    list_page: Callable[..., Awaitable[object]], kind: Kind
) -> tuple[list[Any], str]:
    listed: list[Any] = []
    cursors: list[str | None] = [None]
    remark = ""
    while len(cursors) <= MAX_PAGES and len(listed) <= MAX_LISTED:
        try:
            page, fault = await as_sent(list_page(cursor=cursors[-1]))
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND:
                return listed, remark
            return listed, f"The server could not list its {kind}s: {clipped(str(error), 400)}"
        listed += list_of(page.get(kind.member))
        remark = remark or fault
        cursor = page.get("nextCursor")
        if not isinstance(cursor, str) and len(listed) <= MAX_LISTED:
            return listed, remark
        if cursor in cursors:
            break
        cursors.append(cursor)
    return listed[:MAX_LISTED], f"The list of {kind}s goes on too long. This is its beginning."

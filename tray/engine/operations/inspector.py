"""The inspector's head start."""

from typing import Any

from tray.control.inspector import KnownLists
from tray.engine.caller import Caller, operation


@operation
async def known_lists(caller: Caller, request: KnownLists) -> dict[str, list[Any]]:
    return caller.engine.server(request.name).known.lists

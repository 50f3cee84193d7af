"""Servers at a web address. All but this file imports the SDK, which takes a second."""

import asyncio
import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tray.engine.remote.site import Site
    from tray.engine.server import Server


async def new_site(server: "Server") -> "Site":
    # Its top first: that waits for any other thread that has begun on the SDK.
    await asyncio.to_thread(importlib.import_module, "mcp")
    module = await asyncio.to_thread(importlib.import_module, "tray.engine.remote.site")
    site: Site = module.Site(server)
    return site


def vault_name(server: str) -> str:
    """Of its tokens. No server's name has a dot."""
    return f"{server}.sign-in"

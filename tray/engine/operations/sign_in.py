"""Signing in to a server at a web address, and out again."""

from typing import TYPE_CHECKING

from tray.control import sign_in as requests
from tray.engine.caller import Caller, operation
from tray.engine.server import Server
from tray.system.errors import Refusal

if TYPE_CHECKING:
    from tray.engine.remote.site import Site


@operation
async def sign_in(caller: Caller, request: requests.SignIn) -> None:
    server = caller.engine.server(request.name)
    site = await _site(server)
    if not server.definition.enabled:
        raise Refusal(f"“{server.label}” is switched off. Switch it on to sign in.")
    await site.sign_in(await server.prepare(caller.origin))


@operation
async def sign_out(caller: Caller, request: requests.SignOut) -> None:
    server = caller.engine.server(request.name)
    await (await _site(server)).sign_out(await server.prepare(caller.origin))
    server.journal.note("Signed out.")
    server.apply(server.definition, "you signed out in MCP Tray", caller.origin)
    await server.cleared()


async def _site(server: Server) -> "Site":
    if not server.definition.url:
        raise Refusal(f"“{server.label}” runs on this computer, and has no sign-in of MCP Tray's.")
    return await server.site()

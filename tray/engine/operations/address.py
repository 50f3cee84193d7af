"""Turning a server's address on and off."""

from tray.control import address as requests
from tray.engine.caller import Caller, operation


@operation
async def open_address(caller: Caller, request: requests.OpenAddress) -> requests.Access:
    engine = caller.engine
    async with engine.editing:
        return await engine.addresses.open(engine.server(request.name), request.renew)


@operation
async def close_address(caller: Caller, request: requests.CloseAddress) -> None:
    engine = caller.engine
    async with engine.editing:
        await engine.addresses.close(engine.server(request.name))


@operation
async def move_addresses(caller: Caller, request: requests.MoveAddresses) -> None:
    async with caller.engine.editing:
        await caller.engine.addresses.move()

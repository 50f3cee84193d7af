"""Requests about clients' files, which are found through the caller's environment, never ours."""

import asyncio
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from tray.control.clients import (
    ClientsChanged,
    ForgetProject,
    ListClients,
    Listing,
    Outcome,
    Register,
    Unregister,
)
from tray.engine.caller import Caller, operation

if TYPE_CHECKING:
    from tray.clients.registry import Registry

T = TypeVar("T")

# Held by the thread and not by the task: a cancelled request's edit still runs to its end.
_one_at_a_time = threading.Lock()


@operation
async def list_clients(caller: Caller, request: ListClients) -> tuple[Listing, ...]:
    return await _work(caller, lambda registry: registry.listings())


@operation
async def register(caller: Caller, request: Register) -> Outcome:
    name = caller.engine.server(request.name).definition.name
    return await _change(
        caller,
        lambda registry: registry.register(
            name, request.place, request.entry, repair=request.repair
        ),
    )


@operation
async def unregister(caller: Caller, request: Unregister) -> Outcome:
    """The server need not exist: its entry may have outlived it."""
    return await _change(caller, lambda registry: registry.unregister(request.name, request.place))


@operation
async def forget_project(caller: Caller, request: ForgetProject) -> None:
    await _change(caller, lambda registry: registry.forget_project(request.folder))


async def unregister_everywhere(caller: Caller, name: str) -> list[str]:
    """Returns sentences for the user: where it was, and where it may still be."""
    return await _change(caller, lambda registry: registry.unregister_everywhere(name))


async def _change(caller: Caller, job: Callable[["Registry"], T]) -> T:
    result = await _work(caller, job)
    caller.engine.broadcast(ClientsChanged())
    return result


async def _work(caller: Caller, job: Callable[["Registry"], T]) -> T:
    def run() -> T:
        # An engine that only serves connectors never needs the editors.
        from tray.clients.locations import Surroundings
        from tray.clients.registry import Registry

        surroundings = Surroundings(sys.platform, caller.origin.env, caller.origin.cwd)
        with _one_at_a_time:
            return job(Registry(caller.engine.home, surroundings))

    return await asyncio.to_thread(run)

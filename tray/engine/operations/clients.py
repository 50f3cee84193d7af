"""Requests about clients' files, which are found through the caller's environment, never ours.

The editors are imported where they are used: an engine that only serves connectors needs none.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from tray.control.clients import (
    AcceptLoss,
    AddProject,
    ChangeReport,
    ClientsChanged,
    ForgetProject,
    ListChanges,
    ListClients,
    Listing,
    Outcome,
    Place,
    ReadChange,
    Recover,
    Register,
    UndoChange,
    Unregister,
    WatchClients,
)
from tray.engine.caller import Caller, operation
from tray.engine.guardian import on_files, registry_for

if TYPE_CHECKING:
    from tray.clients.history import History
    from tray.clients.last_good import LastGood
    from tray.clients.registry import Registry

T = TypeVar("T")


@operation
async def list_clients(caller: Caller, request: ListClients) -> tuple[Listing, ...]:
    from tray.clients.listings import listings

    return await use_registry(caller, listings)


@operation
async def register(caller: Caller, request: Register) -> Outcome:
    from tray.clients.registration import register

    name = caller.engine.server(request.name).definition.name
    return await change_registry(
        caller, lambda it: register(it, name, request.place, request.entry, repair=request.repair)
    )


@operation
async def unregister(caller: Caller, request: Unregister) -> Outcome:
    """The server need not exist: its entry may have outlived it."""
    from tray.clients.registration import unregister

    return await change_registry(
        caller, lambda it: unregister(it.home, it.locate(request.place), request.name)
    )


@operation
async def forget_project(caller: Caller, request: ForgetProject) -> None:
    await change_registry(caller, lambda registry: registry.forget_project(request.folder))


@operation
async def add_project(caller: Caller, request: AddProject) -> None:
    await change_registry(caller, lambda registry: registry.add_project(request.folder))


@operation
async def watch_clients(caller: Caller, request: WatchClients) -> None:
    registry = await use_registry(caller, lambda it: it)
    caller.on_leaving.append(caller.engine.guardian.unfollow)
    await caller.engine.guardian.follow(registry)


@operation
async def recover(caller: Caller, request: Recover) -> Outcome:
    return await change_registry(caller, lambda it: _last_good(it, request.place).recover())


@operation
async def accept_loss(caller: Caller, request: AcceptLoss) -> None:
    await change_registry(caller, lambda it: _last_good(it, request.place).accept())


@operation
async def list_changes(caller: Caller, request: ListChanges) -> tuple[ChangeReport, ...]:
    return await use_registry(caller, lambda it: _history(it).reports())


@operation
async def read_change(caller: Caller, request: ReadChange) -> list[str]:
    return await use_registry(caller, lambda it: _history(it).difference(request.time))


@operation
async def undo_change(caller: Caller, request: UndoChange) -> Outcome:
    servers = set(caller.engine.servers)
    return await change_registry(caller, lambda it: _history(it).undo(request.time, servers))


async def unregister_everywhere(caller: Caller, name: str) -> list[str]:
    """Returns sentences for the user: where it was, and where it may still be."""
    from tray.clients.registration import unregister_everywhere

    return await change_registry(caller, lambda it: unregister_everywhere(it, name))


async def use_registry(caller: Caller, job: Callable[["Registry"], T]) -> T:
    return await on_files(lambda: job(registry_for(caller.engine.home, caller.origin)))


async def change_registry(caller: Caller, job: Callable[["Registry"], T]) -> T:
    registry, result = await use_registry(caller, lambda it: (it, job(it)))
    await caller.engine.guardian.edited(registry)
    caller.engine.broadcast(ClientsChanged())
    return result


def _last_good(registry: "Registry", place: Place) -> "LastGood":
    from tray.clients.last_good import LastGood

    return LastGood(registry.home, registry.locate(place).whole_file)


def _history(registry: "Registry") -> "History":
    from tray.clients.history import History

    return History(registry.home)

"""Requests about clients' files, which are found through the caller's environment, never ours."""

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
    ReadChange,
    Recover,
    Register,
    UndoChange,
    Unregister,
    WatchClients,
)
from tray.engine.caller import Caller, operation
from tray.engine.guardian import on_files, oversight_for

if TYPE_CHECKING:
    from tray.clients.oversight import Oversight
    from tray.clients.registry import Registry

T = TypeVar("T")


@operation
async def list_clients(caller: Caller, request: ListClients) -> tuple[Listing, ...]:
    return await _oversee(caller, lambda oversight: oversight.listings())


@operation
async def register(caller: Caller, request: Register) -> Outcome:
    name = caller.engine.server(request.name).definition.name
    return await change_registry(
        caller,
        lambda registry: registry.register(
            name, request.place, request.entry, repair=request.repair
        ),
    )


@operation
async def unregister(caller: Caller, request: Unregister) -> Outcome:
    """The server need not exist: its entry may have outlived it."""
    return await change_registry(
        caller, lambda registry: registry.unregister(request.name, request.place)
    )


@operation
async def forget_project(caller: Caller, request: ForgetProject) -> None:
    await change_registry(caller, lambda registry: registry.forget_project(request.folder))


@operation
async def add_project(caller: Caller, request: AddProject) -> None:
    await change_registry(caller, lambda registry: registry.add_project(request.folder))


@operation
async def watch_clients(caller: Caller, request: WatchClients) -> None:
    oversight = await _oversee(caller, lambda oversight: oversight)
    caller.on_leaving.append(caller.engine.guardian.unfollow)
    await caller.engine.guardian.follow(oversight)


@operation
async def recover(caller: Caller, request: Recover) -> Outcome:
    return await _alter(caller, lambda oversight: oversight.guard(request.place).recover())


@operation
async def accept_loss(caller: Caller, request: AcceptLoss) -> None:
    await _alter(caller, lambda oversight: oversight.guard(request.place).accept())


@operation
async def list_changes(caller: Caller, request: ListChanges) -> tuple[ChangeReport, ...]:
    return await _oversee(caller, lambda oversight: oversight.history.reports())


@operation
async def read_change(caller: Caller, request: ReadChange) -> list[str]:
    return await _oversee(caller, lambda oversight: oversight.history.difference(request.time))


@operation
async def undo_change(caller: Caller, request: UndoChange) -> Outcome:
    return await _alter(caller, lambda oversight: oversight.history.undo(request.time))


async def unregister_everywhere(caller: Caller, name: str) -> list[str]:
    """Returns sentences for the user: where it was, and where it may still be."""
    return await change_registry(caller, lambda registry: registry.unregister_everywhere(name))


async def change_registry(caller: Caller, job: Callable[["Registry"], T]) -> T:
    return await _alter(caller, lambda oversight: job(oversight.registry))


async def use_registry(caller: Caller, job: Callable[["Registry"], T]) -> T:
    return await _oversee(caller, lambda oversight: job(oversight.registry))


async def _alter(caller: Caller, job: Callable[["Oversight"], T]) -> T:
    oversight, result = await _oversee(caller, lambda oversight: (oversight, job(oversight)))
    await caller.engine.guardian.edited(oversight)
    caller.engine.broadcast(ClientsChanged())
    return result


async def _oversee(caller: Caller, job: Callable[["Oversight"], T]) -> T:
    return await on_files(lambda: job(oversight_for(caller.engine.home, caller.origin)))

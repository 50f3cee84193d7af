"""Importing clients' own servers, giving them back, sharing them, and undoing a removal.

The editors are imported where they are used: an engine that only serves connectors needs none.
"""

import asyncio
import contextlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from tray.catalog.definition import Definition, check_name
from tray.control import importing as requests
from tray.control.clients import Outcome, Problem
from tray.control.importing import Offer, Sharing, Transfer
from tray.engine.caller import Caller, operation
from tray.engine.core import Engine
from tray.engine.launch import UV_COMMANDS, own_uv_folder
from tray.engine.operations.clients import change_registry, use_registry
from tray.engine.operations.servers import discard, save_definition
from tray.system.errors import Refusal

if TYPE_CHECKING:
    from tray.clients.importing import Plan
    from tray.clients.locations import Target
    from tray.clients.registry import Registry


@operation
async def preview_import(caller: Caller, request: requests.PreviewImport) -> tuple[Offer, ...]:
    from tray.clients.importing import Importer

    servers, secrets = _known(caller.engine)

    def run(registry: "Registry") -> tuple[Offer, ...]:
        read = (lambda _: {}) if request.unbidden else secrets
        importer = Importer(registry, servers, read)
        return importer.preview(request.client, request.project)

    return await use_registry(caller, run)


@operation
async def import_entries(caller: Caller, request: requests.Import) -> tuple[Transfer, ...]:
    from tray.clients.locations import by_file

    transfers = []
    async with caller.engine.editing:
        targets = await use_registry(caller, lambda it: it.find([p.place for p in request.picks]))
        picks: dict[Target, list[str]] = {}
        for target, pick in zip(targets, request.picks, strict=True):
            picks.setdefault(target, []).extend(pick.entries)
        for lists in by_file(picks):
            transfers += await _import_file(caller, {target: picks[target] for target in lists})
    return tuple(transfers)


async def _import_file(caller: Caller, picks: dict["Target", list[str]]) -> list[Transfer]:
    from tray.clients.importing import Importer

    known = _known(caller.engine)
    plans = await use_registry(caller, lambda registry: Importer(registry, *known).plans(picks))
    ready = [plan for plan in plans if plan.arrivals]
    edited = await _carry_out(caller, ready) if ready else None
    transfers = []
    for plan in plans:
        target = plan.target
        outcome = edited if edited and plan.arrivals else Outcome(target.path, refused=plan.problem)
        moves = () if outcome.refused else plan.moves()
        transfers.append(Transfer(target.place, target.client.title, outcome, moves))
    return transfers


async def _carry_out(caller: Caller, plans: list["Plan"]) -> Outcome:
    """Servers first: a client that follows its file connects at once, and an engine that is
    killed midway leaves the entries as they were. None is started, as its client may be needed."""
    from tray.clients.importing import carry_out

    engine, path = caller.engine, plans[0].target.path
    new = [it.reading for plan in plans for it in plan.arrivals.values() if not it.merged]
    made = []
    try:
        for reading in new:
            made.append(await _create(caller, reading.definition, reading.secrets))
        outcome = await change_registry(caller, lambda registry: carry_out(registry, plans))
    except Refusal as refusal:
        outcome = Outcome(path, refused=Problem(str(refusal), path))
    if outcome.refused:
        for name in made:
            await discard(engine, name)
    return outcome


@operation
async def restore(caller: Caller, request: requests.Restore) -> tuple[Transfer, ...]:
    from tray.clients.restoring import Restorer

    servers, secrets = _known(caller.engine)
    with_rules = {name for name, it in caller.engine.servers.items() if it.tools.rules.restrict}
    on_our_uv = {it.name for it in servers if await _runs_on_our_uv(caller, it)}

    def run(registry: "Registry") -> tuple[Transfer, ...]:
        restorer = Restorer(
            registry,
            servers,
            secrets,
            with_secrets=request.with_secrets,
            remove_rest=request.remove_rest,
            with_rules=with_rules,
            on_our_uv=on_our_uv,
        )
        return restorer.restore(request.client, request.project)

    return await change_registry(caller, run)


async def _runs_on_our_uv(caller: Caller, server: Definition) -> bool:
    """Its path is never written into an entry: that copy goes when MCP Tray does."""
    if server.command in UV_COMMANDS:
        with contextlib.suppress(Refusal):
            launch = await caller.engine.launcher.locate(server, caller.origin)
            return os.path.dirname(launch.argv[0]) in own_uv_folder()
    return False


@operation
async def ask_sharing(caller: Caller, request: requests.AskSharing) -> Sharing:
    from tray.clients.sharing import sharing

    definition = caller.engine.server(request.name).definition
    return await use_registry(
        caller, lambda registry: sharing(registry.find([request.place])[0], definition)
    )


@operation
async def register_for_everyone(caller: Caller, request: requests.RegisterForEveryone) -> Outcome:
    from tray.clients.sharing import share

    definition = caller.engine.server(request.name).definition
    check_name(entry := request.entry or definition.name)

    def run(registry: "Registry") -> Outcome:
        target = registry.find([request.place])[0]
        if target.in_project:
            registry.add_project(target.place.project)
        return share(caller.engine.home, target, definition, entry, repair=request.repair)

    return await change_registry(caller, run)


@operation
async def undo_remove(caller: Caller, request: requests.UndoRemove) -> list[str]:
    from tray.clients.removals import Removals

    engine = caller.engine
    removals = Removals(engine.home, engine.launcher.secrets)
    async with engine.editing:
        removal, secrets = await asyncio.to_thread(removals.find, request.name)
        if request.name.lower() in map(str.lower, engine.servers):
            raise Refusal(f"There is already a server called “{request.name}”.")
        await _create(caller, removal.definition, secrets)
        return await change_registry(caller, lambda _: removals.put_back(removal))


async def _create(caller: Caller, definition: Definition, secrets: dict[str, str]) -> str:
    engine, name = caller.engine, definition.name
    if engine.store.has(name):
        raise Refusal(f"MCP Tray has a server called “{name}” that it cannot read.")
    try:
        engine.adopt(await save_definition(caller, definition, secrets))
    except Refusal:
        await asyncio.to_thread(engine.launcher.secrets.keep_only, name, ())
        raise
    return name


def _known(engine: Engine) -> tuple[list[Definition], Callable[[Definition], dict[str, str]]]:
    """The servers as they are now, and the way to their secrets, for a thread."""
    vault = engine.launcher.secrets
    definitions = [server.definition for server in engine.servers.values()]
    return definitions, lambda server: vault.read(server.name, server.secrets)

"""Listing, switching, defining and trying servers."""

import asyncio
import os
import shutil
import stat
from functools import partial

import msgspec
from msgspec.structs import replace

from tray.catalog.definition import Definition, anchored, check_definition
from tray.catalog.placeholders import secrets_apart, without_unused_slots
from tray.catalog.settings import with_checked_values
from tray.control import servers as requests
from tray.control.status import Diagnosis, Snapshot, Usage
from tray.engine.caller import Caller, operation
from tray.engine.client_kinds import COMMAND_LINE
from tray.engine.core import Engine, Farewell
from tray.engine.operations.clients import unregister_everywhere, use_registry
from tray.engine.own_client import OwnClient
from tray.protocol import eras, messages
from tray.protocol.standin import Outage
from tray.system.errors import Refusal

#: CPU use is the difference between two readings this far apart.
SAMPLE_SECONDS = 0.5


@operation
async def list_servers(caller: Caller, request: requests.ListServers) -> Snapshot:
    caller.engine.refresh_problems()
    return caller.engine.snapshot()


@operation
async def watch(caller: Caller, request: requests.Watch) -> Snapshot:
    watchers = caller.engine.watchers
    watchers.add(caller.tell)
    caller.on_leaving.append(lambda: watchers.discard(caller.tell))
    return caller.engine.snapshot()


@operation
async def switch(caller: Caller, request: requests.SwitchServer) -> None:
    engine = caller.engine
    async with engine.editing:
        server = engine.server(request.name)
        if server.definition.enabled != request.on:
            definition = replace(server.definition, enabled=request.on)
            await asyncio.to_thread(engine.store.save, definition)
            word = "on" if request.on else "off"
            server.journal.note(f"Switched {word}.")
            server.apply(definition, f"it was switched {word} in MCP Tray", caller.origin)
    await server.cleared()


@operation
async def restart(caller: Caller, request: requests.RestartServer) -> None:
    server = caller.engine.server(request.name)
    if not server.definition.enabled:
        raise Refusal(f"“{server.label}” is switched off. Switch it on to start it.")
    caller.engine.launcher.forget_login_path()
    server.apply(server.definition, "it was restarted in MCP Tray", caller.origin)
    await server.settled()
    await server.cleared()


@operation
async def add(caller: Caller, request: requests.AddServer) -> Definition:
    engine = caller.engine
    definition = replace(anchored(request.definition, caller.origin.cwd), enabled=True)
    async with engine.editing:
        # Without case, as the file systems of macOS and Windows compare.
        if definition.name.lower() in map(str.lower, engine.servers):
            raise Refusal(f"There is already a server called “{definition.name}”.")
        definition = await save_definition(caller, definition, request.secrets)
        engine.launcher.forget_login_path()
        server = engine.adopt(definition)
        server.tools.forget()
        server.apply(definition, "it was added", caller.origin)
    return definition


@operation
async def edit(caller: Caller, request: requests.EditServer) -> None:
    engine = caller.engine
    async with engine.editing:
        server = engine.server(request.definition.name)
        await redefine(caller, request.definition, request.secrets)
    await server.cleared()


async def redefine(caller: Caller, definition: Definition, secrets: dict[str, str]) -> None:
    """Hold `engine.editing` for this."""
    server, origin = caller.engine.server(definition.name), caller.origin
    old = server.definition
    definition = replace(definition, enabled=old.enabled, source=old.source)
    if old.source == "bundled":
        definition = caller.engine.store.as_shipped(definition)
    definition = await asyncio.to_thread(
        with_checked_values, definition, old, origin.cwd, origin.home
    )
    definition = await save_definition(caller, definition, secrets)
    server.apply(definition, "its settings were changed in MCP Tray", origin)


async def save_definition(
    caller: Caller, definition: Definition, secrets: dict[str, str]
) -> Definition:
    if definition.url:
        definition = replace(definition, url=definition.url.strip())
        definition, found = secrets_apart(without_unused_slots(definition))
        secrets = secrets | found
    names = tuple(dict.fromkeys([*definition.secrets, *secrets]))
    env = {name: value for name, value in definition.env.items() if name not in names}
    definition = replace(definition, secrets=names, env=env)
    check_definition(definition)
    vault = caller.engine.launcher.secrets
    # A secret is stored before a definition needs it, and dropped after none does.
    await asyncio.to_thread(vault.store, definition.name, secrets)
    await asyncio.to_thread(caller.engine.store.save, definition)
    await asyncio.to_thread(vault.keep_only, definition.name, names)
    return definition


@operation
async def remove(caller: Caller, request: requests.RemoveServer) -> list[str]:
    from tray.clients.removals import Removals  # It brings the editors with it.

    engine = caller.engine
    async with engine.editing:
        server = engine.server(request.name)
        if server.definition.source == "bundled":
            raise Refusal(f"“{server.label}” comes with MCP Tray. Switch it off instead.")
        removals = Removals(engine.home, engine.launcher.secrets)
        await use_registry(caller, lambda registry: removals.keep(server.definition, registry))
        notices = await unregister_everywhere(caller, server.name)
        await discard(engine, server.name)
    return notices


async def discard(engine: Engine, name: str) -> None:
    """Stop a server, and delete all that we hold of it."""
    server = engine.server(name)
    await engine.addresses.close(server)
    engine.store.delete(name)
    del engine.servers[name]
    engine.changed()
    gone = Outage(f"“{server.label}” has been removed from MCP Tray.")
    await server.close("it was removed from MCP Tray", gone)
    await server.forget()
    shutil.rmtree(engine.home.timeline(name), ignore_errors=True)
    await asyncio.to_thread(engine.launcher.secrets.keep_only, name, ())


@operation
async def allow_running(caller: Caller, request: requests.AllowRunning) -> None:
    program = (await caller.engine.server(request.name).prepare(caller.origin)).argv[0]
    try:
        os.chmod(program, os.stat(program).st_mode | stat.S_IXUSR)
    except OSError as error:
        raise Refusal(f"{program} cannot be changed: {error.strerror}.") from error
    await restart(caller, requests.RestartServer(request.name))


@operation
async def check(caller: Caller, request: requests.CheckServer) -> Diagnosis | None:
    server = caller.engine.server(request.name)
    caller.engine.launcher.forget_login_path()
    server.begin_check(caller.origin)
    return await server.settled()


@operation
async def measure(caller: Caller, request: requests.MeasureServer) -> Usage:
    def sample(pids: tuple[int, ...]) -> dict[int, tuple[int, float]]:
        from tray.system import usage  # psutil is of no use to an engine that nobody looks at.

        return usage.measure(pids)

    server = caller.engine.server(request.name)
    before = await asyncio.to_thread(sample, server.status().pids)
    await asyncio.sleep(SAMPLE_SECONDS if before else 0)
    after = await asyncio.to_thread(sample, server.status().pids)
    cpu = sum(seconds - before[pid][1] for pid, (_, seconds) in after.items() if pid in before)
    return Usage(len(after), sum(size for size, _ in after.values()), 100 * cpu / SAMPLE_SECONDS)


@operation
async def call_tool(caller: Caller, request: requests.CallTool) -> msgspec.Raw:
    server = caller.engine.server(request.name)
    client = OwnClient(COMMAND_LINE, partial(server.attach, caller.origin))
    if task := asyncio.current_task():
        caller.on_leaving.append(task.cancel)
    try:
        answer = await client.open()
        # A server that has just failed would only fail again, and as slowly.
        if outage := client.connection.relay.outage:
            raise Refusal(outage.sentence)
        if answer.result:
            params = {"name": request.tool, "arguments": request.arguments}
            answer = await client.ask(eras.CALL_TOOL, params)
    finally:
        server.detach(client.connection)
    if not answer.result:
        raise Refusal(messages.failure_of(answer).message)
    return answer.result


@operation
async def read_exchange(caller: Caller, request: requests.ReadExchange) -> requests.Exchange | None:
    masked = caller.engine.server(request.name).journal.writer.masked
    lines = caller.engine.bodies.get(request.key)
    return lines and requests.Exchange(*(masked(it).decode(errors="replace") for it in lines))


@operation
async def show_window(caller: Caller, request: requests.ShowWindow) -> None:
    caller.engine.broadcast(requests.WindowWanted())


@operation
async def stop_everything(caller: Caller, request: requests.StopEverything) -> None:
    caller.engine.end(Farewell.STOP)

"""Making drafts of what the user gives, trying one, and saving it.

The readers are imported when they are needed: most engines only ever serve connectors.
"""

import asyncio
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tray.catalog.definition import Definition, anchored
from tray.catalog.settings import absolute_path
from tray.control import adding as requests
from tray.control.servers import AddServer
from tray.engine import additions
from tray.engine.additions import Addition
from tray.engine.caller import Caller, operation
from tray.engine.diagnosis.rules import provider_of
from tray.engine.operations import servers
from tray.engine.trial import run_trial
from tray.sources.answers import completed, shown_command
from tray.sources.drafts import Answers, Draft, Listing, Page, Runtime
from tray.system.errors import Refusal


@operation
async def read_snippet(caller: Caller, request: requests.ReadSnippet) -> list[Draft]:
    from tray.sources import snippet

    return await _offered(caller, await asyncio.to_thread(snippet.read_snippet, request.text))


@operation
async def read_path(caller: Caller, request: requests.ReadPath) -> list[Draft]:
    from tray.sources import bundle, local

    if not request.path:
        raise Refusal("Choose a file or a folder.")
    path = Path(absolute_path(request.path, caller.origin.cwd, caller.origin.home))
    if path.suffix.lower() in bundle.SUFFIXES and path.is_file():
        return await _offered(caller, [await _read_bundle(caller, path)])
    return await _offered(caller, await asyncio.to_thread(local.read_local, path))


@operation
async def list_reference(caller: Caller, request: requests.ListReferenceServers) -> list[Listing]:
    from tray.sources import listings

    return listings.reference_servers()


@operation
async def search_registry(caller: Caller, request: requests.SearchRegistry) -> Page:
    from tray.sources import registry

    search = registry.search(request.query, request.cursor, request.address)
    return await Addition.of(caller, request.ticket).step(search)


@operation
async def open_listing(caller: Caller, request: requests.OpenListing) -> list[Draft]:
    from tray.sources import listings, registry

    addition = Addition.of(caller, request.ticket)

    async def fetched(package: listings.Package) -> Draft:
        path = addition.new_folder() / "bundle.mcpb"
        addition.progress("Downloading…")
        await registry.download(package, path, partial(addition.progress, "Downloading…"))
        return await _read_bundle(caller, path)

    async def opened() -> list[Draft]:
        ways = listings.ways_of(request.listing)
        drafts = [way for way in ways if isinstance(way, Draft)]
        troubles = []
        # An entry may have a bundle for each system, and only a manifest says for which.
        for package in (way for way in ways if isinstance(way, listings.Package)):
            try:
                return [await fetched(package), *drafts]
            except Refusal as refusal:
                troubles.append(str(refusal))
        if not drafts:
            raise Refusal(" ".join(dict.fromkeys(troubles)))
        notes = [f"Its bundle is not offered. {trouble}" for trouble in troubles[:1]]
        return [replace(draft, notes=(*draft.notes, *notes)) for draft in drafts]

    drafts = await addition.step(opened())
    # They are forms of one server, so each may have the same name.
    return [(await _offered(caller, [draft]))[0] for draft in drafts]


@operation
async def try_draft(caller: Caller, request: requests.TryDraft) -> requests.Trial:
    addition = Addition.of(caller, request.ticket)

    async def tried() -> requests.Trial:
        return await run_trial(addition, *await _ready(addition, request.draft, request.answers))

    return await addition.step(tried())


@operation
async def save_draft(caller: Caller, request: requests.SaveDraft) -> Definition:
    addition, engine = Addition.of(caller, request.ticket), caller.engine
    async with addition.saving:
        await addition.cancel()  # A test that is on its way out may still be undoing a download.
        definition, secrets = await addition.step(_ready(addition, request.draft, request.answers))
        if not request.draft.replaces:
            saved = await servers.add(caller, AddServer(definition, secrets))
            addition.keep(saved)
            return saved
        server = engine.server(definition.name)
        before = Path(server.definition.bundle)
        async with engine.editing:
            await servers.redefine(caller, definition, secrets)
            server.chore = chore = engine.hold_for(additions.succeed(server, before))
        addition.keep(definition)
    await chore
    return server.definition


@operation
async def cancel_adding(caller: Caller, request: requests.CancelAdding) -> None:
    await Addition.of(caller, request.ticket).cancel()


@operation
async def end_adding(caller: Caller, request: requests.EndAdding) -> None:
    await Addition.of(caller, request.ticket).end()


async def _read_bundle(caller: Caller, path: Path) -> Draft:
    from tray.sources.bundle import read_bundle

    installed = [server.definition for server in caller.engine.servers.values()]
    return await asyncio.to_thread(read_bundle, str(path), caller.engine.home, installed)


async def _ready(
    addition: Addition, draft: Draft, answers: Answers
) -> tuple[Definition, dict[str, str]]:
    origin = addition.caller.origin
    definition, secrets = await asyncio.to_thread(
        completed, draft, answers, origin.cwd, origin.home
    )
    if draft.archive:
        await addition.unpack(draft.archive, definition)
    return anchored(definition, origin.cwd), secrets


async def _offered(caller: Caller, drafts: list[Draft]) -> list[Draft]:
    """With what depends on this computer: a free name, whole paths, and what is not installed."""
    from tray.clients.foreign import server_name

    taken = set(map(str.lower, caller.engine.servers))
    caller.engine.launcher.forget_login_path()
    offered = []
    for draft in drafts:
        definition, notes = anchored(draft.definition, caller.origin.cwd), draft.notes
        if not draft.replaces and not draft.obstacle:
            if (name := server_name(definition.name, taken)) != definition.name:
                notes += (f"The name “{definition.name}” is taken, so it is called “{name}”.",)
            taken.add(name.lower())
            definition = replace(definition, name=name)
        draft = replace(draft, definition=definition, notes=notes)
        if not draft.obstacle:
            missing = await _missing_runtime(caller, definition)
            draft = replace(draft, command=shown_command(draft, {}), missing=missing)
        offered.append(draft)
        await asyncio.sleep(0)  # Clients' messages pass between one draft and the next.
    return offered


async def _missing_runtime(caller: Caller, definition: Definition) -> Runtime | None:
    if not (provider := provider_of(definition.command)):
        return None
    launch = await caller.engine.launcher.locate(definition, caller.origin)
    is_named = launch.argv[0] == Path(launch.argv[0]).name
    return Runtime(**provider) if is_named and not launch.found else None

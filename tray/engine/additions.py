"""Adds that are under way: their steps, and what they have put on disk and must take away."""

import asyncio
import os
import shutil
import threading
import time
from collections.abc import Coroutine, Iterable
from pathlib import Path
from typing import Any, TypeVar

from tray.catalog.definition import Definition
from tray.control.adding import CANCELLED, AddingProgress
from tray.engine.caller import Caller
from tray.engine.server import Server
from tray.sources.drafts import Archive
from tray.system.errors import Refusal
from tray.system.home import Home
from tray.timeline.entries import Kind

T = TypeVar("T")

#: A progress bar needs no more than one event in this time.
PROGRESS_SECONDS = 0.1

_SCRATCH = "adding"

#: By a front end's way to be told, and its ticket.
_open: dict[tuple[object, str], "Addition"] = {}


class Addition:
    def __init__(self, caller: Caller, ticket: str) -> None:
        self.caller = caller
        self.ticket = ticket
        self._steps: set[asyncio.Task[Any]] = set()
        self._scratch: list[Path] = []
        self._unpacked: set[Path] = set()
        self._unpacking = asyncio.Lock()
        self._last_progress = ("", 0.0)
        #: While a draft is being saved, which is never left half done.
        self.saving = asyncio.Lock()

    @staticmethod
    def of(caller: Caller, ticket: str) -> "Addition":
        if not (addition := _open.get((caller.tell, ticket))):
            addition = _open[caller.tell, ticket] = Addition(caller, ticket)
            caller.on_leaving.append(lambda: caller.engine.hold_for(addition.end()))
        return addition

    async def step(self, work: Coroutine[Any, Any, T]) -> T:
        """Do something that the user may cancel."""
        task = asyncio.create_task(work)
        self._steps.add(task)
        task.add_done_callback(self._steps.discard)
        await asyncio.wait([task])
        if task.cancelled():
            raise Refusal(CANCELLED)
        return task.result()

    def progress(self, text: str, fraction: float | None = None) -> None:
        last, when = self._last_progress
        if text != last or (fraction is not None and time.monotonic() - when > PROGRESS_SECONDS):
            self._last_progress = (text, time.monotonic())
            self.caller.tell(AddingProgress(self.ticket, text, fraction))

    def new_folder(self) -> Path:
        folder = Path(self.caller.engine.home / _SCRATCH, os.urandom(6).hex())
        self._scratch.append(folder)
        folder.mkdir(parents=True)
        return folder

    async def unpack(self, archive: Archive, definition: Definition) -> None:
        """Where it will stay if it is saved: a virtual environment does not survive a move."""
        from tray.sources.unpacking import unpack

        folder, loop, stop = Path(definition.bundle), asyncio.get_running_loop(), threading.Event()

        def report(fraction: float) -> None:
            if stop.is_set():
                raise Refusal(CANCELLED)
            loop.call_soon_threadsafe(self.progress, "Unpacking…", fraction)

        def work() -> None:
            unpack(archive, folder, definition.command, report)
            self._unpacked.add(folder)

        async with self._unpacking:
            if folder not in self._unpacked:
                thread = asyncio.create_task(asyncio.to_thread(work))
                try:
                    await asyncio.shield(thread)
                finally:
                    stop.set()
                    await asyncio.gather(thread, return_exceptions=True)

    def keep(self, definition: Definition) -> None:
        self._unpacked.discard(Path(definition.bundle))

    async def cancel(self) -> None:
        for task in self._steps:
            if not task.cancelling():  # A second time would cut its cleaning up short.
                task.cancel()
        await asyncio.gather(*self._steps, return_exceptions=True)

    async def end(self) -> None:
        await self.cancel()
        async with self.saving:
            folders = [*self._scratch, *self._unpacked]
            self._scratch, self._unpacked = [], set()
            await delete(folders)
        if _open.get(key := (self.caller.tell, self.ticket)) is self:
            del _open[key]


async def succeed(server: Server, old: Path) -> None:
    """Give an updated bundle what its server wrote into the old one, and delete the rest."""
    from tray.sources.bundle_data import SET_ASIDE, carry_over

    home, new = server.home, Path(server.definition.bundle)
    await server.cleared()
    if not (old.is_dir() and unused(home, [old])):
        return
    try:
        for name in await asyncio.to_thread(carry_over, old, new):
            sentence = f"The update has its own {name}. The server's is {new / name}{SET_ASIDE}."
            server.journal.note(sentence)
    except (OSError, Refusal):
        kept = Path(home.data(server.name), old.name)  # Where no sweep of the bundles finds it.
        await asyncio.to_thread(os.renames, old, kept)
        sentence = f"Not all of its files could be moved into the update. The rest are in {kept}."
        server.journal.note(sentence, kind=Kind.FAULT)
    await delete([old])


async def end_all() -> None:
    await asyncio.gather(*(addition.end() for addition in list(_open.values())))


def leftovers(home: Home) -> list[Path]:
    """Of an engine that was killed, and of servers that are gone. Ask before any add begins."""
    return [*Path(home / _SCRATCH).glob("*"), *unused(home, Path(home / "bundles").glob("*"))]


def unused(home: Home, bundles: Iterable[Path]) -> list[Path]:
    """The folders that no server has, nor one whose removal can still be undone."""
    if not (folders := list(bundles)):
        return []
    # As bytes, so that a file which is damaged, or from a newer release, keeps its bundle too.
    files = [*Path(home / "servers").glob("*"), *Path(home.path).glob("removed.json*")]
    try:
        stored = b"".join(path.read_bytes() for path in files)
    except OSError:
        return []
    ours = (folder for folder in folders if folder.parent == Path(home / "bundles"))
    return [folder for folder in ours if os.fsencode(folder.name) not in stored]


async def delete(folders: list[Path]) -> None:
    for folder in folders:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

"""Keeping an eye on clients' files: while a window is open, and while a change awaits a client.

`tray.clients` decides what a change to a file means. This decides when to look.
"""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from tray.catalog.stored import StoredFile
from tray.control.clients import ClientsChanged
from tray.control.servers import Notice
from tray.engine.launch import Origin
from tray.system.errors import Refusal
from tray.system.files import signature
from tray.system.home import Home

if TYPE_CHECKING:
    import psutil

    from tray.clients.backups import Change
    from tray.clients.locations import Target
    from tray.clients.registry import Registry
    from tray.engine.core import Engine
    from tray.system.watcher import FileWatcher

T = TypeVar("T")

PROGRAM_FORMAT = 1
#: A program that saves in several steps has finished by then.
SETTLE_SECONDS = 0.3

# Held by the thread and not by the task: a cancelled request's edit still runs to its end.
_one_at_a_time = threading.Lock()


async def on_files(job: Callable[[], T]) -> T:
    """All work on clients' files: on a thread, and one job at a time."""

    def run() -> T:
        with _one_at_a_time:
            return job()

    return await asyncio.to_thread(run)


def registry_for(home: Home, origin: Origin) -> "Registry":
    # An engine that only serves connectors never needs the editors.
    from tray.clients.locations import Surroundings
    from tray.clients.registry import Registry

    return Registry(home, Surroundings(sys.platform, origin.env, origin.cwd))


class Guardian:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._windows = 0
        self._has_caught_up = False
        self._registry: Registry | None = None
        self._watcher: FileWatcher | None = None
        self._signatures: dict[str, tuple[int, ...]] = {}
        self._timer: asyncio.TimerHandle | None = None
        #: The running Claude Desktop that has not read our changes.
        self._awaited: psutil.Process | None = None

    async def mend_if_moved(self, origin: Origin) -> None:
        """Once for each engine, when the first window or command brings the user's environment.

        Removals that have grown too old go then too.
        """
        if not self._has_caught_up:
            self._has_caught_up = True
            if news := await on_files(lambda: self._catch_up(origin)):
                self._engine.report("moved", " ".join(news))

    def _catch_up(self, origin: Origin) -> list[str]:
        home = self._engine.home
        news: list[str] = []
        known = StoredFile(Path(home / "program.json"), str, PROGRAM_FORMAT)
        with contextlib.suppress(Refusal):
            if os.path.isdir(home / "backups") and known.load() != sys.executable:
                from tray.clients.registration import mend_moved_entries

                news, is_done = mend_moved_entries(registry_for(home, origin))
                if is_done:
                    known.save(sys.executable)
        with contextlib.suppress(Refusal):
            if os.path.exists(home / "removed.json"):
                from tray.clients.removals import Removals

                Removals(home, self._engine.launcher.secrets).forget_old()
        return news

    async def follow(self, registry: "Registry") -> None:
        self._windows += 1
        self._registry = registry
        await self._review()

    def unfollow(self) -> None:
        self._windows -= 1
        self._look_soon()

    async def edited(self, registry: "Registry") -> None:
        """We have changed some file. Only Claude Desktop's cannot wait: it may be written over."""
        self._registry = registry
        await self._review(desktop_only=True)
        self._look_soon()

    def _look_soon(self) -> None:
        def look() -> None:
            self._timer = None
            self._engine.hold_for(self._review())

        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(SETTLE_SECONDS, look)

    async def _review(self, desktop_only: bool = False) -> None:
        """Never refuses: an import would take that for a failed edit, and delete its servers."""
        loop = asyncio.get_running_loop()
        try:
            self._announce(*await on_files(lambda: self._look(loop, desktop_only)))
        except Refusal as refusal:
            self._engine.report("clients", str(refusal))

    def _look(self, loop: asyncio.AbstractEventLoop, desktop_only: bool) -> tuple[list[str], bool]:
        from tray.clients import desktop

        registry = self._registry
        assert registry
        files = [target for target in registry.targets() if not target.place.local]
        watched = [it.path for it in files] if self._windows else []
        self._watch(loop, watched)  # First, so that no change falls between the look and the watch.
        news, has_changed = [], False
        for target in [registry.desktop] if desktop_only else files:
            if (now := signature(target.path)) == self._signatures.get(target.path):
                continue
            self._signatures[target.path] = now
            has_changed = True
            unread = []
            if target == registry.desktop:
                process = self._awaited or desktop.running(registry)
                unread = desktop.changes_since(registry, process)
                if process and unread and not self._awaited:
                    self._awaited = process
                    self._watch(loop, watched)
                    waiting = self._see_out(registry, process)
                    loop.call_soon_threadsafe(self._engine.hold_for, waiting)
            news.append(self._news_of(target, unread))
        return news, has_changed

    def _news_of(self, target: "Target", unread: list["Change"], has_quit: bool = False) -> str:
        """A file that we cannot keep a copy of must not stop the others from being looked at."""
        from tray.clients.last_good import LastGood

        with contextlib.suppress(OSError, Refusal):
            return LastGood(self._engine.home, target).review(unread, has_quit)
        return ""

    def _watch(self, loop: asyncio.AbstractEventLoop, paths: list[str]) -> None:
        if self._awaited and self._registry:
            paths = [*paths, self._registry.desktop.path]
        if paths:
            from tray.system.watcher import FileWatcher

            self._watcher = self._watcher or FileWatcher(
                lambda _: loop.call_soon_threadsafe(self._look_soon)
            )
            self._watcher.watch(paths)
        elif self._watcher:
            self._watcher.stop()
            self._watcher = None

    async def _see_out(self, registry: "Registry", process: "psutil.Process") -> None:
        """Its last write may come as it quits."""
        from tray.clients.desktop import changes_since

        loop = asyncio.get_running_loop()
        ended = asyncio.Event()

        def wait() -> None:
            with contextlib.suppress(Exception):
                process.wait()
            loop.call_soon_threadsafe(ended.set)

        def last_look() -> str:
            self._awaited = None
            self._signatures.pop(registry.desktop.path, None)
            return self._news_of(registry.desktop, changes_since(registry, process), has_quit=True)

        threading.Thread(target=wait, daemon=True).start()
        await ended.wait()
        self._announce([await on_files(last_look)], has_changed=True)
        await self._review()

    def _announce(self, news: list[str], has_changed: bool) -> None:
        for sentence in filter(None, news):
            self._engine.broadcast(
                Notice("A client's servers have changed", sentence, page="clients")
            )
        if has_changed:
            self._engine.broadcast(ClientsChanged())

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

    from tray.clients.oversight import Oversight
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


def oversight_for(home: Home, origin: Origin) -> "Oversight":
    # An engine that only serves connectors never needs the editors.
    from tray.clients.locations import Surroundings
    from tray.clients.oversight import Oversight

    return Oversight(home, Surroundings(sys.platform, origin.env, origin.cwd))


class Guardian:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._windows = 0
        self._has_looked_for_move = False
        self._oversight: Oversight | None = None
        self._watcher: FileWatcher | None = None
        self._signatures: dict[str, tuple[int, ...]] = {}
        self._timer: asyncio.TimerHandle | None = None
        #: The running Claude Desktop that has not read our changes.
        self._awaited: psutil.Process | None = None

    async def mend_if_moved(self, origin: Origin) -> None:
        """Once for each engine, when the first window or command brings the user's environment."""
        home = self._engine.home
        if self._has_looked_for_move or not os.path.isdir(home / "backups"):
            return
        self._has_looked_for_move = True
        known = StoredFile(Path(home / "program.json"), str, PROGRAM_FORMAT)
        with contextlib.suppress(Refusal):
            if known.load() != sys.executable:
                news = await on_files(lambda: oversight_for(home, origin).mend_moved_entries())
                self._engine.report("moved", " ".join(news))
                known.save(sys.executable)

    async def follow(self, oversight: "Oversight") -> None:
        self._windows += 1
        self._oversight = oversight
        await self._review()

    def unfollow(self) -> None:
        self._windows -= 1
        self._look_soon()

    async def edited(self, oversight: "Oversight") -> None:
        """We have changed some file. Only Claude Desktop's cannot wait: it may be written over."""
        self._oversight = oversight
        await self._review(desktop_only=True)
        self._look_soon()

    def _look_soon(self) -> None:
        def look() -> None:
            self._timer = None
            self._engine.hold_for(self._review())

        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(SETTLE_SECONDS, look)

    async def _review(self, desktop_only: bool = False) -> None:
        loop = asyncio.get_running_loop()
        news, has_changed = await on_files(lambda: self._look(loop, desktop_only))
        self._announce(news, has_changed)

    def _look(self, loop: asyncio.AbstractEventLoop, desktop_only: bool) -> tuple[list[str], bool]:
        oversight = self._oversight
        assert oversight
        files = oversight.files()
        watched = [it.path for it in files] if self._windows else []
        self._watch(loop, watched)  # First, so that no change falls between the look and the watch.
        news, has_changed = [], False
        for target in [oversight.desktop] if desktop_only else files:
            if (now := signature(target.path)) == self._signatures.get(target.path):
                continue
            self._signatures[target.path] = now
            has_changed = True
            unread = []
            if target == oversight.desktop:
                process = self._awaited or oversight.running_desktop()
                unread = oversight.changes_since(process)
                if process and unread and not self._awaited:
                    self._awaited = process
                    self._watch(loop, watched)
                    waiting = self._see_out(oversight, process)
                    loop.call_soon_threadsafe(self._engine.hold_for, waiting)
            news.append(oversight.review(target, unread))
        return news, has_changed

    def _watch(self, loop: asyncio.AbstractEventLoop, paths: list[str]) -> None:
        if self._awaited and self._oversight:
            paths = [*paths, self._oversight.desktop.path]
        if paths:
            from tray.system.watcher import FileWatcher

            self._watcher = self._watcher or FileWatcher(
                lambda _: loop.call_soon_threadsafe(self._look_soon)
            )
            self._watcher.watch(paths)
        elif self._watcher:
            self._watcher.stop()
            self._watcher = None

    async def _see_out(self, oversight: "Oversight", process: "psutil.Process") -> None:
        """Its last write may come as it quits."""
        loop = asyncio.get_running_loop()
        ended = asyncio.Event()

        def wait() -> None:
            with contextlib.suppress(Exception):
                process.wait()
            loop.call_soon_threadsafe(ended.set)

        def last_look() -> str:
            self._awaited = None
            self._signatures.pop(oversight.desktop.path, None)
            return oversight.review(oversight.desktop, oversight.changes_since(process), True)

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

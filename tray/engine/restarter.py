"""Restarting a server when the files that it is made of change."""

import asyncio
import collections
import contextlib
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from tray.system.watcher import FileWatcher

if TYPE_CHECKING:
    from tray.engine.server import Server

#: An editor or a build has finished when nothing has changed for this long.
QUIET_SECONDS = 0.4
#: For calls in flight.
CALL_SECONDS = 30.0
#: A file that changes this soon after each of so many restarts is the server's own doing.
OWN_SECONDS, OWN_TIMES = 1.5, 3

# In a watched folder only code counts, so that a server's data and logs cannot restart it.
_CODE = ".py .js .mjs .cjs .jsx .ts .mts .cts .tsx .rb .php .go .sh .ps1 .exe .jar .dll .wasm"
_CODE_SUFFIXES = frozenset(_CODE.split())
_PROJECT_FILES = frozenset({"package.json", "pyproject.toml", "requirements.txt", ".env"})
_SKIPPED = frozenset({"node_modules", "__pycache__", "venv", "target"})


def is_skipped(folder: str) -> bool:
    return folder in _SKIPPED or folder.startswith(".")


def counts(path: Path, watched: list[Path]) -> bool:
    if path in watched:
        return not path.is_dir()
    inside = [path.relative_to(root) for root in watched if path.is_relative_to(root)]
    is_code = path.suffix in _CODE_SUFFIXES or path.name in _PROJECT_FILES
    is_program = (
        not path.suffix and os.name == "posix" and path.is_file() and os.access(path, os.X_OK)
    )
    # Editors keep locks and drafts beside a file, under names such as `.#server.py`.
    is_draft = path.name.startswith(".") and path.name not in _PROJECT_FILES
    in_sight = any(not any(map(is_skipped, each.parts[:-1])) for each in inside)
    return (is_code or is_program) and in_sight and not is_draft


class Restarter:
    def __init__(self, server: "Server") -> None:
        self._server = server
        self._watched = [
            Path(os.path.realpath(os.path.expanduser(it))) for it in server.definition.watch
        ]
        self._changed: set[Path] = set()
        self._stirred = asyncio.Event()
        self._restarted = -OWN_SECONDS
        self._echoes: collections.Counter[Path] = collections.Counter()
        self._loop = asyncio.get_running_loop()
        self._watcher = FileWatcher(self._heard)
        self._watch()
        self._task = asyncio.create_task(self._run())

    def stop(self) -> None:
        self._task.cancel()
        self._watcher.stop()

    def _heard(self, paths: set[Path]) -> None:
        """On the watcher's thread. A new folder matters too, since it needs a watch."""
        found = {path for path in paths if counts(path, self._watched)}
        if found or any(path.is_dir() for path in paths):
            self._loop.call_soon_threadsafe(self._note, found)

    def _note(self, paths: set[Path]) -> None:
        is_echo = time.monotonic() - self._restarted < OWN_SECONDS
        for path in paths - self._changed:
            self._echoes[path] = self._echoes[path] + 1 if is_echo else 0
            if self._echoes[path] < OWN_TIMES:
                self._changed.add(path)
            elif self._echoes[path] == OWN_TIMES:
                sentence = (
                    f"{path.name} changes at each start, so that no longer restarts the server."
                )
                self._server.journal.note(sentence)
        self._stirred.set()

    def _watch(self) -> None:
        folders = [path for path in self._watched if path.is_dir()]
        trees = [
            it
            for root in folders
            for it in root.glob("*/")
            if it.is_dir() and not is_skipped(it.name)
        ]
        self._watcher.watch(map(str, self._watched), folders, trees)

    async def _run(self) -> None:
        server = self._server
        while True:
            await self._stirred.wait()
            while self._stirred.is_set():
                self._stirred.clear()
                await asyncio.sleep(QUIET_SECONDS)
            self._watch()  # Folders come and go.
            if not self._changed:
                continue
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(CALL_SECONDS):
                    await server.calls_finished()
            why = f"{min(self._changed).name} has changed"
            self._changed.clear()
            self._restarted = float("inf")
            server.apply(server.definition, why, server.last_origin)
            await server.settled()
            self._restarted = time.monotonic()

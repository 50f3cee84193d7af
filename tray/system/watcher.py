"""Hearing of changes to files, including ones that are replaced by renaming or do not exist yet."""

import contextlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Not reads: looking at a changed file must not count as another change.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class FileWatcher(events.FileSystemEventHandler):
    def __init__(self, changed: Callable[[set[Path]], object]) -> None:
        """`changed` is called on another thread. Follow it with `watch`: folders come and go."""
        self._changed = changed
        self._observer = Observer()
        self._observer.start()
        self._watches: dict[tuple[Path, int, bool], ObservedWatch] = {}
        self._paths: set[Path] = set()
        self._folders: list[Path] = []

    def watch(
        self, files: Iterable[str], folders: Iterable[Path] = (), trees: Iterable[Path] = ()
    ) -> None:
        """In place of any before: these files, all in those folders, and all under those trees."""
        paths = {Path(form) for file in files for form in (file, os.path.realpath(file))}
        self._paths = {each for path in paths for each in (path, *path.parents)}
        self._folders = list(folders)
        nearest = {next(filter(os.path.isdir, path.parents), None) for path in paths}
        places = [(folder, False) for folder in (*nearest, *self._folders) if folder]
        wanted = set()
        for folder, is_tree in [*places, *((tree, True) for tree in trees)]:
            with contextlib.suppress(OSError):  # It has just gone, or the system has no watch left.
                wanted.add(key := (folder, folder.stat().st_ino, is_tree))
                if key not in self._watches:
                    self._watches[key] = self._observer.schedule(
                        self, str(folder), recursive=is_tree, event_filter=_CHANGES
                    )
        for key in self._watches.keys() - wanted:
            with contextlib.suppress(KeyError):
                self._observer.unschedule(self._watches.pop(key))

    def stop(self) -> None:
        self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        touched = {Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path}
        inside = {path for path in touched if any(map(path.is_relative_to, self._folders))}
        if changed := inside | (touched & self._paths):
            self._changed(changed)

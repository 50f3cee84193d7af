"""The walk that every tool shares, and so the one place that decides which files count."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from servers.code_stats.access import Access, printable
from servers.code_stats.contents import whole_text
from servers.code_stats.ignore import IgnoreFile

SKIPPED_FOLDERS = frozenset({"target", "node_modules", "vendor"})
MAX_IGNORE_BYTES = 1024 * 1024
MAX_EXAMPLES = 5
# How often a scan reports progress, and so how soon it notices a cancel.
PULSE_SECONDS = 0.1

T = TypeVar("T")
#: The .gitignore files in force, innermost first, each with the length of its folder's path.
_Ignores = tuple[tuple[int, IgnoreFile], ...]


@dataclass
class Unreadable:
    """The files and folders that a result leaves out against its will."""

    count: int = 0
    examples: list[str] = field(default_factory=list)


class Scan:
    def __init__(
        self, access: Access, path: str, on_progress: Callable[[int], None] = lambda files: None
    ) -> None:
        """`on_progress` gets the number of files seen so far. It raises to stop the scan."""
        self.unreadable = Unreadable()
        self._folder = access.folder(path)
        self._root = access.root_of(self._folder) or self._folder
        self._prefix = os.path.join(self._folder, "")
        self._on_progress = on_progress
        self._seen = 0
        self._next_pulse = time.monotonic() + PULSE_SECONDS

    def measure(
        self, of: Callable[[str], T], wanted: Callable[[str], object] = bool
    ) -> Iterator[tuple[str, T]]:
        """Each file with a wanted name, as its full path and what `of` makes of that."""
        for paths in self._files(wanted):
            for path in paths:
                self._seen += 1
                self.pulse()
                try:
                    yield path, of(path)
                except OSError as error:
                    self._note(path, error)

    def relative(self, path: str) -> str:
        return printable(path.removeprefix(self._prefix).replace(os.sep, "/"))

    def pulse(self) -> None:
        if (now := time.monotonic()) >= self._next_pulse:
            self._next_pulse = now + PULSE_SECONDS
            self._on_progress(self._seen)

    def _files(self, wanted: Callable[[str], object]) -> Iterator[list[str]]:
        """Each folder's regular files, by name. No link is followed, so there is no loop."""
        pending = [(str(self._folder), self._inherited())]
        while pending:
            folder, ignores = pending.pop()
            self.pulse()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                self._note(folder, error)
                continue
            ignores = self._within(folder, ignores, entries.__contains__)
            files, below = [], []
            for name, entry in entries.items():
                if entry.is_file(follow_symlinks=False):
                    if wanted(name):
                        files.append(name)
                elif _is_source_folder(entry):
                    below.append(name)
            prefix = os.path.join(folder, "")
            yield [prefix + name for name in _kept(ignores, prefix, files, False)]
            below = _kept(ignores, prefix, below, True)
            pending += [(prefix + name, ignores) for name in reversed(below)]

    def _inherited(self) -> _Ignores:
        """The rules of the folders above, as far up as reading is allowed."""
        ignores: _Ignores = ()
        for above in reversed(self._folder.parents):
            if above.is_relative_to(self._root):
                ignores = self._within(str(above), ignores, _has(above))
        return ignores

    def _within(self, folder: str, outer: _Ignores, has: Callable[[str], bool]) -> _Ignores:
        if has(".git"):
            outer = ()  # A repository is not subject to the rules of one around it.
        if has(".gitignore"):
            path = os.path.join(folder, ".gitignore")
            try:
                rules = IgnoreFile(whole_text(path, MAX_IGNORE_BYTES))
                return ((len(os.path.join(folder, "")), rules), *outer)
            except OSError as error:
                self._note(path, error)
        return outer

    def _note(self, path: str, error: OSError) -> None:
        self.unreadable.count += 1
        if len(self.unreadable.examples) < MAX_EXAMPLES:
            self.unreadable.examples.append(f"{self.relative(path)} ({error.strerror})")


def _has(folder: Path) -> Callable[[str], bool]:
    return lambda name: os.path.lexists(folder / name)


def _is_source_folder(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name in SKIPPED_FOLDERS:
        return False
    if sys.platform == "win32":
        # A junction is a link too, though Python takes it for a folder.
        if entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
            return False
    return entry.is_dir(follow_symlinks=False)


def _kept(ignores: _Ignores, prefix: str, names: list[str], are_folders: bool) -> list[str]:
    """Those of a folder's names that are not ignored, in order. The innermost verdict holds."""
    kept: list[str] = []
    for start, rules in ignores:
        if names:
            taken_back, names = rules.sift(prefix[start:].replace(os.sep, "/"), names, are_folders)
            kept += taken_back
    return sorted(kept + names)

"""Taking the lock that a client takes before it writes its own file."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from tray.clients.syntax import Fault
from tray.clients.table import Lock

#: The clients take a lock of this age to be left by a crash, and so do we.
STALE_SECONDS = 10.0
#: Long enough for a lock that was left just now to go stale.
WAIT_SECONDS = STALE_SECONDS + 2
POLL_SECONDS = 0.025


@contextlib.contextmanager
def locked(file: str, kind: Lock) -> Iterator[None]:
    if kind is Lock.NONE:
        yield
        return
    folder = Path(f"{file}.lock")
    owner = folder / f"owner.mcp-tray.{os.getpid()}" if kind is Lock.FOLDER_WITH_OWNER else None
    folder.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + WAIT_SECONDS
    while not _take(folder, owner):
        if time.monotonic() > deadline:
            raise Fault("another program keeps it locked, so try again in a moment")
        _clear_if_stale(folder)
        time.sleep(POLL_SECONDS)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            if owner:
                owner.unlink()
            folder.rmdir()


def _take(folder: Path, owner: Path | None) -> bool:
    try:
        folder.mkdir()
        if owner:
            owner.touch()
            # While it was empty, the client may have renamed its own lock over it.
            if list(folder.iterdir()) != [owner]:
                owner.unlink()
                return False
    except (FileExistsError, FileNotFoundError):
        return False
    return True


def _clear_if_stale(folder: Path) -> None:
    with contextlib.suppress(OSError):
        if time.time() - folder.stat().st_mtime > STALE_SECONDS:
            shutil.rmtree(folder)

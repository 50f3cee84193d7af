"""Writing a file so that a reader, or a crash, finds the old content or the new, never a mix."""

import contextlib
import os
import stat
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

# Windows refuses to replace a file that another program has open, usually for milliseconds.
REPLACE_TRIES = 20 if os.name == "nt" else 1
REPLACE_PAUSE = 0.05


def write_atomically(
    path: Path,
    content: bytes,
    *,
    last_check: Callable[[], None] | None = None,
    durable: bool = True,
) -> None:
    """Replace the file behind `path`, keeping its links, mode and owner. A new file is private.

    `last_check` runs once the content is on disk, just before the swap, and may raise to stop it.
    What is not `durable` may be lost in a power cut, and spares the wait for the disk.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            if durable:
                os.fsync(descriptor)
        _copy_permissions(target, draft)
        if last_check:
            last_check()
        _replace(draft, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def signature(path: str) -> tuple[int, ...]:
    """Differs after any write, and costs no read. Empty if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _copy_permissions(original: Path, draft: str) -> None:
    try:
        status = original.stat()
    except FileNotFoundError:
        return
    if hasattr(os, "chown"):
        with contextlib.suppress(PermissionError):
            os.chown(draft, status.st_uid, status.st_gid)
    os.chmod(draft, stat.S_IMODE(status.st_mode))


def _replace(draft: str, target: Path) -> None:
    for _ in range(REPLACE_TRIES - 1):
        with contextlib.suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(REPLACE_PAUSE)
    return os.replace(draft, target)

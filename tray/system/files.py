"""Writing a file so that a reader, or a crash, finds the old content or the new, never a mix."""

import contextlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

# Windows refuses to replace or delete a file that a program has open, usually for milliseconds.
BUSY_TRIES = 20 if os.name == "nt" else 1
BUSY_PAUSE = 0.05


def write_atomically(
    path: Path,
    content: bytes,
    *,
    last_check: Callable[[], None] | None = None,
    durable: bool = True,
) -> None:
    """Replace the file behind `path`, keeping its links, owner and rights. A new one is private.

    `last_check` runs once the content is on disk, just before the swap, and may raise to stop it.
    What is not `durable` may be lost in a power cut, and spares the wait for the disk.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")

    def swap() -> None:
        # At every try: whoever had the file open may have been writing it.
        if last_check:
            last_check()
        os.replace(draft, target)

    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            if durable:
                os.fsync(descriptor)
        _copy_permissions(target, draft)
        _patiently(swap)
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
    # With the mode alone, whoever an access list had kept out could read the new file.
    shutil.copystat(original, draft)
    os.utime(draft)
    if sys.platform == "win32":
        import win32security  # type: ignore[import-untyped]

        with contextlib.suppress(win32security.error):  # Not every file system has such lists.
            part = win32security.DACL_SECURITY_INFORMATION
            rights = win32security.GetFileSecurity(str(original), part)
            win32security.SetFileSecurity(draft, part, rights)


def remove(path: Path, *, last_check: Callable[[], None] | None = None) -> None:
    """Delete a file, if it is there."""

    def unlink() -> None:
        if last_check:
            last_check()
        path.unlink(missing_ok=True)

    _patiently(unlink)


def _patiently(action: Callable[[], None]) -> None:
    for _ in range(BUSY_TRIES - 1):
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(BUSY_PAUSE)
    return action()

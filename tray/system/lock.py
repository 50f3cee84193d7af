"""A lock that the operating system releases when its holder dies. The file is never deleted."""

import os
import sys
import time

from tray.system.errors import Refusal

_PAUSE = 0.01

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int, mode: int = msvcrt.LK_NBLCK) -> None:
        # A locked range cannot be read, so lock one far beyond the holder's id.
        os.lseek(descriptor, 1 << 20, os.SEEK_SET)
        msvcrt.locking(descriptor, mode, 1)
        os.lseek(descriptor, 0, os.SEEK_SET)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


class Lock:
    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None

    def acquire(self, wait: float = 0) -> bool:
        """Try for up to `wait` seconds."""
        try:
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise Refusal(f"MCP Tray cannot use {self._path}: {error.strerror}.") from error
        deadline = time.monotonic() + wait
        while True:
            try:
                _take(descriptor)
            except OSError:
                if time.monotonic() >= deadline:
                    os.close(descriptor)
                    return False
                time.sleep(_PAUSE)
            else:
                self._descriptor = descriptor
                return True

    def sign(self) -> None:
        """Write our process id into the file, for people and tools that look for the holder."""
        assert self._descriptor is not None
        os.ftruncate(self._descriptor, 0)
        os.write(self._descriptor, b"%d\n" % os.getpid())

    def release(self) -> None:
        if self._descriptor is not None:
            if sys.platform == "win32":  # Windows frees a closed file's locks only in its own time.
                _take(self._descriptor, msvcrt.LK_UNLCK)
            os.close(self._descriptor)
            self._descriptor = None

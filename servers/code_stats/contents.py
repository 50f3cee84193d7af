"""Reading one file, a piece at a time, so that memory does not grow with its size."""

import codecs
import errno
import os
import stat
from collections.abc import Callable, Iterator

from stringzilla import bytesum, translate  # type: ignore[import-not-found]

# Below the size at which each buffer costs the allocator a system call.
CHUNK = 64 * 1024
# As for Git, a file is binary if it has a NUL this near its start.
_SNIFF = 8000
# Should a listed file turn into a link or a FIFO, opening it neither follows nor waits.
_FLAGS = os.O_RDONLY | sum(getattr(os, f"O_{n}", 0) for n in ("NOFOLLOW", "NONBLOCK", "BINARY"))
# These are full of NULs, and a byte 10 in them need not be a newline.
_WIDEST = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
_WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, *_WIDEST)
_ONE_FOR_NEWLINE = bytes(byte == 10 for byte in range(256))

#: Called now and then during long work. It raises to stop the work.
Pulse = Callable[[], None]


def pieces(path: str, pulse: Pulse) -> Iterator[bytes]:
    """A text file's bytes, and nothing of a binary file's. UTF-16 and -32 come out as UTF-8."""
    fd = os.open(path, _FLAGS)
    try:
        piece = os.read(fd, CHUNK)
        wide = None
        if piece.startswith(_WIDE):
            encoding = "utf-32" if piece.startswith(_WIDEST) else "utf-16"
            wide = codecs.getincrementaldecoder(encoding)("replace")
        elif piece.find(0, 0, _SNIFF) >= 0:
            return
        while piece:
            yield wide.decode(piece).encode() if wide else piece
            if piece := os.read(fd, CHUNK):
                pulse()
    finally:
        os.close(fd)


def count_lines(pulse: Pulse, path: str) -> int:
    lines, unfinished = 0, False
    for piece in pieces(path, pulse):
        if piece:
            # Both steps use vector instructions: together, a third of the time of `bytes.count`.
            lines += bytesum(translate(piece, _ONE_FOR_NEWLINE))
            unfinished = piece[-1] != 10
    return lines + unfinished


def whole_text(path: str, max_bytes: int, errors: str = "replace") -> str:
    """For a file that must be parsed in one piece."""
    status = os.lstat(path)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file")
    if status.st_size > max_bytes:
        raise OSError(errno.EFBIG, f"larger than {max_bytes // 1024} KB")
    data = b"".join(pieces(path, lambda: None))
    if status.st_size and not data:
        raise OSError(errno.EINVAL, "not text")
    return data.decode("utf-8-sig", errors).replace("\r\n", "\n")

"""Cutting a byte stream into lines, in bounded memory. The connector imports this."""

MESSAGE_BYTES = 64 << 20
#: Enough of each end of an overlong message to find its id, which SDKs put first or last.
END_BYTES = 1024


class Overlong(bytes):
    """The two ends of a line that was over the limit. Its middle is gone."""


class LineSplitter:
    def __init__(self, limit: int = MESSAGE_BYTES, ends: int = END_BYTES) -> None:
        self._limit = limit
        self._ends = ends
        self._parts: list[bytes] = []
        self._size = 0

    def feed(self, data: bytes) -> list[bytes]:
        """The lines that `data` completes, each with its newline."""
        lines = []
        start = 0
        while end := data.find(b"\n", start) + 1:
            line = data[start:end]
            if self._parts or end - start > self._limit:
                self._hold(line)
                line = self.rest()
            lines.append(line)
            start = end
        if start < len(data):
            self._hold(data[start:])
        return lines

    def rest(self) -> bytes:
        """Take what is held: at the end of the stream, a last line with no newline."""
        line = b"".join(self._parts)
        if self._size > self._limit:
            line = Overlong(line)
        self._parts = []
        self._size = 0
        return line

    def _hold(self, part: bytes) -> None:
        self._parts.append(part)
        self._size += len(part)
        if self._size > self._limit:
            held = b"".join(self._parts)
            self._parts = [held[: self._ends], held[-self._ends :]]

"""Reading a timeline from disk, with or without an engine."""

from pathlib import Path

from tray.timeline.entries import Entry, parse, segment_path, segments


class TimelineReader:
    """Each `read` gives what has been written since the one before."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._segment = 0
        self._offset = 0

    def read(self, last: int | None = None) -> list[Entry]:
        """With `last`, older entries than that many are skipped, mostly without being read."""
        numbers = [number for number in segments(self._folder) if number >= self._segment]
        blocks: list[bytes] = []
        count = 0
        position = (self._segment, self._offset)
        for number in reversed(numbers):
            start = self._offset if number == self._segment else 0
            block = self._whole_lines(number, start)
            position = max(position, (number, start + len(block)))
            blocks.append(block)
            count += block.count(b"\n")
            if last is not None and count >= last:
                break
        self._segment, self._offset = position
        lines = b"".join(reversed(blocks))
        if last is not None and count > last:
            lines = lines.split(b"\n", count - last)[-1]
        return parse(lines)

    def _whole_lines(self, number: int, start: int) -> bytes:
        try:
            with segment_path(self._folder, number).open("rb") as file:
                file.seek(start)
                block = file.read()
        except FileNotFoundError:  # It was the oldest, and has just been dropped.
            return b""
        return block[: block.rfind(b"\n") + 1]

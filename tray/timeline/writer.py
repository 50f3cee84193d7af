"""Appending to one server's timeline, within its limit and with its secrets masked."""

import contextlib
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tray.catalog import credentials
from tray.timeline import entries
from tray.timeline.entries import Kind

MASK = credentials.MASK.encode()
#: Masking anything shorter would blank ordinary words, and tell the secret by doing so.
SHORTEST_SECRET = 4
#: `add` flushes by itself from here.
BUFFER_BYTES = 256 << 10


class Masker:
    def __init__(self) -> None:
        self._secrets: list[bytes] = []

    def hide(self, secrets: Iterable[str]) -> None:
        """Also as JSON would spell them, and line by line."""
        forms = {form for it in secrets for form in (*it.splitlines(), json.dumps(it)[1:-1])}
        encoded = {os.fsencode(form) for form in forms if len(form) >= SHORTEST_SECRET}
        self._secrets = sorted({*self._secrets, *encoded}, key=len, reverse=True)

    def masked(self, text: bytes) -> bytes:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text

    def masked_json(self, value: Any) -> Any:
        """Decoded JSON, fit to be stored. Names stay: a password may be a word like "postgres"."""
        if isinstance(value, dict):
            return {key: it if key == "name" else self.masked_json(it) for key, it in value.items()}
        if isinstance(value, list):
            return [self.masked_json(it) for it in value]
        if isinstance(value, str):
            return self.masked(value.encode()).decode(errors="replace")
        return value

    def may_end_in_secret(self, text: bytes) -> bool:
        return any(text.endswith(it[:n]) for it in self._secrets for n in range(1, len(it)))


class TimelineWriter(Masker):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = Path(folder)
        self._blocks: list[bytes] = []
        self._size = 0
        self._segment = 0
        self._room = 0
        #: Why the last flush lost its entries.
        self.trouble = ""

    def add(self, kind: Kind, client: str, text: bytes) -> bytes:
        """An entry for each line of `text`, which has no final newline. Returns what was kept."""
        text = _cut_long_lines(self.masked(text))
        prefix = entries.prefix(time.time(), kind, client)
        block = b"%b%b\n" % (prefix, text.replace(b"\n", b"\n" + prefix))
        self._blocks.append(block)
        self._size += len(block)
        if self._size >= BUFFER_BYTES:
            self.flush()
        return text

    def flush(self) -> None:
        data = b"".join(self._blocks)
        self._blocks, self._size = [], 0
        try:
            start = 0
            while start < len(data):
                start = self._append(data, start)
                self.trouble = ""
        except OSError as error:
            self._segment = 0
            self.trouble = f"Logs cannot be saved in {self._folder.parent}: {error.strerror}."

    def _append(self, data: bytes, start: int) -> int:
        """Write the whole lines that fit into the last segment, and say where they end."""
        if not self._segment:
            self._find_last_segment()
        end = data.rfind(b"\n", start, start + self._room) + 1
        if not end:
            self._begin_segment()
            return start
        with entries.segment_path(self._folder, self._segment).open("ab") as file:
            file.write(memoryview(data)[start:end])
        self._room -= end - start
        return end

    def _find_last_segment(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._segment = max(entries.segments(self._folder), default=1)
        with entries.segment_path(self._folder, self._segment).open("a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # A full disk cut the last entry short.
                    file.write(b"\n")
            self._room = max(0, entries.SEGMENT_BYTES - file.tell())

    def _begin_segment(self) -> None:
        self._segment += 1
        self._room = entries.SEGMENT_BYTES
        oldest_kept = self._segment - entries.TIMELINE_BYTES // entries.SEGMENT_BYTES + 1
        for number in entries.segments(self._folder):
            if number < oldest_kept:
                # Windows keeps a file that is being read. It goes with the next one.
                with contextlib.suppress(PermissionError):
                    entries.segment_path(self._folder, number).unlink(missing_ok=True)


def _cut_long_lines(text: bytes) -> bytes:
    """Strides by the limit, so that many short lines cost no step each."""
    parts = []
    kept = start = 0
    while len(text) - start > entries.LINE_BYTES:
        if (newline := text.rfind(b"\n", start, start + entries.LINE_BYTES + 1)) >= 0:
            start = newline + 1
            continue
        parts += [text[kept : start + entries.LINE_BYTES], entries.CUT_MARK]
        end = text.find(b"\n", start)
        kept = start = len(text) if end < 0 else end
    return b"".join([*parts, text[kept:]])

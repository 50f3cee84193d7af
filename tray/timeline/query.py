"""Search and filters. They work on blocks of lines, so that most of the work is done in C."""

import io
import itertools
import re

import msgspec

from tray.timeline import ansi, records
from tray.timeline.entries import Kind
from tray.timeline.levels import Level, level_of

_CALL_KEY = re.compile(rb" ms #[0-9a-f]+-\d+\n")
_PREFIX = re.compile(r"^\d+\t\w+\t[^\t\n]*\t", re.MULTILINE)


class Query(msgspec.Struct, frozen=True):
    """What is left empty lets everything through."""

    #: Found in the text as it is shown, in either case.
    text: str = ""
    kinds: tuple[Kind, ...] = ()
    #: The lowest that is kept.
    level: Level = Level.DEBUG
    client: str = ""

    def select(self, lines: bytes) -> bytes:
        """The records among `lines` that match, whole."""
        if self == EVERYTHING:
            return lines
        if self.kinds and not any(f"\t{kind}\t".encode() in lines for kind in self.kinds):
            return b""
        found = self._with_text(lines) if self.text else records.split(lines)
        if self.kinds or self.client:
            client = re.escape(self.client) or "[^\t]*"
            source = rf"\d+\t(?:{'|'.join(self.kinds or Kind)})\t{client}\t"
            found = list(filter(re.compile(source.encode(errors="replace"), re.I).match, found))
        if self.level:
            found = [record for record in found if level_of(record) >= self.level]
        return b"".join(found)

    def _with_text(self, lines: bytes) -> list[bytes]:
        needle = self.text.lower()
        folded = self._folded(lines)
        if needle not in folded:
            return []
        if records.may_have_long_ones(folded):
            found = records.split(lines)
            # No line is empty, so an empty one can part the records.
            texts = self._folded(b"\n".join(found)).split("\n\n")
        else:
            found, texts = io.BytesIO(lines).readlines(), folded.split("\n")
        # A hit after the last tab is surely in the text. Another may be in a line's prefix.
        hits = [
            needle in it and (needle in it.rpartition("\t")[2] or needle in _PREFIX.sub("", it))
            for it in texts
        ]
        return list(itertools.compress(found, hits))

    def _folded(self, lines: bytes) -> str:
        lines = ansi.without_sequences(lines)
        if b"#" in lines:
            lines = _CALL_KEY.sub(b" ms\n", lines)
        if self.text.isascii():  # Several times quicker, and the same for such a needle.
            return lines.lower().decode("latin-1")
        return lines.decode(errors="replace").lower()


EVERYTHING = Query()

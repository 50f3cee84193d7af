"""Search and filters. They work on blocks of lines, so that most of the work is done in C."""

import io
import itertools
import re

import msgspec

from tray.timeline import ansi, records
from tray.timeline.entries import Kind
from tray.timeline.levels import SIGNS, Level, level_of

_CALL_KEY = re.compile(rb" ms #[0-9a-f]+-\d+\n")
_PREFIX = re.compile(r"^\d+\t\w+\t[^\t\n]*\t", re.MULTILINE)
_NOT_IN_OUTLINE = bytes(byte for byte in range(256) if byte not in b"X\t\n")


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
        if self.text or self.level:
            found = self._with_text_and_level(lines, as_records=bool(self.kinds or self.client))
        else:
            found = records.split(lines)
        if self.kinds or self.client:
            client = re.escape(self.client) or "[^\t]*"
            source = rf"\d+\t(?:{'|'.join(self.kinds or Kind)})\t{client}\t"
            found = list(filter(re.compile(source.encode(errors="replace"), re.I).match, found))
        return b"".join(found)

    def _with_text_and_level(self, lines: bytes, *, as_records: bool) -> list[bytes]:
        """Most blocks are kept or dropped whole, with no step for each record."""
        needle = self.text.lower()
        folded = self._folded(lines)
        if needle not in folded:
            return []
        signs = [sign for sign in SIGNS[self.level] if sign.search(folded)]
        keeps_info = self.level <= Level.INFO
        if not signs and not keeps_info:
            return []
        must_search = needle and not _is_in_every_line(needle, folded)
        if not (must_search or signs or as_records):
            return [lines]

        if records.may_have_long_ones(folded):
            found = records.split(lines)
            # No line is empty, so an empty one can part the records.
            texts = self._folded(b"\n".join(found)).split("\n\n")
        else:
            found, texts = io.BytesIO(lines).readlines(), folded.split("\n")
        hits = [True] * len(found)
        if must_search:
            # A hit after the last tab is surely in the text. Another may be in a line's prefix.
            hits = [
                needle in it and (needle in it.rpartition("\t")[2] or needle in _PREFIX.sub("", it))
                for it in texts
            ]
        if signs:
            has_sign = re.compile("|".join(sign.pattern for sign in signs)).search
            hits = [
                hit and (level_of(record) >= self.level if has_sign(text) else keeps_info)
                for hit, record, text in zip(hits, found, texts, strict=False)
            ]
        return list(itertools.compress(found, hits))

    def _folded(self, lines: bytes) -> str:
        lines = ansi.without_sequences(lines)
        if b"#" in lines:
            lines = _CALL_KEY.sub(b" ms\n", lines)
        if self.text.isascii():  # Several times quicker, and the same for such a needle.
            return lines.lower().decode("latin-1")
        return lines.decode(errors="replace").lower()


def _is_in_every_line(needle: str, folded: str) -> bool:
    """After its last tab, so surely in its text."""
    if not needle.isprintable():
        return False
    # Folded text has no capitals, so one can stand for a hit. At the same length it is quicker.
    wanted = needle.encode()
    marked = folded.encode().replace(wanted, b"X".ljust(len(wanted)))
    outline = marked.translate(None, _NOT_IN_OUTLINE)
    return outline.count(b"X\n") == outline.count(b"\n")


EVERYTHING = Query()

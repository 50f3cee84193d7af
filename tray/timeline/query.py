"""Search and filters. They work on blocks of lines, so that most of the work is done in C."""

import io
import itertools
import re

import msgspec
from stringzilla import contains  # type: ignore[import-not-found]

from tray.timeline import ansi, records
from tray.timeline.entries import Kind
from tray.timeline.levels import TELLING_SHAPE, TELLING_WORDS, Level, level_of

_CALL_KEY = re.compile(rb" ms #[0-9a-f]+-\d+\n")
_PREFIX = re.compile(rb"^\d+\t\w+\t[^\t\n]*\t", re.MULTILINE)
# Folded text has no capitals, so one can mark a hit.
_HIT = b"X"
_NOT_IN_OUTLINE = bytes(byte for byte in range(256) if byte not in b"X\t\n")
_AS_FLAGS = bytes.maketrans(b"\n", b"\0")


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
        folded = self._folded(lines)
        hits = _lines_with(self.text.lower().encode(errors="replace"), folded)
        if 1 not in hits:
            return []
        doubts = _lines_with_a_level(self.level, folded)
        keeps_info = self.level <= Level.INFO
        if 1 not in doubts and not keeps_info:
            return []
        if 1 not in doubts and 0 not in hits and not as_records:
            return [lines]

        if records.may_have_long_ones(folded):
            found = records.split(lines)
            ends = itertools.accumulate((it.count(b"\n") for it in found), initial=0)
            spans = [slice(*span) for span in itertools.pairwise(ends)]
            hits, doubts = (bytes([1 in flags[it] for it in spans]) for flags in (hits, doubts))
        else:
            found = io.BytesIO(lines).readlines()
        kept = bytearray(hits if keeps_info else len(hits))
        for number in itertools.compress(range(len(found)), doubts):
            kept[number] = hits[number] and level_of(found[number]) >= self.level
        return list(itertools.compress(found, kept))

    def _folded(self, lines: bytes) -> bytes:
        lines = ansi.without_sequences(lines)
        if b"#" in lines:
            lines = _CALL_KEY.sub(b" ms\n", lines)
        if self.text.isascii():  # Several times quicker, and the same for such a needle.
            return lines.lower()
        return lines.decode(errors="replace").lower().encode()


def _lines_with(needle: bytes, folded: bytes) -> bytes:
    """A byte for each line: 1 if its text has the needle. Empty may stand for all 0."""
    if not needle:
        return b"\1" * folded.count(b"\n")
    if b"\n" in needle or not contains(folded, needle):
        return b""
    outline = _outline(_marked(folded, needle))
    # With three tabs in each line, a hit after the last is in the text and any other is not.
    if b"\t" in needle or outline.count(b"\t") != 3 * outline.count(b"\n"):
        outline = _outline(_marked(_PREFIX.sub(b"", folded), needle)).replace(b"\t", b"")
    return _flags(outline)


def _lines_with_a_level(lowest: Level, folded: bytes) -> bytes:
    """Likewise, 1 for each that a filter from `lowest` up may not treat as `INFO`."""
    if lowest == Level.DEBUG:
        return b""
    marked = unmarked = folded.replace(b"\tstderr\t", b"\tstd---\t")
    marked = TELLING_SHAPE.sub(_HIT, marked)
    for word in TELLING_WORDS[lowest]:
        if contains(marked, word):
            marked = _marked(marked, word)
    return b"" if marked == unmarked else _flags(_outline(marked).replace(b"\t", b""))


def _marked(folded: bytes, needle: bytes) -> bytes:
    return folded.replace(needle, _HIT.ljust(len(needle)))  # At the same length it is quicker.


def _outline(marked: bytes) -> bytes:
    return marked.translate(None, _NOT_IN_OUTLINE)


def _flags(outline: bytes) -> bytes:
    """1 for each line that ends in a hit."""
    return outline.replace(_HIT + b"\n", b"\1\t").translate(_AS_FLAGS, _HIT + b"\t")


EVERYTHING = Query()

"""What the tools answer, cut to a size that a model can use. Each cut says how to get the rest."""

from dataclasses import dataclass

from servers.notes.index import Count, fold
from servers.notes.store import Change, Note

MAX_HITS = 50
MAX_TITLES = 100
# In characters. Claude Code warns about an answer past 10,000 tokens.
MAX_ANSWER = 20_000
MAX_EXCERPT = 4_000


@dataclass(frozen=True)
class Passage:
    """A note's body, or the part of it that begins at `offset`."""

    title: str
    saved: str
    body: str
    offset: int
    characters_left: int

    @classmethod
    def of(cls, note: Note, offset: int, length: int) -> "Passage":
        body = note.body[offset : offset + length]
        return cls(note.title, note.saved, body, offset, max(len(note.body) - offset - length, 0))

    def text(self) -> str:
        lines = [f"## {self.title}"]
        if self.offset:
            lines.append(f"[The first {self.offset:,} characters are left out.]")
        lines.append(self.body)
        if self.characters_left:
            lines.append(
                f"[{self.characters_left:,} more characters: "
                f"use read_note with offset {self.offset + len(self.body)}.]"
            )
        return "\n".join(lines)


@dataclass(frozen=True)
class Reading:
    note: Passage
    earlier_versions: int

    def text(self) -> str:
        kept = f"\n\n[Earlier versions kept: {self.earlier_versions}.]"
        return self.note.text() + (kept if self.earlier_versions else "")


@dataclass(frozen=True)
class Hits:
    notes: list[Passage]
    left: int
    #: Otherwise at least that many are left.
    left_is_exact: bool

    @classmethod
    def of(cls, notes: list[Note], total: Count, keyword: str) -> "Hits":
        passages, size = [], 0
        for note in notes:
            passage = Passage.of(note, _excerpt_start(note.body, keyword), MAX_EXCERPT)
            size += len(passage.text())
            if size > MAX_ANSWER:
                break
            passages.append(passage)
        return cls(passages, total.notes - len(passages), total.is_exact)

    def text(self) -> str:
        parts = [note.text() for note in self.notes]
        if self.left:
            left = self.left if self.left_is_exact else f"At least {self.left}"
            parts.append(f"[{left} more not shown. Search for a longer keyword.]")
        return "\n\n".join(parts) or "No matching notes."


@dataclass(frozen=True)
class Heading:
    title: str
    saved: str


@dataclass(frozen=True)
class Listing:
    notes: list[Heading]
    offset: int
    total: int

    def text(self) -> str:
        lines = [f"- {note.title} ({note.saved[:10]})" for note in self.notes]
        end = self.offset + len(lines)
        if end < self.total:
            lines.append(f"[{self.total - end} more: use list_notes with offset {end}.]")
        past_the_end = f"There are only {self.total}. Give a smaller offset."
        return "\n".join(lines) or (past_the_end if self.total else "No notes.")


def changed(verb: str, change: Change) -> str:
    text = f'{verb} note "{change.title}" ({change.total} total)'
    if change.kept_as:
        replaced = "" if verb == "Deleted" else " It replaced the note of that title."
        text += f".{replaced} restore_note with version {change.kept_as} brings back the old text."
    return text


def _excerpt_start(body: str, keyword: str) -> int:
    """Where to begin a long note so that the match shows. Folding shifts positions, so look."""
    wanted = fold(keyword)
    starts = range(0, len(body), MAX_EXCERPT // 2)
    return next((at for at in starts if wanted in fold(body[at : at + MAX_EXCERPT])), 0)

"""How much there is: lines by extension, lines by language, and the largest files."""

import heapq
import os
from dataclasses import dataclass
from functools import partial

from servers.code_stats import contents
from servers.code_stats.access import StatsError
from servers.code_stats.languages import language_of
from servers.code_stats.scan import Scan, Unreadable


@dataclass(frozen=True)
class LineCount:
    path: str
    extension: str
    files: int
    lines: int
    unreadable: Unreadable

    def text(self) -> str:
        return (
            f"Found {self.files} .{self.extension} files "
            f"containing {self.lines} total lines in '{self.path}'"
        )


def count_lines(scan: Scan, path: str, extension: str) -> LineCount:
    extension = extension.strip().lstrip("*.").lower()
    if not extension or not set(extension).isdisjoint("/\\*, "):
        raise StatsError("Give one file extension, such as 'rs' or '.py'.")
    suffix, files, lines = "." + extension, 0, 0
    count = partial(contents.count_lines, scan.pulse)
    for _, found in scan.measure(count, lambda name: name.lower().endswith(suffix)):
        files += 1
        lines += found
    return LineCount(path, extension, files, lines, scan.unreadable)


@dataclass
class Language:
    language: str
    files: int = 0
    lines: int = 0


@dataclass(frozen=True)
class Breakdown:
    languages: list[Language]
    files: int
    lines: int
    unreadable: Unreadable

    def text(self) -> str:
        rows = [*self.languages, Language("Total", self.files, self.lines)]
        return "\n".join(f"{row.language}: {row.files} files, {row.lines} lines" for row in rows)


def language_breakdown(scan: Scan) -> Breakdown:
    found: dict[str, Language] = {}
    for path, lines in scan.measure(partial(contents.count_lines, scan.pulse), language_of):
        name = str(language_of(path))
        row = found.get(name) or found.setdefault(name, Language(name))
        row.files += 1
        row.lines += lines
    rows = sorted(found.values(), key=lambda row: (-row.lines, row.language))
    return Breakdown(rows, sum(r.files for r in rows), sum(r.lines for r in rows), scan.unreadable)


@dataclass(frozen=True)
class FileSize:
    path: str
    bytes: int


@dataclass(frozen=True)
class Largest:
    files: list[FileSize]
    unreadable: Unreadable

    def text(self) -> str:
        lines = (f"{n}. {f.path} ({format_size(f.bytes)})" for n, f in enumerate(self.files, 1))
        return "\n".join(lines) or "No files found."


def largest_files(scan: Scan, limit: int) -> Largest:
    sizes = scan.measure(lambda path: os.lstat(path).st_size)
    top = heapq.nlargest(limit, sizes, key=lambda item: item[1])
    return Largest([FileSize(scan.relative(path), size) for path, size in top], scan.unreadable)


def format_size(size: int) -> str:
    if size < 1024:
        return f"{size} B"
    if round(size / 1024, 1) < 1024:
        return f"{size / 1024:.1f} KB"
    return f"{size / 1024**2:.1f} MB"

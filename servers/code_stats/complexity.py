"""The functions with the most paths through them, as lizard measures it."""

import errno
import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from servers.code_stats.contents import whole_text
from servers.code_stats.scan import Scan, Unreadable

# lizard needs a file whole. A larger one is almost surely generated.
MAX_SOURCE_BYTES = 2 * 1024 * 1024
MAX_NAME = 200


@dataclass(frozen=True)
class Function:
    name: str
    path: str
    line: int
    complexity: int


@dataclass(frozen=True)
class Complexity:
    functions: list[Function]
    unreadable: Unreadable

    def text(self) -> str:
        lines = (
            f"{n}. {f.name} ({f.path}:{f.line}): complexity {f.complexity}"
            for n, f in enumerate(self.functions, 1)
        )
        return "\n".join(lines) or "No functions found."


def function_complexity(scan: Scan, limit: int) -> Complexity:
    # Imported here, so that the server starts without it.
    import lizard  # type: ignore[import-untyped]

    def pulsing(tokens: Iterable[str], reader: object) -> Iterator[str]:
        for token in tokens:
            scan.pulse()
            yield token

    analyzer = lizard.FileAnalyzer([*lizard.get_extensions([]), pulsing])

    def functions(path: str) -> list[Function]:
        source, shown = whole_text(path, MAX_SOURCE_BYTES), scan.relative(path)
        try:
            found = analyzer.analyze_source_code(path, source).function_list
        except Exception as error:
            # lizard expects valid code. One file that trips it must not cost the whole answer.
            raise OSError(errno.EINVAL, "could not be parsed") from error
        return [
            Function(f.name[:MAX_NAME], shown, f.start_line, f.cyclomatic_complexity) for f in found
        ]

    every = (f for _, found in scan.measure(functions, lizard.get_reader_for) for f in found)
    return Complexity(heapq.nlargest(limit, every, key=lambda f: f.complexity), scan.unreadable)

"""The functions with the most paths through them, as lizard measures it."""

import errno
import heapq
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from servers.code_stats.contents import whole_text
from servers.code_stats.scan import Scan, Unreadable

# lizard needs a file whole. A larger one is almost surely generated.
MAX_SOURCE_BYTES = 2 * 1024 * 1024
MAX_NAME = 200
TOKENS_BETWEEN_PULSES = 2000

# By the first extension of lizard's reader: each branch that it counts has one of these in it.
_C = "if for while catch case && || ?"
_BRANCHES = {
    **dict.fromkeys(("c", "go", "java"), _C),
    **dict.fromkeys(("js", "ts", "tsx"), f"{_C} ="),
    "rs": f"{_C} loop where else =>",
    "py": "if or and while except finally case",
}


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

    def pulses() -> Iterator[Iterable[bool]]:
        while True:
            scan.pulse()
            yield itertools.repeat(True, TOKENS_BETWEEN_PULSES)

    def pulsing(tokens: Iterable[str], reader: object) -> Iterator[str]:
        # Each token passes, with no step in Python.
        return itertools.compress(tokens, itertools.chain.from_iterable(pulses()))

    steps = [step for step in lizard.get_extensions([]) if step is not lizard.token_counter]
    analyzer = lizard.FileAnalyzer([*steps, pulsing])
    top: list[Function] = []

    def functions(path: str) -> list[Function]:
        source, shown = whole_text(path, MAX_SOURCE_BYTES), scan.relative(path)
        kind = lizard.get_reader_for(path).ext[0]
        if len(top) == limit and highest_possible(source, kind) <= top[-1].complexity:
            return []
        try:
            found = analyzer.analyze_source_code(path, source).function_list
        except Exception as error:
            # lizard expects valid code. One file that trips it must not cost the whole answer.
            raise OSError(errno.EINVAL, "could not be parsed") from error
        return [
            Function(f.name[:MAX_NAME], shown, f.start_line, f.cyclomatic_complexity) for f in found
        ]

    for _, found in scan.measure(functions, lizard.get_reader_for):
        if found:
            top = heapq.nlargest(limit, top + found, key=lambda f: f.complexity)
    return Complexity(top, scan.unreadable)


def highest_possible(source: str, kind: str) -> float:
    """No function in it is more complex. This takes a fiftieth of the time of parsing it."""
    words = _BRANCHES.get(kind)
    return 1 + sum(map(source.count, words.split())) if words else float("inf")

"""The code-stats server, through a connector.

python -m tests.benchmarks.code_stats race TOKEI TREE...   language_breakdown beside tokei
python -m tests.benchmarks.code_stats tools TREE...        every tool
python -m tests.benchmarks.code_stats make FOLDER          writes a tree of 200,000 files
"""

import os
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil

from servers.code_stats.languages import language_of
from servers.code_stats.scan import SKIPPED_FOLDERS
from tests.benchmarks.scratch import scratch_app

ROUNDS = 15
#: A tool is not called again once it has taken this long on a tree.
ENOUGH_SECONDS = 10
FILES = 200_000
TOOLS = {
    "language_breakdown": {},
    "count_lines": {"extension": "rs"},
    "find_largest_files": {},
    "find_todos": {},
    "function_complexity": {},
}
SOURCES = {
    "rs": "fn pick(a: u32) -> u32 {\n    // Which?\n    if a > 1 { a } else { 0 }\n}\n\n",
    "py": "def pick(a):\n    # Which?\n    return a if a > 1 else 0\n\n\n",
    "js": "function pick(a) {\n  // Which?\n  return a > 1 ? a : 0;\n}\n\n",
    "md": "# Picking\n\nIt picks one of two values.\n\n\n",
}


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def call(client, tool, **arguments):
    """With a progress token, as clients send. It also keeps the wait alive in a long scan."""
    params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": 1}}
    result = client.request("tools/call", **params)["result"]
    assert not result.get("isError"), result
    return result["structuredContent"]


def race(client, tokei, tree):
    """tokei gets the same files: the same folders skipped, and only the languages that we know."""
    others = {path.suffix for path in Path(tree).rglob("*.*") if not language_of(path.name)}
    skipped = [f"{name}/" for name in SKIPPED_FOLDERS]
    excluded = (f"--exclude={it}" for it in (*skipped, *(f"*{it}" for it in others if it)))
    ours = partial(call, client, "language_breakdown", path=tree)
    theirs = partial(subprocess.run, [tokei, *excluded, tree], check=True, capture_output=True)
    found, _ = ours(), theirs()  # Now both find the files in the system's cache.
    pairs = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
    mine, other = (statistics.median(side) * 1000 for side in zip(*pairs, strict=True))
    # Other load costs tokei its second core, which flatters us. The best runs are freest of it.
    my_best, other_best = (min(side) * 1000 for side in zip(*pairs, strict=True))
    print(
        f"{tree}: {found['files']:,} files, {found['lines']:,} lines: {mine:.0f} ms, tokei "
        f"{other:.0f} ms, {other / mine:.1f} times; at best {my_best:.0f} ms and "
        f"{other_best:.0f} ms, {other_best / my_best:.1f} times"
    )


def time_tools(client, pid, tree):
    call(client, "find_todos", path=tree)  # It brings every file into the system's cache.
    for tool, arguments in TOOLS.items():
        times = []
        while len(times) < ROUNDS and sum(times) < ENOUGH_SECONDS:
            times.append(seconds(partial(call, client, tool, path=tree, **arguments)))
        memory = psutil.Process(pid).memory_info().rss >> 20
        median = statistics.median(times) * 1000
        print(f"{tree}: {tool} {median:,.0f} ms ({len(times)} runs), {memory} MiB", flush=True)


def make(folder):
    kinds = list(SOURCES.items())
    for number in range(FILES):
        extension, text = kinds[number % len(kinds)]
        path = Path(folder, f"a{number // 1000}", f"b{number // 25}", f"f{number}.{extension}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text * 4 + ("// TODO: more\n" if number % 100 == 0 else ""))
    Path(folder, ".gitignore").write_text("*.log\n/build/\n__pycache__/\n")


def main(mode, *arguments):
    if mode == "make":
        return make(*arguments)
    trees = [os.path.abspath(it) for it in arguments[mode == "race" :]]
    with scratch_app() as app:
        app.run("set", "code-stats", "folders", *trees)
        app.run("on", "code-stats")
        client = app.connect("code-stats")
        for tree in trees:
            if mode == "race":
                race(client, arguments[0], tree)
            else:
                time_tools(client, app.status("code-stats").pids[-1], tree)
    return print(f"load average: {psutil.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""From starting a connector to its first answer, with Python and frozen.

Its argument is the frozen console program. The server is off, so the engine answers for it.
"""

import statistics
import sys
import time

import psutil

from tests.benchmarks.scratch import scratch_app
from tests.support.wire import WireClient
from tray.system.program import RUNNING, Installation

ROUNDS = 30


def first_answer(command):
    started = time.perf_counter()
    with WireClient(command) as client:
        seconds = time.perf_counter() - started
        return seconds, psutil.Process(client.process.pid).memory_info().rss


def main(program):
    installations = {"Python": RUNNING, "frozen": Installation(program, sys.platform, True)}
    results = {name: [] for name in installations}
    with scratch_app() as app:
        app.connect("notes")  # Keeps the engine up.
        for _ in range(ROUNDS):
            for name, installation in installations.items():
                arguments = ["connect", "notes", "--home", app.home.path]
                results[name].append(first_answer([*installation.command("tray"), *arguments]))
    for name, rounds in results.items():
        seconds, memory = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name}: {seconds * 1000:.0f} ms, {memory / 2**20:.0f} MiB")


if __name__ == "__main__":
    main(sys.argv[1])

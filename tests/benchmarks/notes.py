"""The notes server with 100,000 notes, through a connector: `python -m tests.benchmarks.notes`."""

import itertools
import json
import os
import random
import statistics
import time
from functools import partial
from pathlib import Path

from tests.benchmarks.scratch import scratch_app
from tray.control.client import Control
from tray.control.settings import RunFileAction

NOTES = 100_000
WORDS_IN_A_NOTE = 60
ROUNDS = 40
SEARCH_MS = 50
SAVE_MS = 10
LETTERS = "etaoinshrdlcumwfgypbvkóñ"


def vocabulary(chance):
    """Made-up words, whose letters and whose own frequencies fall off as in a real language."""
    weights = [1 / (rank + 3) for rank in range(len(LETTERS))]
    made = ("".join(chance.choices(LETTERS, weights, k=chance.randint(3, 9))) for _ in range(30000))
    words = ["the", "meeting with the team", *made]
    return words, list(itertools.accumulate(1 / (rank + 1) for rank in range(len(words))))


def milliseconds(work):
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def report(what, times, target=None):
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    share = f"  {median / target:.2f} of the target" if target else ""
    print(f"{what:44} median {median:6.1f} ms  95% {slow:6.1f} ms{share}", flush=True)


def sync(path):
    with path.open("wb") as file:
        file.write(bytes(4096))
        file.flush()
        os.fsync(file.fileno())


def main():
    chance = random.Random(1)
    words, weights = vocabulary(chance)

    def body():
        return " ".join(chance.choices(words, cum_weights=weights, k=WORDS_IN_A_NOTE))

    with scratch_app() as app, Control(app.home) as control:
        file = Path.home() / "notes.json"
        file.write_text(json.dumps({f"Note {n}": body() for n in range(NOTES)}))
        for action in ("import", "export"):
            taken = milliseconds(partial(control.ask, RunFileAction("notes", action, str(file))))
            print(f"{action} of {file.stat().st_size / 1e6:.0f} MB: {taken / 1000:.1f} s")
        size = Path(app.home.data("notes"), "notes.sqlite3").stat().st_size
        print(f"store: {size / 1e6:.0f} MB")
        app.run("on", "notes")
        client = app.connect("notes")

        def timed(tool, **arguments):
            return milliseconds(lambda: client.call(tool, **arguments))

        # The last is the hardest: nearly every note has its words, and few have them in this order.
        common = ("e", "th", "the", "MEETING", words[1], "team meeting with the team meeting")
        for keyword in ("absent!", words[5000], *common):
            times = [timed("search_notes", keyword=keyword) for _ in range(ROUNDS)]
            report(f"search {keyword!r}", times, SEARCH_MS)
        for what, title in (("save, new", "New {}"), ("save, replacing", "Note {}")):
            times = [timed("save_note", title=title.format(n), body=body()) for n in range(200)]
            report(f"{what} (syncs included)", times, SAVE_MS)
        report("one sync", [milliseconds(lambda: sync(file)) for _ in range(ROUNDS)])
        for tool in ("read_note", "delete_note", "restore_note"):
            report(tool, [timed(tool, title=f"Note {n + 500}") for n in range(ROUNDS)])
        report("list_notes, last page", [timed("list_notes", offset=NOTES) for _ in range(ROUNDS)])


if __name__ == "__main__":
    main()

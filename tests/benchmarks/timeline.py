"""The Logs tab and the engine under a flood, and the search of a full log.

    python -m tests.benchmarks.timeline [--seconds 5]

A stall is the longest gap between the ticks of a 1 ms timer in the real window. Exit status 1 if
a target is missed. Floods without a limit are held to the limits on disk and memory only.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.benchmarks.scratch import scratch_app
from tests.support.app import PUPPET
from tests.support.wire import WireClient
from tray.timeline.entries import TIMELINE_BYTES, Kind
from tray.timeline.levels import Level
from tray.timeline.query import Query
from tray.timeline.reader import Timelines
from tray.timeline.writer import TimelineWriter

STALL_MS, SEARCH_MS, RATE = 50, 200, 100_000
#: Another server's median call under a flood, over the same in quiet.
CALL_RATIO = 3
ENGINE_MIB, WINDOW_MIB = 100, 300
PLAIN = "2027-01-02 10:00:00 INFO worker: handled request %d in 12 ms"
COLOURED = PLAIN.replace("INFO", "\x1b[32mINFO\x1b[0m")

# The puppet, with a thread that floods while a file says how.
NOISY = f"""
import os, runpy, sys, threading, time
def flood(order):
    while True:
        while not os.path.exists(order):
            time.sleep(0.05)
        how, began, sent = open(order).read(), time.monotonic(), 0
        while os.path.exists(order):
            if how == "paced":
                lines = ({COLOURED!r} % n + "\\n" for n in range(sent, sent + 1000))
                sys.stderr.write("".join(lines))
                sent += 1000
                time.sleep(max(0, began + sent / {RATE} - time.monotonic()))
            else:
                sent += os.write(int(how), b"y\\n" * 4096) // 2
        with open(order + ".rate", "w") as file:
            file.write(str(sent / (time.monotonic() - began)))
threading.Thread(target=flood, args=(sys.argv.pop(),), daemon=True).start()
runpy.run_path({PUPPET[-1]!r})
"""
missed = []


def figure(name, value, unit, limit=None):
    is_missed = limit is not None and value > limit
    target = "" if limit is None else f"(at most {limit:g}){' MISSED' * is_missed}"
    print(f"  {name:44}{value:12,.1f} {unit:4}{target}", flush=True)
    if is_missed:
        missed.append(name)


def search(app):
    for name, line in {"plain": PLAIN, "coloured": COLOURED}.items():
        writer = TimelineWriter(app.home.timeline(name))
        for start in range(0, 250_000, 1000):
            text = "\n".join(line % n for n in range(start, start + 1000))
            writer.add(Kind.STDERR, "Claude Desktop", text.encode())
        writer.flush()
        print(f"Reading a full log of {name} lines")
        for title, query, limit in [
            ("search, no line matches", Query("zebra"), SEARCH_MS),
            ("search, one line matches", Query("request 249999"), SEARCH_MS),
            ("search, every line matches", Query("handled"), SEARCH_MS),
            ("search, a few lines everywhere match", Query("99"), SEARCH_MS),
            ("filter by level", Query(level=Level.ERROR), SEARCH_MS),
        ]:
            times = []
            for _ in range(3):
                began = time.perf_counter()
                list(Timelines(app.home, name, query).pages())
                times.append(time.perf_counter() - began)
            figure(title, statistics.median(times) * 1000, "ms", limit)


def time_calls(command, seconds):
    """In a process of its own, so that neither it nor the window waits for the other's lock."""
    with WireClient(command) as client:
        times, end = [], time.monotonic() + seconds
        while time.monotonic() < end:
            began = time.perf_counter()
            client.call("echo", text="hello")
            times.append((time.perf_counter() - began) * 1000)
            time.sleep(0.01)
    print(statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[-1])


def floods(app, seconds):
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtWidgets import QApplication

    from tray.system.program import connector_command
    from tray.ui.app import Desktop
    from tray.ui.theme import apply_theme

    def watch(until):
        """Run the window, and give its longest stall."""
        loop, timer = QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer)
        last, longest = time.perf_counter(), 0

        def tick():
            nonlocal last, longest
            now = time.perf_counter()
            last, longest = now, max(longest, now - last)
            if until():
                loop.quit()

        timer.timeout.connect(tick)
        timer.start(1)
        loop.exec()
        timer.stop()
        return longest * 1000

    def calls():
        quiet = json.dumps(connector_command(app.home, "quiet"))
        command = [sys.executable, "-m", __spec__.name, f"--seconds={seconds}", "--call", quiet]
        root = Path(__file__).parents[2]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=root) as caller:
            stall = watch(lambda: caller.poll() is not None)
            return stall, *map(float, caller.stdout.read().split())

    order = Path(app.home / "flood")
    draft, rate = order.with_suffix(".draft"), order.with_suffix(".rate")
    app.add("quiet")
    app.add("noisy", sys.executable, "-I", "-S", "-c", NOISY, order)
    client = app.connect("noisy")
    qt = QApplication([])
    apply_theme(qt)
    desktop = Desktop(app.home)
    desktop.start()
    window = desktop.window
    watch(lambda: window.page)
    window.resize(1060, 740)
    window.sidebar.choose("noisy")
    window.show_tab("Logs")
    pane = window.page.panes["Logs"]
    watch(lambda: pane.feed.count)
    stall, calm, slowest = calls()
    print("No flood")
    figure("longest stall", stall, "ms")
    figure("another server's call, median", calm, "ms")
    figure("another server's call, 99th percentile", slowest, "ms")

    for title, how, needle in [
        (f"{RATE:,} lines a second", "paced", ""),
        (f"{RATE:,} lines a second, searched", "paced", "handled"),
        ("No limit, on stderr", "2", ""),
        ("No limit, on stdout", "1", ""),
    ]:
        print(title)
        is_paced = how == "paced"
        pane.filters.search.setText(needle)
        draft.write_text(how)
        draft.replace(order)
        stall, median, slowest = calls()
        engine, own = (it.memory_info().rss / 2**20 for it in (app.engine(), psutil.Process()))
        order.unlink()
        watch(lambda: rate.exists() and rate.read_text())
        figure("lines written a second", float(rate.read_text()), "")
        rate.unlink()
        figure("longest stall", stall, "ms", STALL_MS if is_paced else None)
        figure(
            "another server's call, over no flood",
            median / calm,
            "x",
            CALL_RATIO if is_paced else None,
        )
        figure("another server's call, median", median, "ms")
        figure("another server's call, 99th percentile", slowest, "ms")
        client.call("echo")  # All that it wrote before has now been read.
        disk = sum(it.stat().st_size for it in Path(app.home.timeline("noisy")).iterdir())
        figure("log on disk", disk / 2**20, "MiB", TIMELINE_BYTES / 2**20)
        figure("the engine's memory", engine, "MiB", ENGINE_MIB)
        figure("the window's memory", own, "MiB", WINDOW_MIB)

    print("Selecting a call with a 10 MB response")
    client.call("big", size=10_000_000)
    pane.filters.search.setText("tools/call big")
    watch(lambda: pane.feed.count == 1)
    QTimer.singleShot(0, lambda: pane.view.selectRow(0))
    until = time.monotonic() + 1
    stall = watch(lambda: pane.detail.response.isVisible() and time.monotonic() > until)
    figure("longest stall", stall, "ms")
    desktop.shut_down()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=5, help="of each flood")
    parser.add_argument("--call", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.call:
        return time_calls(json.loads(args.call), args.seconds)
    with scratch_app() as app:
        search(app)
        floods(app, args.seconds)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

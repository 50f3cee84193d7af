"""How soon the inspector shows a server's tools, and how long it ever holds up the window.

    python -m tests.benchmarks.inspector [PART …]

`launch` needs Node.js and the packages that `packaging/start.py test` installs.
"""

import argparse
import itertools
import statistics
import sys
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from tests.benchmarks.scratch import scratch_app
from tests.benchmarks.speed import EVERYTHING, Client, window
from tests.support.app import PATIENCE
from tests.ui.inspector.conftest import SPECIMEN
from tray.catalog.stored import StoredFile
from tray.system.program import connector_command
from tray.ui.app import Desktop
from tray.ui.inspector.content_view import ContentView
from tray.ui.inspector.form import MAX_FIELDS
from tray.ui.inspector.offers import Kind, Offer
from tray.ui.memory import FORMAT, Kept
from tray.ui.theme import apply_theme

ROUNDS = 7
LAUNCH_TARGET = 1.3
# The app, with the two clicks made as soon as they can be. It prints when the tools are first
# painted, and again when the inspector's own connection has listed them.
LAUNCHED = """
import faulthandler, os
faulthandler.dump_traceback_later(30, exit=True)
from PySide6.QtCore import QEvent, QObject, QTimer
from tray.__main__ import main
from tray.ui.window import MainWindow
class Driver(QObject):
    pane = painted = None
    def step(self):
        window = self.parent()
        if not self.pane and window.page:
            window.sidebar.choose("everything")
            window.show_tab("Inspector")
            self.pane = window.page.panes["Inspector"]
            self.pane.lists["tool"].list.viewport().installEventFilter(self)
        if self.painted and "tool" in self.pane.listed:
            print(flush=True)
            os._exit(0)
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and watched.parent().count() and not self.painted:
            self.painted = True
            print(flush=True)
        return False
present = MainWindow.present
def presented(window):
    present(window)
    driver = Driver(window)
    timer = QTimer(driver, interval=5)
    timer.timeout.connect(driver.step)
    timer.start()
MainWindow.present = presented
main()
"""


def launch(app):
    def once():
        began = time.perf_counter()
        with window([sys.executable, "-I", "-c", LAUNCHED, "--home", app.home.path]) as process:
            return [time.perf_counter() - began for _ in process.stdout]

    app.add("everything", *EVERYTHING)
    StoredFile(Path(app.home / "window.json"), Kept, FORMAT).save(Kept(welcomed=True))
    with Client(connector_command(app.home, "everything")):
        shown, live = map(statistics.median, zip(*(once() for _ in range(ROUNDS)), strict=True))
    print(f"launch to the tool list on screen: {shown:.2f} s (target {LAUNCH_TARGET} s)")
    print(f"launch to the inspector's own connection, ready to call: {live:.2f} s")


def longest_pause(action, finished, settle=0.3):
    """Seconds between two turns of the event loop, from `action` until soon after `finished`."""
    turns, ends = [time.perf_counter()], []
    loop = QEventLoop()

    def turn():
        turns.append(now := time.perf_counter())
        if not ends and finished():
            ends.append(now + settle)
        if now > (ends[0] if ends else turns[0] + PATIENCE):
            loop.quit()

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(turn)
    timer.start()
    QTimer.singleShot(0, action)
    loop.exec()
    timer.stop()
    assert ends, "It never finished."
    return max(after - before for before, after in itertools.pairwise(turns))


def pauses(app):
    def flood():
        pane.open_request("tools/call", {"name": "flood"})
        before = pane.page.findChildren(ContentView)
        return longest_pause(
            pane.page.submit,
            lambda: any(view not in before for view in pane.page.findChildren(ContentView)),
        )

    def form():
        kinds = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
        fields = {
            f"field{n}": kinds[n % len(kinds)] | {"description": "What this field is for."}
            for n in range(MAX_FIELDS)
        }
        offer = Offer(Kind.TOOL, "wide", input_schema={"type": "object", "properties": fields})
        tools = pane.lists[Kind.TOOL]
        longest_pause(lambda: tools.show_offers((Offer(Kind.TOOL, "bare"), offer)), lambda: True)
        longest_pause(lambda: tools.list.setCurrentRow(0), lambda: True)
        return longest_pause(
            lambda: tools.list.setCurrentRow(1),
            lambda: len(pane.page.arguments.form.inputs) == MAX_FIELDS,
        )

    app.add("specimen", *SPECIMEN)
    apply_theme(qt := QApplication([]))
    desktop = Desktop(app.home)
    longest_pause(desktop.start, lambda: desktop.window.page)
    desktop.window.sidebar.choose("specimen")
    desktop.window.show_tab("Inspector")
    pane = desktop.window.page.panes["Inspector"]
    longest_pause(lambda: None, lambda: len(pane.listed) == len(Kind))
    for name, job in ("a 10 MB result", flood), (f"a form of {MAX_FIELDS} fields", form):
        ms = [job() * 1000 for _ in range(ROUNDS)]
        print(
            f"longest pause for {name}: median {statistics.median(ms):.0f} ms, worst {max(ms):.0f}"
        )
    desktop.shut_down()
    qt.quit()


def main():
    parts = {part.__name__: part for part in (launch, pauses)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    for name in parser.parse_args().parts or parts:
        with scratch_app() as app:
            parts[name](app)


if __name__ == "__main__":
    main()

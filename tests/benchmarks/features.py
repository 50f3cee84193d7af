"""Each command and page, with few servers and a small file, and with many and a large one.

python -m tests.benchmarks.features
"""

import json
import multiprocessing
import statistics
import time
from pathlib import Path

from tests.benchmarks.scratch import scratch_app
from tests.support.app import PUPPET

SIZES = {"small": (3, 0), "large": (200, 20 * 10**6)}


def claude_json(servers, size):
    """Mostly projects' history, as a real one is."""
    entries = {
        f"own{n}": {"command": PUPPET[0], "args": [*PUPPET[1:], "--n", str(n)]}
        for n in range(servers)
    }
    history = [{"display": f"a prompt, número {n} " * 40, "pastedContents": {}} for n in range(100)]
    count = size // len(json.dumps(history))
    projects = {f"/srv/project{n}": {"history": history} for n in range(count)}
    return json.dumps({"mcpServers": entries, "projects": projects}, indent=2)


def timed(job):
    began = time.perf_counter()
    job()
    return (time.perf_counter() - began) * 1000


def commands(app, servers, size):
    (Path.home() / ".claude.json").write_text(claude_json(servers, size))
    client = ["--client", "claude-code"]
    snippet = json.dumps({"mcpServers": {"pasted": {"command": PUPPET[0], "args": PUPPET[1:]}}})

    def run(*arguments, **options):
        return timed(lambda: app.run(*arguments, **options))

    def middle(*steps):
        rounds = [[run(*step) for step in steps] for _ in range(5)]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]

    ms = {"import": run("import", *client)}
    ms["quit"], ms["list, starting the engine"] = middle(["quit"], ["list"])
    ms["list"], ms["call"], ms["logs"] = middle(
        ["list"], ["call", "own0", "echo"], ["logs", "own0"]
    )
    ms["off"], ms["on"], ms["doctor"] = middle(["off", "own0"], ["on", "own0"], ["doctor", "own0"])
    ms["tool"], _ = middle(["tool", "own0", "echo", "off"], ["tool", "own0", "echo", "allow"])
    ms["register"], ms["unregister"] = middle(
        ["register", "notes", *client], ["unregister", "notes", *client]
    )
    ms["add --from"] = run("add", "--from", "-", input=snippet)
    ms["remove"] = run("remove", "pasted")
    ms["restore"] = run("restore", *client)
    return ms


def pages(app):
    """From the click to the page drawn, the first time."""
    from PySide6.QtWidgets import QApplication

    from tray.ui.app import Desktop
    from tray.ui.theme import apply_theme

    qt = QApplication.instance() or QApplication([])
    apply_theme(qt)
    desktop = Desktop(app.home)
    desktop.start()
    window = desktop.window

    def shown(action):
        while not window.page:
            qt.processEvents()
        return timed(lambda: (action(), qt.processEvents(), window.grab()))

    ms = {"window: another server": shown(lambda: window.sidebar.choose("own0"))}
    for tab in ("Tools", "Logs", "Inspector"):
        ms[f"window: {tab}"] = shown(lambda tab=tab: window.show_tab(tab))
    window.show_tab("Overview")
    ms["window: Clients"] = shown(window.sidebar.clients.click)
    ms["window: Add server"] = shown(window.add_server)
    desktop.shut_down()
    return ms


def main(size):
    with scratch_app() as app:
        for name, ms in (commands(app, *SIZES[size]) | pages(app)).items():
            print(f"{size:6} {name:28} {ms:6.0f} ms", flush=True)


if __name__ == "__main__":
    for size in SIZES:  # Each in a process of its own, so that both pay for their imports.
        (process := multiprocessing.Process(target=main, args=(size,))).start()
        process.join()

"""Take the manual's pictures of the real app: `python packaging/screenshots.py [FOLDER]`.

It runs in the project's environment, off screen and with a scratch HOME, and wants the font Inter.
The "clients" are real connectors that introduce themselves under the clients' names.
"""

import contextlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from PySide6.QtGui import QFont  # noqa: E402
from PySide6.QtWidgets import QApplication, QLabel, QWidget  # noqa: E402

from tests.conftest import clean_environment  # noqa: E402
from tests.support.app import PATIENCE, App  # noqa: E402
from tray.control.clients import Place, Register  # noqa: E402
from tray.control.servers import SwitchServer  # noqa: E402
from tray.ui.app import Desktop  # noqa: E402
from tray.ui.clients.importing import ImportDialog, start_import  # noqa: E402
from tray.ui.drops import Drop  # noqa: E402
from tray.ui.theme import Scheme, apply_theme  # noqa: E402

#: For the last layout and paint.
SETTLE_SECONDS = 0.3
#: They are previewed, and never started.
CURSORS_OWN = {
    "tickets": {"command": "uvx", "args": ["ticket-server"], "env": {"TICKETS_API_KEY": "k" * 20}},
    "calendar": {"command": "npx", "args": ["-y", "calendar-server"]},
    "wiki": {"url": "https://wiki.example/mcp"},
}
#: As a README would give it. It is reviewed, and never started.
README = {
    "tickets": {
        "command": "uvx",
        "args": ["ticket-server", "--archive", "/path/to/folder"],
        "env": {"TICKETS_API_KEY": "<YOUR_API_KEY>"},
    },
    "wiki": {"command": "uvx", "args": ["wiki-server"]},
}


def stage(app: App, home: Path) -> None:
    for folder in (".cursor", ".claude"):
        (home / folder).mkdir()
    for name in ("notes", "code-stats"):
        app.ask(SwitchServer(name, True))
    for client in ("claude-desktop", "cursor"):
        app.ask(Register("notes", Place(client)))
    app.ask(Register("code-stats", Place("claude-code")))
    file = home / ".cursor" / "mcp.json"
    config = json.loads(file.read_text())
    config["mcpServers"] |= CURSORS_OWN
    file.write_text(json.dumps(config))
    (home / "weather.py").write_text("raise SystemExit('Error: WEATHER_API_KEY is not set')")
    app.add("weather", "python3", "~/weather.py")
    claude, cursor = (app.connect("notes", client=name) for name in ("claude-ai", "cursor"))
    for connection in (claude, cursor):
        connection.tools()
    claude.call("save_note", title="Release plan", body="Ship on Friday.")
    cursor.call("search_notes", keyword="release")
    claude.call("search_notes", keyword="friday")


def wait(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the window never showed what was expected"
        QApplication.processEvents()
        time.sleep(0.01)


def photograph(app: App, folder: Path) -> None:
    qt = QApplication([])
    qt.setFont(QFont("Inter", 10))
    apply_theme(qt)
    desktop = Desktop(app.home)
    window = desktop.window

    def shown() -> str:
        texts = [label.text() for label in window.findChildren(QLabel) if label.isVisible()]
        if window.page and (logs := window.page.panes.get("Logs")):
            texts += logs.feed.lines()
        return "\n".join(texts)

    def take(name: str, scheme: Scheme, server: str, tab: str, awaited: str) -> None:
        apply_theme(qt, scheme)
        window.sidebar.choose(server)
        window.show_tab(tab)
        save(name, window, awaited)

    def save(name: str, widget: QWidget, awaited: str) -> None:
        wait(lambda: awaited in shown())
        settled = time.monotonic() + SETTLE_SECONDS
        wait(lambda: time.monotonic() > settled)
        for path in (os.environ["HOME"], str(ROOT), sys.prefix):
            assert path not in shown(), f"{name} would show {path}"
        widget.grab().save(str(folder / f"{name}.png"))

    with contextlib.ExitStack() as stack:
        stack.callback(desktop.shut_down)
        desktop.start()
        window.resize(1040, 680)
        wait(lambda: window.page)
        take("window", "light", "notes", "Overview", " MB")
        take("diagnosis", "dark", "weather", "Overview", "WEATHER_API_KEY")
        take("logs", "dark", "notes", "Logs", "search_notes")
        apply_theme(qt, "light")
        adding = window.add_server()
        adding.take(Drop([], json.dumps({"mcpServers": README})))
        save("add", adding, "TICKETS_API_KEY")
        adding.reject()
        window.sidebar.choose_clients()
        save("clients", window, "of its own")
        start_import(window, desktop.link)
        wait(lambda: window.findChild(ImportDialog))
        save("import", window.findChild(ImportDialog), "keychain")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "images"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        clean_environment(Path(scratch))
        os.environ["QT_SCALE_FACTOR"] = "2"
        with App(Path(scratch, ".mcp-tray")) as app:
            stage(app, Path(scratch))
            photograph(app, folder)


if __name__ == "__main__":
    main()

"""Take the manual's pictures of the real app: `python packaging/screenshots.py [FOLDER]`.

It runs in the project's environment, off screen and with a scratch HOME, and wants the font Inter.
The "clients" are real connectors that introduce themselves under the clients' names.
"""

import collections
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

from PySide6.QtGui import QFont, QImage  # noqa: E402
from PySide6.QtWidgets import QApplication, QLabel, QWidget  # noqa: E402

from tests.conftest import clean_environment  # noqa: E402
from tests.support.app import PATIENCE, App  # noqa: E402
from tray.control.clients import Place, Register  # noqa: E402
from tray.control.servers import SwitchServer  # noqa: E402
from tray.ui.app import Desktop  # noqa: E402
from tray.ui.drops import Drop  # noqa: E402
from tray.ui.theme import Scheme, apply_theme  # noqa: E402

#: For the last layout and paint.
SETTLE_SECONDS = 0.3
#: They are listed, and never started.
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


def install_clients(home: Path) -> None:
    for folder in (".cursor", ".claude"):
        (home / folder).mkdir()
    (home / ".cursor" / "mcp.json").write_text(json.dumps({"mcpServers": CURSORS_OWN}))


def stage(app: App, home: Path) -> None:
    for name in ("notes", "code-stats"):
        app.ask(SwitchServer(name, True))
    for client in ("claude-desktop", "cursor"):
        app.ask(Register("notes", Place(client)))
    app.ask(Register("code-stats", Place("claude-code")))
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


def in_few_colours(picture: QImage) -> QImage:
    """Its 256 commonest, which makes the file a third of the size."""
    picture = picture.convertToFormat(QImage.Format.Format_RGB32)
    counts = collections.Counter(memoryview(picture.constBits()).cast("I"))
    table = [colour for colour, _ in counts.most_common(256)]
    return picture.convertToFormat(QImage.Format.Format_Indexed8, table)


def photograph(app: App, home: Path, folder: Path) -> None:
    qt = QApplication([])
    font = QFont("Inter", 10)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    qt.setFont(font)
    apply_theme(qt, "light")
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
        window.message.hide()  # It says that the weather server has failed.
        settled = time.monotonic() + SETTLE_SECONDS
        wait(lambda: time.monotonic() > settled)
        for path in (os.environ["HOME"], str(ROOT), sys.prefix):
            assert path not in shown(), f"{name} would show {path}"
        in_few_colours(widget.grab().toImage()).save(str(folder / f"{name}.png"))

    with contextlib.ExitStack() as stack:
        stack.callback(desktop.shut_down)
        desktop.launch()
        window.resize(980, 640)
        save("welcome", window, "Cursor: ")
        stage(app, home)
        take("window", "light", "notes", "Overview", " MB")
        take("diagnosis", "light", "weather", "Overview", "WEATHER_API_KEY")
        take("logs", "dark", "notes", "Logs", "search_notes")
        apply_theme(qt, "light")
        adding = window.add_server()
        adding.take(Drop([], json.dumps({"mcpServers": README})))
        save("add", adding, "TICKETS_API_KEY")
        adding.reject()
        window.sidebar.choose_clients()
        save("clients", window, "of its own")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "images"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        clean_environment(Path(scratch))
        os.environ["QT_SCALE_FACTOR"] = "2"
        with App(Path(scratch, ".mcp-tray")) as app:
            app.home.create()
            install_clients(Path(scratch))
            photograph(app, Path(scratch), folder)


if __name__ == "__main__":
    main()

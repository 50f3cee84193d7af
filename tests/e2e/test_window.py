"""The main job, from the window's own widgets to the SDK's client and back to the log."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import mcp

from tests.support.app import PATIENCE, eventually
from tests.ui.desk import desk  # noqa: F401
from tray.system.lock import Lock
from tray.system.program import python_module
from tray.ui.widgets import Button

SETTINGS = {"darwin": "Library/Application Support", "win32": "AppData/Roaming"}
FILES = {
    "Claude Desktop": f"{SETTINGS.get(sys.platform, '.config')}/Claude/claude_desktop_config.json",
    "Cursor": ".cursor/mcp.json",
    "Claude Code": ".claude.json",
}


async def save_and_find(entry, title):
    # The SDK hands a server only HOME, PATH and a few like them.
    command = mcp.StdioServerParameters(command=entry["command"], args=entry["args"])
    async with mcp.Client(command) as client:
        await client.call_tool("save_note", {"title": title, "body": "Feed the heron."})
        found = await client.call_tool("search_notes", {"keyword": "heron"})
    return found.content[0].text


def test_notes_is_switched_on_added_to_three_clients_used_and_logged(desk, app, user_home):  # noqa: F811
    desk.flip("notes")
    desk.until(lambda: desk.status("notes").state == "ready")
    for count, (client, file) in enumerate(FILES.items(), 1):
        desk.press(f"Add to {client}")
        desk.named(Button, f"Remove from {client}")
        entry = json.loads((user_home / file).read_text())["mcpServers"]["notes"]
        found = asyncio.run(save_and_find(entry, f"From {client}"))
        assert f"## From {client}" in found
        assert found.count("Feed the heron.") == count

    def written():
        lines = (each.text for each in app.timeline("notes") if each.kind == "stderr")
        return [line for line in lines if "save_note" in line or "search_notes" in line]

    desk.until(lambda: len(written()) == 6)
    for line in written():
        desk.log_shows(line)

    desk.tab("Overview")
    desk.press("Remove from Cursor")
    desk.named(Button, "Add to Cursor")
    assert not (user_home / FILES["Cursor"]).exists()  # It held nothing but our entry.


def test_a_second_launch_raises_the_first_window(desk, app):  # noqa: F811
    lock = Lock(app.home / "window.lock")
    assert lock.acquire()
    app.cleanup.callback(lock.release)
    desk.window.hide()
    app.run()
    assert desk.until(desk.window.isVisible)


def test_the_launched_app_ends_when_everything_is_stopped(app):
    command = [*python_module("tray"), "--home", app.home.path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as window:
        try:
            eventually(Path(app.home / "engine.lock").exists)

            def stopped():
                # Until the window has linked, there is nobody for the engine to tell.
                app.run("quit")
                return window.poll() is not None

            eventually(stopped, PATIENCE)
        finally:
            window.kill()
        assert "Traceback" not in window.stderr.read()
    assert window.returncode == 0

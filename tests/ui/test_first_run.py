import json

import pytest
from PySide6.QtCore import Qt

from tests.support.app import PUPPET
from tests.support.wire import WireClient
from tray.ui.dialogs import Dialog
from tray.ui.first_run import FirstRun
from tray.ui.inspector.content_view import ContentView

HERON = {"command": PUPPET[0], "args": PUPPET[1:]}


@pytest.fixture
def file(user_home):
    (user_home / ".cursor").mkdir()
    return user_home / ".cursor" / "mcp.json"


def as_cursor(file, name):
    entry = json.loads(file.read_text())["mcpServers"][name]
    assert "connect" in entry["args"]
    return WireClient([entry["command"], *entry["args"]])


def test_two_clicks_import_a_clients_servers(file, launch):
    file.write_text(before := json.dumps({"mcpServers": {"heron": HERON}}))
    desk = launch()
    desk.sees("Cursor: heron")
    desk.press("Import…")
    desk.sees("Becomes the server")
    assert file.read_text() == before
    desk.press("Import")
    desk.sees("Imported heron")
    with as_cursor(file, "heron") as client:
        assert client.call("echo", text="here") == "here"
    desk.until(lambda: desk.status("heron"))
    assert desk.visible(FirstRun)


def test_one_click_gives_a_client_with_no_servers_a_tool(file, launch):
    desk = launch()
    desk.press("Add Notes to Cursor")
    desk.sees("Then tell Cursor")
    with as_cursor(file, "notes") as client:
        client.call("save_note", title="Birds", body="I like herons.")
        assert "Birds" in client.call("search_notes", keyword="herons")
    desk.press("Done")
    assert desk.window.page.isVisible()


def test_two_clicks_run_a_tool_where_there_is_no_client(launch):
    desk = launch()
    desk.sees("No AI app")
    desk.press("Try it")
    pane = desk.until(lambda: desk.window.page and desk.window.page.panes.get("Inspector"))
    desk.until(lambda: pane.listed and pane.page.run.isEnabled())
    desk.press("Run")
    desk.until(lambda: pane.page.result.headline.text() not in ("Result", "Running…"))
    assert desk.until(lambda: desk.visible(ContentView))[0].text.text() == "5"


def test_skipping_changes_nothing_and_it_does_not_come_again(file, launch, user_home):
    desk = launch()
    desk.sees("Notes comes with")
    assert not desk.visible(Dialog)
    desk.press("Skip")
    assert desk.window.page.isVisible() and desk.sidebar.list.selectedIndexes()
    assert not file.exists() and not (user_home / ".config").exists()
    assert not any(server.definition.enabled for server in desk.link.snapshot.servers)
    desk.until(lambda: desk.remembered().get("welcomed"))
    again = launch()
    assert again.until(lambda: again.window.page).isVisible()


@pytest.mark.parametrize(
    "leave",
    [
        lambda desk: desk.choose(desk.sidebar.chosen.name),
        lambda desk: desk.qtbot.keyClick(desk.sidebar.list, Qt.Key.Key_Down),
        lambda desk: desk.press("Clients"),
    ],
    ids=["click", "key", "clients"],
)
def test_the_sidebar_leads_away_from_it(launch, leave):
    desk = launch()
    desk.sees("No AI app")
    leave(desk)
    assert not desk.visible(FirstRun)
    assert (desk.window.clients or desk.window.page).isVisible()

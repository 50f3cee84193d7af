"""History, outside edits and lost servers, through the real engine."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.app import eventually
from tray.control.client import Control
from tray.control.clients import (
    AcceptLoss,
    ClientsChanged,
    ListChanges,
    ListClients,
    Place,
    ReadChange,
    Recover,
    Register,
    UndoChange,
    Unregister,
    WatchClients,
)
from tray.control.servers import Notice, Watch

DESKTOP = Place("claude-desktop")
THEIRS = {
    "command": "node",
    "args": ["recetas.js", "--token", "sesame-456"],
    "env": {"API_KEY": "sesame-123"},
}
ORIGINAL = {"mcpServers": {"recetas": THEIRS}, "preferences": {"scale": 1}}


class File:
    def __init__(self, app):
        self._app = app
        self.path = Path(self.listing().path)
        self.path.parent.mkdir(parents=True)
        self.write(ORIGINAL)

    def write(self, data):
        self.path.write_text(json.dumps(data, indent=2))

    def change(self, **members):
        self.write(json.loads(self.path.read_text()) | members)

    def servers(self):
        return json.loads(self.path.read_text())["mcpServers"]

    def listing(self):
        return next(it for it in self._app.ask(ListClients()) if it.place == DESKTOP)


@pytest.fixture
def file(app):
    return File(app)


@pytest.fixture
def window(app, file):
    """Follows clients' files, as the window does. Calling it waits for an event of that kind."""
    control = app.cleanup.enter_context(Control(app.home))
    control.ask(Watch())
    control.ask(WatchClients())

    def next_event(kind):
        while not isinstance(event := control.receive(), kind):
            pass
        return event

    return next_event


@pytest.fixture
def claude(app, tmp_path):
    """A process with Claude Desktop's name. The tests do its writing for it."""
    if sys.platform != "linux":
        pytest.skip("copies a system program")
    program = shutil.copy(shutil.which("dash") or "/bin/sh", tmp_path / "claude-desktop")
    process = subprocess.Popen([program, "-c", "read x"], stdin=subprocess.PIPE)
    app.cleanup.enter_context(process)
    return process


def test_a_change_is_shown_and_undone_to_the_byte(app, file):
    before = file.path.read_bytes()
    app.ask(Register("notes", DESKTOP))
    [change] = app.ask(ListChanges())
    assert (change.summary, change.title) == ("Added notes", "Claude Desktop")
    lines = app.ask(ReadChange(change.time))
    assert (lines[0], {line[0] for line in lines}) == ('+"notes": {', {"+"})
    assert app.ask(UndoChange(change.time)).changed
    assert file.path.read_bytes() == before


def test_an_undo_keeps_what_came_after_and_refuses_to_lose_it(app, file):
    app.ask(Register("notes", DESKTOP))
    app.ask(Register("add-server", DESKTOP))
    file.change(preferences={"scale": 2})
    second, first = app.ask(ListChanges())
    app.ask(UndoChange(first.time))
    assert list(file.servers()) == ["recetas", "add-server"]
    assert json.loads(file.path.read_text())["preferences"] == {"scale": 2}
    file.change(mcpServers={"add-server": THEIRS})
    assert "changed again" in app.ask(UndoChange(second.time)).refused.sentence


def test_an_outside_edit_is_heard_even_in_a_folder_that_is_new(app, window, user_home):
    (user_home / ".cursor").mkdir()
    (user_home / ".cursor/mcp.json").write_text("{ oops")
    window(ClientsChanged)
    assert (
        "line 1"
        in next(it for it in app.ask(ListClients()) if it.title == "Cursor").problem.sentence
    )


@pytest.mark.parametrize("damage", ["{}", "", '{"mcpServers": {"rec', None])
def test_a_wiped_or_broken_file_is_noticed_and_comes_back_in_one_step(app, file, window, damage):
    file.path.unlink() if damage is None else file.path.write_text(damage)
    assert window(Notice).page == "clients"
    assert file.listing().loss.names == ("recetas",)
    assert app.ask(Recover(DESKTOP)).changed
    assert (file.servers(), file.listing().loss) == ({"recetas": THEIRS}, None)
    assert "sesame" not in "".join(app.ask(ReadChange(app.ask(ListChanges())[0].time)))


def test_the_offer_outlasts_later_edits_and_the_engine_until_it_is_declined(app, file, window):
    file.write({"preferences": {}})
    window(Notice)
    app.ask(Register("notes", DESKTOP))
    app.run("quit")
    assert file.listing().loss.names == ("recetas",)
    app.ask(AcceptLoss(DESKTOP))
    assert (list(file.servers()), file.listing().loss) == (["notes"], None)


def test_our_own_removal_of_the_last_server_is_no_loss(app, file):
    file.write({})
    app.ask(Register("notes", DESKTOP))
    app.ask(Unregister("notes", DESKTOP))
    assert file.listing().loss is None


def test_a_hand_edit_is_left_alone_when_claude_is_not_running(app, file, window):
    app.ask(Register("notes", DESKTOP))
    assert file.listing().waiting == {}
    file.write(ORIGINAL | {"preferences": {"scale": 2}})
    app.ask(WatchClients())  # Returns after a look at every file.
    assert (list(file.servers()), file.listing().loss) == (["recetas"], None)


def test_a_change_that_claude_writes_over_is_finished_with_no_window(app, file, claude):
    app.ask(Register("notes", DESKTOP))
    assert file.listing().waiting == {"notes": "Reopen Claude Desktop to finish"}
    for scale in (2, 3):
        file.write(ORIGINAL | {"preferences": {"scale": scale}})
        eventually(lambda: "notes" in file.servers())
        assert json.loads(file.path.read_text())["preferences"] == {"scale": scale}


def test_so_is_one_that_it_writes_over_as_it_quits(app, file, claude):
    app.ask(Register("notes", DESKTOP))
    file.write(ORIGINAL)
    claude.communicate()
    eventually(lambda: "notes" in file.servers())
    assert file.listing().waiting == {}


def test_what_may_be_a_hand_edit_while_claude_runs_is_only_offered(app, file, claude, window):
    app.ask(Register("notes", DESKTOP))
    file.write(ORIGINAL)
    assert "no longer" in window(Notice).text
    assert (list(file.servers()), file.listing().loss.kind) == (["recetas"], "reverted")


def test_entries_are_mended_when_our_program_has_moved(app, file):
    app.ask(Register("notes", DESKTOP))
    servers = file.servers()
    app.run("quit")
    file.change(mcpServers=servers | {"notes": servers["notes"] | {"command": "/gone/python"}})
    Path(app.home / "program.json").write_text('{"format": 1, "data": "/gone/python"}')
    assert "MCP Tray has moved" in app.run("list").stderr
    assert file.servers() == servers


@pytest.mark.parametrize("trouble", ["read-only", "broken"])
def test_a_file_that_could_not_be_mended_after_a_move_is_mended_later(app, user_home, trouble):
    path = Path(app.ask(Register("notes", Place("cursor"))).path)
    app.run("quit")
    good = json.loads(path.read_text())
    stale = json.dumps(
        {
            "mcpServers": {
                "notes": good["mcpServers"]["notes"] | {"command": str(user_home / "gone")}
            }
        }
    )
    path.write_text(stale[:-1] if trouble == "broken" else stale)
    path.chmod(0o400)
    Path(app.home / "program.json").write_text('{"format": 1, "data": "/gone/python"}')
    assert ("read-only" in app.run("list").stderr) == (trouble == "read-only")
    app.run("quit")
    path.chmod(0o600)
    path.write_text(stale)
    app.run("list")
    assert json.loads(path.read_text()) == good


def test_a_projects_entry_waits_for_claude_codes_approval(app, tmp_path):
    place = Place("claude-code", str(tmp_path))
    app.ask(Register("notes", place))

    def waiting():
        return next(it for it in app.ask(ListClients()) if it.place == place).waiting

    assert waiting() == {"notes": "Approve it in Claude Code"}
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.local.json").write_text('{"enabledMcpjsonServers": ["notes"]}')
    assert waiting() == {}

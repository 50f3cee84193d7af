import json
import os
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSystemTrayIcon

from tests.support.app import PUPPET
from tray.catalog.definition import Definition
from tray.control.clients import AddProject, Listing, Place, Register
from tray.control.status import ServerStatus, Snapshot, State, Use
from tray.ui.clients import editors
from tray.ui.clients.standing import standing
from tray.ui.widgets import Button, CodeBlock
from tray.ui.window import SMALLEST_SIZE

CURSOR = Place("cursor")
BROKEN = '{\n  "mcpServers": {\n    oops\n'


@pytest.fixture
def file(user_home):
    (user_home / ".cursor").mkdir()
    return user_home / ".cursor" / "mcp.json"


def entries(file):
    return json.loads(file.read_text())["mcpServers"] if file.exists() else {}


def guarded(desk, app):
    """Cursor has notes, and the engine has kept a copy of that file."""
    app.ask(Register("notes", CURSOR))
    folder = app.home / "backups/last-good"
    desk.until(lambda: os.path.isdir(folder) and any(".json" in it for it in os.listdir(folder)))


def test_a_tick_adds_a_server_and_both_views_say_when_it_is_in_use(file, desk, app, qtbot):
    assert desk.window.clients is None
    page = desk.clients()
    app.add("puppet")
    desk.tick("puppet", CURSOR)
    desk.cell_says("puppet", CURSOR, "Added")
    assert list(entries(file)) == ["puppet"]
    app.connect("puppet", client="cursor")
    desk.cell_says("puppet", CURSOR, "In use")
    desk.choose("puppet")
    assert desk.tab("Overview").places.rows[CURSOR].state.text() == "In use"
    desk.clients()
    qtbot.keyClick(page.grid, Qt.Key.Key_Space)
    desk.cell_says("puppet", CURSOR, "Not added")
    assert not entries(file)


@pytest.mark.parametrize(
    ("title", "folder", "state", "said"),
    [
        ("Cursor", "/shop/src", State.RUNNING, "In use"),
        ("Cursor", "/shopping", State.RUNNING, "Added"),
        ("Cursor", "", State.RUNNING, "Added"),
        ("Cursor", "/shop", State.STARTING, "Added"),
        ("Zed", "/shop", State.RUNNING, "Added"),
    ],
)
def test_a_project_is_in_use_only_by_its_own_client_in_its_own_folder(title, folder, state, said):
    listing = Listing(Place("cursor", "/shop"), "Cursor", "", True, {"a": "a"})
    status = ServerStatus(Definition(name="a"), state, (Use("", title, state, folder=folder),))
    assert standing(listing, None, status).text == said


def test_an_outside_edit_shows_by_itself(file, desk, app):
    app.ask(Register("notes", CURSOR))
    desk.clients()
    desk.cell_says("notes", CURSOR, "Added, but switched off")
    file.write_text(file.read_text().replace('"notes":', '"jots":'))
    desk.cell_says("notes", CURSOR, "Added as “jots”, but switched off")


def test_a_project_is_added_awaits_approval_and_is_forgotten(desk, tmp_path):
    page = desk.clients()
    desk.press("Add a project…")
    desk.pick(tmp_path)
    place = Place("claude-code", str(tmp_path.resolve()))
    desk.tick("notes", place)
    desk.cell_says("notes", place, "Approve it in Claude Code")
    desk.press("Forget project")
    desk.until(lambda: page.scope.count() == 1)
    desk.cell("notes", CURSOR)
    assert "notes" in entries(tmp_path / ".mcp.json")


@pytest.mark.skipif(os.name != "posix", reason="needs a script that runs by itself")
def test_a_refusal_opens_an_editor_at_the_line(desk, app, tmp_path, monkeypatch):
    (project := tmp_path.resolve() / "a $(b) {c}").mkdir()
    (broken := project / ".mcp.json").write_text(BROKEN)
    (editor := tmp_path / "code").write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.args"\n')
    editor.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    app.ask(AddProject(str(project)))
    desk.clients()
    desk.press("Open at line 3")
    heard = tmp_path / "code.args"
    desk.until(lambda: heard.exists() and heard.read_text())
    assert heard.read_text().splitlines() == ["--goto", f"{broken}:3"]


def test_with_no_editor_the_system_opens_the_file(file, desk, monkeypatch):
    opened = []
    monkeypatch.setattr(editors, "EDITORS", {})
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url) or True)
    file.write_text(BROKEN)
    desk.press("Add to Cursor")
    desk.until(desk.tab("Overview").places.registrar.isVisible)
    desk.press("Open at line 3")
    assert os.path.samefile(opened[0].toLocalFile(), file)
    assert file.read_text() == BROKEN


def test_a_refusal_goes_away_once_the_file_is_mended(file, desk):
    file.write_text(BROKEN)
    registrar = desk.clients().registrar
    desk.sees("1 to fix")
    desk.tick("notes", CURSOR)
    desk.until(registrar.isVisible)
    file.write_text("{}")
    desk.until(registrar.isHidden)


@pytest.mark.qt_log_ignore(".*systemTrayWindowChanged", extend=True)
def test_a_file_wiped_while_the_window_is_hidden_comes_back(file, desk, app, monkeypatch):
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    guarded(desk, app)
    desk.window.close()
    shown = []
    desk.desktop.icon.showMessage = lambda *words: shown.append(words)
    file.write_text("{}")
    desk.until(lambda: shown)
    desk.desktop.icon.messageClicked.emit()
    assert desk.window.clients.isVisible()
    desk.sees("1 to fix")
    desk.press("Put them back")
    desk.until(lambda: not desk.sidebar.alert.isVisible())
    assert list(entries(file)) == ["notes"]


def test_a_broken_file_offers_its_last_good_version(file, desk, app):
    guarded(desk, app)
    good = file.read_text()
    file.write_text(BROKEN)
    desk.press("Use last good version")
    desk.sees("has its servers back")
    assert file.read_text() == good


def test_a_loss_can_be_left_as_it_is(file, desk, app):
    guarded(desk, app)
    file.write_text("{}")
    desk.press("Show")
    desk.press("Leave it")
    desk.until(lambda: not desk.sidebar.alert.isVisible())
    assert file.read_text() == "{}"


def test_the_history_shows_a_change_and_undoes_it(file, desk, app):
    file.write_text(original := '{"mcpServers": {}}')
    app.ask(Register("notes", CURSOR))
    desk.clients()
    desk.press("History")
    difference = desk.named(QPlainTextEdit, "What changed")
    desk.until(lambda: '+"notes": {' in difference.toPlainText())
    desk.press("Undo this change")
    desk.until(lambda: '-"notes": {' in difference.toPlainText())
    assert file.read_text() == original


def test_two_hundred_servers_and_ten_clients_fit_the_smallest_window(desk):
    page = desk.clients()
    desk.window.resize(SMALLEST_SIZE)
    desk.press("Show other clients")
    servers = tuple(ServerStatus(Definition(name=f"s{n}"), State.OFF) for n in range(200))
    desk.link.snapshot = Snapshot(servers)
    desk.link.changed.emit()
    assert page.isVisible() and page.minimumSizeHint().width() <= page.width()
    grid = page.grid
    desk.until(grid.verticalScrollBar().maximum)
    grid.scrollTo(last := grid.cells.index(199, 9))
    assert grid.viewport().rect().contains(grid.visualRect(last).center())


def test_credentials_that_nobody_marked_are_masked_and_kept(desk, app):
    arguments = [*PUPPET[1:], "--note", "postgres://me:hunter22@db/x"]
    app.add("puppet", sys.executable, *arguments, env={"MY_TOKEN": "t0ps3cret-value", "A": "b"})
    before = app.status("puppet").definition
    desk.choose("puppet")
    assert "hunter22" not in desk.named(CodeBlock, "Command").toPlainText()
    desk.press("Edit…")
    desk.named(Button, "Save")
    shown = [box.displayText() for box in desk.visible(QLineEdit)]
    assert "b" in shown and not any("hunter22" in it or "t0ps3cret" in it for it in shown)
    desk.press("Save")
    desk.dialog_closes()
    assert app.status("puppet").definition == before

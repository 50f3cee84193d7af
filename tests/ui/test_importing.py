import json

import pytest
from PySide6.QtWidgets import QCheckBox, QMenu, QRadioButton

from tests.support.app import PUPPET
from tests.support.web import closed_port
from tests.ui.desk import LEFT
from tray.catalog.definition import Definition
from tray.control.clients import AddProject, Place, Register
from tray.control.servers import AddServer

KEY = "grey-and-tall-1234"
HERON = {"command": PUPPET[0], "args": PUPPET[1:], "env": {"HERON_API_KEY": KEY}}
CURSOR = Place("cursor")


@pytest.fixture
def file(user_home):
    (user_home / ".cursor").mkdir()
    return user_home / ".cursor" / "mcp.json"


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".git").mkdir()
    return tmp_path.resolve()


def write(file, **servers):
    file.write_text(json.dumps({"mcpServers": servers}))


def entries(file):
    return json.loads(file.read_text())["mcpServers"]


def add_with_secret(app):
    heron = Definition(name="heron", command=PUPPET[0], args=tuple(PUPPET[1:]), secrets=("KEY",))
    app.ask(AddServer(heron, {"KEY": KEY}))


def test_an_import_is_offered_previewed_done_and_restored(file, desk, app, qtbot):
    port = app.cleanup.enter_context(closed_port())
    write(file, heron=HERON, far={"url": f"http://127.0.0.1:{port}/mcp"}, empty={})
    before = entries(file)
    desk.sees("Cursor has 1 server of its own")
    desk.press("Import…")
    desk.sees("To the keychain: HERON_API_KEY")
    desk.sees("empty is left alone")
    desk.sees("stays as it is unless you tick it")
    assert entries(file) == before
    desk.press("Import")
    desk.sees("Imported heron")
    assert KEY not in file.read_text() and app.status("heron")
    assert entries(file)["far"] == before["far"]
    desk.press("Done")

    header = desk.clients().grid.horizontalHeader()
    where = header.rect().center()
    where.setX(header.sectionViewportPosition(desk.cell("heron", CURSOR).column()) + 20)
    qtbot.mouseClick(header.viewport(), LEFT, pos=where)
    (menu,) = desk.visible(QMenu)
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[-1]).center())
    desk.sees("Restore Cursor?")
    desk.press("Restore")
    desk.sees("Restored heron")
    assert entries(file) == before


def test_a_teams_entries_are_not_picked_for_the_user(file, project, desk, app):
    write(file, mine=HERON)
    write(project / ".mcp.json", theirs={"command": "theirs"})
    before = (project / ".mcp.json").read_text()
    app.ask(AddProject(str(project)))
    desk.clients()
    desk.press("Import servers…")
    assert not desk.named(QCheckBox, f"theirs from Claude Code in {project.name}").isChecked()
    desk.press("Import")
    desk.sees("Imported mine")
    assert (project / ".mcp.json").read_text() == before


def test_restoring_asks_before_a_secret_goes_into_a_file(file, desk, app):
    add_with_secret(app)
    for name in ("heron", "notes"):
        app.ask(Register(name, CURSOR))
    desk.clients()
    for answer in ("Keep them out", "Write the secrets"):
        desk.press("Restore all clients…")
        desk.press("Restore")
        desk.sees("Write secrets into these files?")
        desk.sees("notes was left as it is")
        assert KEY not in file.read_text()
        desk.press(answer)
    desk.sees("Restored heron")
    assert entries(file)["heron"]["env"] == {"KEY": KEY}


def test_the_keychain_is_left_alone_until_the_user_asks(file, desk, app, user_home):
    write(file, heron=HERON)
    desk.press("Import…")
    desk.press("Import")
    desk.press("Done")
    # Tests have no keychain, so from here on any look into it is refused.
    secrets = user_home / ".mcp-tray" / "secrets" / "heron.json"
    secrets.write_text(secrets.read_text().replace('"value"', '"account"'))
    write(file, **entries(file), twin=HERON, other={"command": "other-server"})
    desk.sees("Cursor has 2 servers of its own")
    desk.press("Import…")
    desk.sees("The keychain cannot be reached")


def test_only_me_leaves_the_projects_files_alone(project, desk, user_home):
    desk.choose("notes")
    desk.tab("Overview").places.project.menu().actions()[0].trigger()
    desk.pick(project)
    assert not desk.named(QRadioButton, "Everyone").isEnabled()
    desk.press("Add")
    desk.sees("for you alone")
    assert not (project / ".mcp.json").exists()
    (own,) = json.loads((user_home / ".claude.json").read_text())["projects"].values()
    assert list(own["mcpServers"]) == ["notes"]


def test_everyone_gets_the_plain_command_and_no_secret(project, desk, app, qtbot):
    shared = Definition(name="heron", command="heron-server", secrets=("KEY",))
    app.ask(AddServer(shared, {"KEY": KEY}))
    desk.clients()
    desk.press("Add a project…")
    desk.pick(project)
    desk.tick("heron", place := Place("claude-code", str(project)))
    desk.sees("must set KEY")
    qtbot.keyClick(desk.named(QRadioButton, "Everyone"), " ")
    desk.press("Add")
    desk.sees("for everyone")
    entry = entries(project / ".mcp.json")["heron"]
    assert (entry["command"], entry["env"]) == ("heron-server", {"KEY": "${KEY}"})
    desk.cell_says("heron", place, "Has its own entry of this name")


def test_removing_a_server_can_be_undone(file, desk, app):
    add_with_secret(app)
    app.ask(Register("heron", CURSOR))
    desk.choose("heron")
    desk.press("Remove server…")
    desk.press("Remove")
    desk.press("Undo")
    desk.sees("heron is back")
    assert list(entries(file)) == ["heron"]
    assert app.connect("heron").whoami()["env"]["KEY"] == KEY

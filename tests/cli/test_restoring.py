"""Giving entries back, undoing that, and uninstalling, after all that may have happened since."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli.test_importing import KEY, entries, imported, puppet, write
from tray.control.clients import ForgetProject, ListChanges, UndoChange

CURSOR = ("--client", "cursor")


def undo_last(app):
    return app.ask(UndoChange(app.ask(ListChanges())[0].time))


def test_a_fault_that_shows_after_the_write_does_not_take_the_servers_away(app):
    path = write("cursor", {"tide": puppet(env={"A_KEY": KEY})})
    original = path.read_bytes()
    app.run("list")
    Path(app.home / "projects.json").write_text("{")
    app.run("import", *CURSOR)
    assert list(imported(app)) == ["tide"]
    assert "damaged" in app.run("list").stderr
    app.run("restore", *CURSOR)
    assert path.read_bytes() == original


def test_a_file_in_the_place_of_a_clients_folder_does_not_stop_an_uninstall(app, tmp_path):
    (tmp_path / ".codex").touch()
    app.run("register", "notes", *CURSOR, "--project", tmp_path)
    assert "Removed notes" in app.run("uninstall").stdout


def test_an_import_is_found_after_its_project_and_its_history_are_gone(app, tmp_path):
    path = write("cursor", {"tide": puppet()}, tmp_path)
    original = path.read_bytes()
    app.run("import", *CURSOR, "--project", tmp_path)
    app.ask(ForgetProject(str(tmp_path)))
    Path(app.home / "backups", "history.json").unlink()
    app.run("uninstall")
    assert path.read_bytes() == original


def test_an_undo_never_brings_back_an_entry_of_a_removed_server(app):
    path = write("cursor", {"tide": puppet()})
    original = path.read_bytes()
    app.run("import", *CURSOR)
    app.run("restore", *CURSOR)
    app.run("remove", "tide")
    assert "has been removed" in undo_last(app).refused.sentence
    assert path.read_bytes() == original
    app.run("undo-remove", "tide")
    assert undo_last(app).changed


def test_an_undo_does_not_make_a_deleted_project_again(app, tmp_path):
    (project := tmp_path / "shop").mkdir()
    for command in ("register", "unregister"):
        app.run(command, "notes", *CURSOR, "--project", project)
    shutil.rmtree(project)
    assert "folder is gone" in undo_last(app).refused.sentence
    assert not project.exists()


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("vscode", '{"servers": {"a": {\n"command": "x", // from pipx\n"args": ["1"]}}}'),
        ("codex", '[mcp_servers.a]\ncommand = "x" # from pipx\nargs = ["1"]\n'),
    ],
)
def test_a_comment_inside_an_entry_outlasts_registering_again_and_undoing(app, client, text):
    path = write(client, text)
    before = entries(path)
    app.run("import", "--client", client)
    ours = path.read_text()
    path.write_text(ours.replace('"-I"', '"-E"'))
    app.run("register", "a", "--client", client)
    assert path.read_text() == ours
    path.write_text(ours + "\n")
    assert app.ask(UndoChange(app.ask(ListChanges())[-1].time)).changed
    assert path.read_text() == text + "\n"
    assert entries(path) == before


def test_a_change_to_many_lists_is_undone_whole_or_not_at_all(app):
    projects = {it: {"mcpServers": {"tide": puppet()}} for it in ("/a", "/b")}
    path = write("claude-code", json.dumps({"projects": projects}, indent=2))
    original = path.read_bytes()
    app.run("import", "--client", "claude-code")
    assert undo_last(app).changed
    assert path.read_bytes() == original
    assert undo_last(app).changed
    data = json.loads(path.read_bytes())
    data["projects"]["/b"]["mcpServers"]["tide"]["timeout"] = 5
    path.write_text(edited := json.dumps(data))
    assert "changed again" in undo_last(app).refused.sentence
    assert path.read_text() == edited

"""Giving entries back, undoing that, and uninstalling, after all that may have happened since."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.cli.test_importing import KEY, entries, files_holding, imported, puppet, write
from tests.support.app import PUPPET
from tests.support.web import closed_port
from tray.catalog.definition import Definition, Setting
from tray.catalog.tool_rules import Mode
from tray.control.clients import ForgetProject, ListChanges, UndoChange
from tray.control.importing import Restore
from tray.control.servers import AddServer, EditServer
from tray.control.tools import SetTool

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


WITH_SETTINGS = {
    "settings": (Setting("zoom", "Zoom", option="--zoom"), Setting("unset", "Unset")),
    "values": {"zoom": "3"},
    "secrets": ("SETTING_WORD",),
    "slots": ("SETTING_WORD",),
}


@pytest.mark.parametrize(
    "way",
    [
        {
            "command": "no-such-runner",
            "args": ("~/maps", "${setting.zoom}", "--word", "${slot.SETTING_WORD}", "--token", KEY),
            "env": {"LEVEL": "${setting.zoom}", "OTHER": "${setting.unset}"},
        },
        {"url": "${here}/${setting.zoom}?word=${slot.SETTING_WORD}"},
    ],
)
def test_a_restored_entry_joins_the_server_that_it_came_from(app, way):
    if "url" in way:
        here = f"http://127.0.0.1:{app.cleanup.enter_context(closed_port())}"
        way = {"url": way["url"].replace("${here}", here)}
    server = Definition(name="maps", enabled=True, **WITH_SETTINGS, **way)
    app.ask(AddServer(server, {"SETTING_WORD": "sesame"}))
    path = write("cursor", {})
    app.run("register", "maps", *CURSOR)
    app.run("restore", *CURSOR, "--with-secrets")
    plain = path.read_bytes()
    assert "as maps (" in app.run("import", *CURSOR, "--remote").stdout
    assert imported(app) == {}
    assert files_holding(app, "sesame") == []
    app.run("uninstall")  # Its secrets have come from that file now.
    assert path.read_bytes() == plain

    path.write_bytes(plain.replace(b"sesame", b"barley"))
    assert "as maps-2 (" in app.run("import", *CURSOR, "--remote").stdout


@pytest.mark.parametrize("given", [{"env": {"TIDE_TOKEN": KEY}}, {"args": ("--api-key", KEY)}])
def test_a_credential_that_nobody_marked_is_not_written_without_consent(app, tmp_path, given):
    app.add("tide", *PUPPET, *given.get("args", ()), env=given.get("env", {}))
    path = write("cursor", {}, tmp_path)
    app.run("register", "tide", *CURSOR, "--project", tmp_path)
    assert f"Cursor for {tmp_path}. It needs the secret" in app.run("restore", "--all").stderr
    assert KEY not in path.read_text()
    app.run("restore", "--all", "--with-secrets")
    assert KEY in path.read_text()


def test_a_value_that_was_made_a_secret_later_goes_back_where_it_came_from(app):
    path = write("cursor", {"tide": puppet(env={"WORD": "sesame"})})
    original = entries(path)
    app.run("import", *CURSOR)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=4))  # As a client saves it.
    app.ask(EditServer(app.status("tide").definition, {"WORD": "sesame"}))
    app.run("uninstall")
    assert entries(path) == original


def test_a_restore_names_what_no_longer_holds(app):
    names = ("ruled", "off", "plain")
    servers = {name: puppet("--as", name) for name in names}
    write("cursor", servers | {"disabled": puppet(disabled=True)})
    app.run("import", *CURSOR)
    app.run("off", "off")
    app.ask(SetTool("ruled", "echo", Mode.ASK))
    (transfer,) = app.ask(Restore("cursor"))
    assert transfer.outcome.notes == (
        "Your rules for the tools of ruled no longer apply: Cursor now gets them all.",
        "off is switched off in MCP Tray, but Cursor will now run it.",
    )


@pytest.mark.skipif(sys.platform == "win32", reason="a program needs a suffix there")
@pytest.mark.parametrize("is_installed", [False, True])
def test_a_restore_says_so_if_the_only_uv_is_ours(app, tmp_path, is_installed):
    if is_installed:
        (tmp_path / "uvx").touch(0o700)
    # With its own PATH, so that it does not matter what this machine has.
    entry = {"command": "uvx", "args": ["maps"], "env": {"PATH": str(tmp_path)}}
    path = write("cursor", {"maps": entry})
    app.run("import", *CURSOR)
    assert ("Install uv" in app.run("uninstall").stderr) != is_installed
    assert entries(path) == {"maps": entry}


def test_a_preview_shows_only_what_was_asked_for(app):
    write("cursor", {"tide": puppet(), "maps": puppet("--zoom", "3")})
    preview = app.run("import", *CURSOR, "--preview", "--only", "maps").stdout
    assert "maps becomes" in preview
    assert "tide becomes" not in preview


def test_a_read_only_file_stops_an_uninstall_but_not_the_other_files(app):
    cursor, gemini = (write(it, {"tide": puppet()}) for it in ("cursor", "gemini"))
    original = cursor.read_bytes()
    for client in ("cursor", "gemini"):
        app.run("import", "--client", client)
    cursor.chmod(0o400)
    assert "read-only" in app.run("uninstall", status=1).stderr
    assert entries(gemini) == {"tide": puppet()}
    cursor.chmod(0o600)
    app.run("uninstall")
    assert cursor.read_bytes() == original

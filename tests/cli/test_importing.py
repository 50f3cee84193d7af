"""Imported entries are run for real, by a stand-in for each client's own way of starting one."""

import json
import os
import re
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.app import PUPPET
from tests.support.web import closed_port
from tests.support.wire import WireClient
from tray.clients.json_editor import JsonDocument
from tray.clients.locations import Surroundings, locate
from tray.control.clients import ListChanges, Place, ReadChange, UndoChange
from tray.control.importing import AskSharing, Import, Pick, PreviewImport
from tray.control.servers import EditServer, ListServers
from tray.link import engine_is_running
from tray.system.autostart import login_item

KEY, PASSWORD = "tide-7f3a9c1e5b", "pw-4d8e2a6c"
DESKTOP = ("--client", "claude-desktop")


def puppet(*args, **more):
    return {"command": PUPPET[0], "args": [*PUPPET[1:], *args], **more}


def write(client, content, project=""):
    target = locate(Place(client, str(project)), Surroundings(sys.platform, os.environ))
    path = Path(target.path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = json.dumps({target.client.key: content}, indent=1)
    path.write_bytes(content.encode())
    return path


def entries(path):
    text = path.read_bytes().decode()
    data = tomllib.loads(text) if path.suffix == ".toml" else JsonDocument(text).data
    return next(data[key] for key in data if "servers" in key.lower())


def seen(entry, folder, variables=None, honours_cwd=False):
    """What the server gets when a client starts this entry from `folder`."""

    def expanded(text):
        return re.sub(r"\$\{(.+?)\}", lambda it: (variables or {}).get(it[1], it[0]), text)

    env = os.environ | {name: expanded(value) for name, value in entry.get("env", {}).items()}
    cwd = folder / expanded(entry.get("cwd", "")) if honours_cwd else folder
    command = list(map(expanded, [entry["command"], *entry["args"]]))
    with WireClient(command, env=env, cwd=cwd) as client:
        it = client.whoami()
    assert it["env"].pop("PATH").startswith(os.environ["PATH"].split(os.pathsep)[0])
    return it["argv"], it["env"], it["cwd"]


def imported(app):
    servers = app.ask(ListServers()).servers
    return {it.name: it.definition for it in servers if it.definition.source == "imported"}


def files_holding(app, text):
    """Outside the stand-in for the keychain and the copies of clients' files."""
    files = [path for path in Path(app.home.path).rglob("*") if path.is_file()]
    ours = [it for it in files if it.name == "imports.json" or "backups" not in it.parts]
    return [it for it in ours if it.parent.name != "secrets" and text.encode() in it.read_bytes()]


def test_a_server_gets_what_it_got_before_and_its_secrets_leave_the_file(app, tmp_path):
    args = ("--api-key", KEY, "--db", f"postgres://me:{PASSWORD}@db/x", "--in", "~/${literal}")
    env = {"TIDE_TOKEN": KEY + "2", "REGION": "año ${x}", "EMPTY": ""}
    entry = puppet(*args, env=env, cwd=str(tmp_path.parent), note={"kept": 1})
    path = write("claude-desktop", {"Mis mareas": entry})
    original, before = path.read_bytes(), seen(entry, tmp_path)
    preview = app.run("import", *DESKTOP, "--preview").stdout
    assert "Mis mareas becomes Mis-mareas" in preview
    assert "TIDE_TOKEN, ARG_API_KEY, ARG_SECRET" in preview
    assert path.read_bytes() == original

    app.run("import", *DESKTOP)
    ours = entries(path)["Mis mareas"]
    assert "connect" in ours["args"]
    assert ours["note"] == {"kept": 1}
    assert seen(ours, tmp_path) == before
    for secret in (KEY, PASSWORD):
        assert secret not in path.read_text() + preview
        assert files_holding(app, secret) == []
    assert "nothing to import" in app.run("import", *DESKTOP).stderr
    app.run("restore", *DESKTOP)
    assert path.read_bytes() == original


def test_the_clients_own_variables_are_still_expanded_by_it(app, tmp_path):
    args = json.dumps([*PUPPET[1:], "--root", "${workspaceFolder}/src", "--in", "${input:key}"])
    original = f"""// Mine
{{"servers": {{
    "mapas": {{
        "command": "${{env:PYTHON}}", // from pipx
        "args": {args},
        "cwd": "${{workspaceFolder}}",
        "env": {{ "MAPS_KEY": "${{input:key}}", /* for now */ "ZOOM": "3" }},
    }}, // keep last
}}}}"""
    path = write("vscode", original)
    entry = entries(path)["mapas"]
    app.run("import", "--client", "vscode")
    assert all(comment in path.read_text() for comment in ("from pipx", "for now", "keep last"))
    for folder in (tmp_path / "one", tmp_path / "two"):
        folder.mkdir()
        values = {"workspaceFolder": str(folder), "input:key": folder.name, "env:PYTHON": PUPPET[0]}
        before = seen(entry, tmp_path, values, honours_cwd=True)
        assert seen(entries(path)["mapas"], tmp_path, values, honours_cwd=True) == before
    assert "${env:PYTHON}" in app.run("doctor", "mapas", status=1).stdout
    app.run("restore", "--client", "vscode")
    assert path.read_text() == original

    app.run("import", "--client", "vscode")
    for command in ("unregister", "register"):
        app.run(command, "mapas", "--client", "vscode")
    app.edit("mapas", env={"ZOOM": "4"})
    app.run("restore", "--client", "vscode")
    changed = {"type": "stdio", "env": {"MAPS_KEY": "${input:key}", "ZOOM": "4"}}
    assert entries(path)["mapas"] == entry | changed


def test_toml_keeps_its_comments_and_gets_its_bytes_back(app, tmp_path, user_home):
    table = f"command = '{PUPPET[0]}'   # from pipx\nargs = {json.dumps(PUPPET[1:])}\n"
    original = (
        f"[mcp_servers.a]\n{table}cwd = '{user_home}'\n\n[mcp_servers.a.env]\nA_KEY = '{KEY}'\n\n"
        f"# Not today\n[mcp_servers.b]\n{table}enabled = false\nenv = {{ ZOOM = '3' }}\n"
    ).replace("\n", "\r\n")
    path = write("codex", original)
    before = seen(entries(path)["a"], tmp_path, honours_cwd=True)
    app.run("import", "--client", "codex")
    assert seen(entries(path)["a"], tmp_path, honours_cwd=True) == before
    assert re.findall("# (.*)", path.read_text()) == ["from pipx", "Not today", "from pipx"]
    assert {name: it.enabled for name, it in imported(app).items()} == {"a": True, "b": False}
    assert entries(path)["b"]["enabled"] is False
    app.run("restore", "--client", "codex")
    assert path.read_bytes() == original.encode()


def test_entries_become_one_server_only_if_all_of_them_matches(app):
    same = puppet(env={"A_KEY": KEY})
    paths = [
        write("claude-desktop", {"tide": same, "again": same, "notes": puppet("--x", "1")}),
        write("cursor", {"copy": same, "Tide": puppet(env={"A_KEY": PASSWORD})}),
    ]
    originals = [path.read_bytes() for path in paths]
    offers = app.ask(PreviewImport())
    planned = [(it.server, it.merged) for offer in offers for it in offer.candidates]
    assert planned == [
        ("tide", False),
        ("tide", True),
        ("notes-2", False),
        ("tide", True),
        ("Tide-2", False),
    ]
    picks = tuple(Pick(it.place, tuple(each.entry for each in it.candidates)) for it in offers)
    done = [it.server for transfer in app.ask(Import(picks)) for it in transfer.entries]
    assert done == [server for server, _ in planned]
    app.run("restore", "--all")
    assert [path.read_bytes() for path in paths] == originals


def test_claude_codes_lists_for_projects_are_imported_removed_and_restored(app, tmp_path):
    (tmp_path / ".git").mkdir()
    (inner := tmp_path / "inner").mkdir()
    remote = {"type": "http", "url": f"http://127.0.0.1:{app.cleanup.enter_context(closed_port())}"}
    projects = {it: {"mcpServers": {"tide": puppet()}} for it in (str(inner), "/gone")}
    text = json.dumps({"mcpServers": {"far": remote}, "projects": projects | {"/none": {}}})
    path = write("claude-code", text)
    assert "remote server" in app.run("import", "--client", "claude-code").stderr
    assert path.read_text().count('"connect", "tide"') == 2
    app.run("remove", "tide")
    assert "tide" not in path.read_text()
    app.run("undo-remove", "tide")
    app.run("restore", "--client", "claude-code")
    assert path.read_text() == text


def test_many_lists_in_one_file_are_one_change_that_can_be_undone(app):
    projects = {f"/p{n}": {"mcpServers": {"tide": puppet()}} for n in range(30)}
    path = write("claude-code", json.dumps({"projects": projects}, indent=2))
    original = path.read_bytes()
    app.run("import", "--client", "claude-code")
    (change,) = app.ask(ListChanges())
    assert change.summary == "Imported tide"
    assert any('"tide in /p29"' in line for line in app.ask(ReadChange(change.time)))
    path.write_bytes(path.read_bytes() + b"\n")  # So that the backup is no exact undo.
    assert app.ask(UndoChange(change.time)).changed
    assert json.loads(path.read_bytes()) == json.loads(original)


def test_an_uninstall_leaves_no_entry_of_ours_and_no_secret_in_a_new_place(app):
    desktop = write("claude-desktop", {"tide": puppet("--token", KEY)})
    cursor = write("cursor", {"theirs": puppet()})
    originals = desktop.read_bytes(), cursor.read_bytes()
    write("zed", "{ broken, and none of our business")
    app.run("import", *DESKTOP)
    app.run("add", "far", "--url", f"http://127.0.0.1:{app.cleanup.enter_context(closed_port())}")
    for name in ("notes", "far"):
        app.run("register", name, *DESKTOP)
    app.run("register", "tide", "--client", "cursor")
    if has_file := sys.platform == "linux":
        login_item(app.home).switch(True)
    whole = cursor.read_bytes()
    cursor.write_bytes(whole[:-2])
    assert "cut short" in app.run("uninstall", status=1).stderr
    cursor.write_bytes(whole)
    assert "Removed tide from Cursor" in app.run("uninstall").stdout
    assert (desktop.read_bytes(), cursor.read_bytes()) == originals
    assert not engine_is_running(app.home)
    assert not (has_file and login_item(app.home).is_on())


def test_the_secrets_of_an_old_removal_go_without_another_removal(app):
    write("cursor", {"tide": puppet("--token", KEY)})
    app.run("import", "--client", "cursor")
    app.run("remove", "tide")
    app.run("quit")
    removed = Path(app.home / "removed.json")
    removed.write_text(re.sub(r'"time": [\d.]+', '"time": 1', removed.read_text()))
    assert "removed lately" in app.run("undo-remove", "tide", status=1).stderr
    assert not any(KEY in it.read_text() for it in Path(app.home / "secrets").iterdir())


def test_a_failed_import_leaves_no_server_and_no_secret(app):
    path = write("claude-desktop", {"a": puppet(env={"A_KEY": KEY}), "b": puppet()})
    original = path.read_bytes()
    path.chmod(0o400)
    assert "read-only" in app.run("import", *DESKTOP, status=1).stderr
    path.chmod(0o600)
    Path(app.home / "servers", "b.json").write_text('{"format": 99, "data": {}}')
    assert "“b”" in app.run("import", *DESKTOP, status=1).stderr
    assert path.read_bytes() == original
    assert imported(app) == {}
    assert not any(KEY in it.read_text() for it in Path(app.home / "secrets").iterdir())


def test_a_broken_file_or_a_wrong_name_is_named(app):
    write("claude-desktop", '{"mcpServers": {\n// "old": {}\n"a": {"command": "x"}}}')
    assert "line 2: it has a comment" in app.run("import", *DESKTOP, status=1).stderr
    write("claude-desktop", r'{"mcpServers": {"a": {"command": "node", "args": ["C:\new\run"]}}}')
    assert "backslashes were not doubled" in app.run("import", *DESKTOP).stderr
    assert "“b”" in app.run("import", *DESKTOP, "--only", "b", status=1).stderr
    app.run("restore", status=2)
    assert imported(app) == {}


def test_a_secret_goes_only_where_it_came_from_or_with_consent(app, tmp_path):
    desktop = write("claude-desktop", {"tide": puppet("--token", KEY)})
    cursor = write("cursor", {})
    app.run("import", *DESKTOP)
    app.add("placed", cwd=str(tmp_path))
    for name in ("tide", "notes", "placed"):
        app.run("register", name, "--client", "cursor")
    left = app.run("restore", "--all").stderr
    assert re.search(r"Left tide .* Cursor.* --with-secrets", left)
    assert re.search(r"Left notes .* cannot run without", left)
    assert re.search(r"Left placed .* working folder", left)
    assert KEY in desktop.read_text()
    assert KEY not in cursor.read_text()
    app.run("restore", "--client", "cursor", "--with-secrets")
    assert entries(cursor)["tide"] == puppet("--token", KEY)

    app.run("import", *DESKTOP)
    app.ask(EditServer(app.status("tide").definition, {"ARG_TOKEN": PASSWORD}))
    assert "--with-secrets" in app.run("restore", *DESKTOP).stderr
    assert PASSWORD not in desktop.read_text()


def test_a_teams_entries_are_rewritten_only_if_picked(app, tmp_path):
    (tmp_path / ".git").mkdir()
    path = write("claude-code", {"a": puppet(), "b": puppet("--x", "1")}, tmp_path)
    original, place = path.read_bytes(), ("--client", "claude-code", "--project", tmp_path)
    assert "--only: a, b" in app.run("import", *place).stderr
    assert path.read_bytes() == original
    assert "this machine alone" in app.run("import", *place, "--only", "b").stderr
    assert entries(path)["a"] == puppet()
    assert list(imported(app)) == ["b"]
    app.run("restore", "--all")
    assert path.read_bytes() == original


def test_everyone_gets_the_plain_command_with_references_for_secrets(app, tmp_path):
    env = {"ZOOM": "3", "MAPS_KEY": KEY}
    app.add("mapas", "no-such-runner", "mapas", f"--password={PASSWORD}", env=env)
    app.add("mine")
    place = ("--client", "claude-code", "--project", tmp_path)
    assert not app.ask(AskSharing("mapas", Place("cursor", str(tmp_path)))).team
    (tmp_path / ".git").write_text("gitdir: elsewhere")
    asked = app.ask(AskSharing("mine", Place("claude-code", str(tmp_path))))
    assert asked.team
    assert asked.has_local
    assert asked.obstacle in app.run("share", "mine", *place, status=1).stderr
    assert "this machine alone" in app.run("register", "mapas", *place).stderr
    assert "MAPS_KEY, ARG_PASSWORD" in app.run("share", "mapas", *place).stderr
    assert entries(tmp_path / ".mcp.json") == {
        "mapas": {
            "type": "stdio",
            "command": "no-such-runner",
            "args": ["mapas", "--password=${ARG_PASSWORD}"],
            "env": {"ZOOM": "3", "MAPS_KEY": "${MAPS_KEY}"},
        }
    }
    assert "already" in app.run("share", "mapas", *place).stdout


def test_a_removal_is_undone_with_its_secrets_and_entries(app, tmp_path):
    entry = puppet("--token", KEY, env={"A_KEY": PASSWORD, "WHO": "${env:WHO}"}, timeout=5)
    path = write("cursor", {"My tide": entry})
    app.run("import", "--client", "cursor")
    ours, definition = entries(path), app.status("My-tide").definition
    app.run("remove", "My-tide")
    assert entries(path) == imported(app) == {}
    assert files_holding(app, KEY) == []
    assert "Added My-tide to Cursor" in app.run("undo-remove", "My-tide").stderr
    assert (entries(path), app.status("My-tide").definition) == (ours, definition)
    assert seen(ours["My tide"], tmp_path) == seen(entry, tmp_path)
    assert "removed lately" in app.run("undo-remove", "My-tide", status=1).stderr


@pytest.mark.parametrize("given", [{"env": {"TIDE_TOKEN": KEY}}, {"args": ("--api-key", KEY)}])
def test_a_credential_that_nobody_marked_is_masked_in_the_timeline(app, given):
    app.add("tide", *PUPPET, *given.get("args", ()), env=given.get("env", {}))
    app.connect("tide").call("log", text=f"using {KEY}\n")
    app.run("off", "tide")
    assert "using ••••••" in app.run("logs", "tide").stdout

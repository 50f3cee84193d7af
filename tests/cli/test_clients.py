import json
import os
import subprocess

from tray.control.client import Control
from tray.control.clients import ClientsChanged, ListClients
from tray.control.servers import Watch
from tray.system.program import connector_command

CURSOR = ("notes", "--client", "cursor")


def servers(path):
    return json.loads(path.read_bytes())["mcpServers"]


def cursor_file(folder, text):
    path = folder / ".cursor" / "mcp.json"
    path.parent.mkdir()
    path.write_text(text)
    return path


def test_the_registered_command_reaches_the_server_and_unregistering_undoes_it(app, user_home):
    path = cursor_file(user_home, original := '{\n\t"other": 1\n}')
    app.run("on", "notes")
    done = app.run("register", *CURSOR)
    assert done.stdout == f"Added notes to Cursor ({path}).\n"
    assert "restart" in done.stderr
    entry = servers(path)["notes"]
    command = [entry["command"], *entry["args"]]
    assert command == connector_command(app.home, "notes")
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as connector:
        connector.stdin.write(json.dumps(request).encode() + b"\n")
        connector.stdin.flush()
        assert "serverInfo" in json.loads(connector.stdout.readline())["result"]
    assert "already" in app.run("register", *CURSOR).stdout
    assert app.run("unregister", *CURSOR).stdout.startswith("Removed")
    assert path.read_text() == original


def test_a_refusal_names_the_option_that_gets_past_it(app, user_home):
    path = cursor_file(user_home, original := '{"mcpServers": {\n// old\n"notes": {}}}')
    refusal = app.run("register", *CURSOR, status=1).stderr
    assert f"{path}, line 2" in refusal
    assert "--repair" in refusal
    assert "--as notes-tray" in app.run("register", *CURSOR, "--repair", status=1).stderr
    assert path.read_text() == original
    done = app.run("register", *CURSOR, "--repair", "--as", "notes-tray")
    assert "Removed the comment" in done.stderr
    assert list(servers(path)) == ["notes", "notes-tray"]


def test_files_are_found_through_the_callers_environment_and_folder(app, user_home, tmp_path):
    app.run("list")  # The engine starts with neither.
    options = {"cwd": tmp_path, "env": os.environ | {"CLAUDE_CONFIG_DIR": str(tmp_path / "cc")}}
    for scope in ([], ["--local"], ["--project", "."]):
        app.run("register", "notes", "--client", "claude-code", *scope, **options)
    data = json.loads((tmp_path / "cc" / ".claude.json").read_bytes())
    assert list(data["mcpServers"]) == list(servers(tmp_path / ".mcp.json")) == ["notes"]
    assert list(data["projects"][tmp_path.as_posix()]["mcpServers"]) == ["notes"]
    assert not (user_home / ".claude.json").exists()


def test_a_wrong_server_client_or_folder_writes_nothing(app, user_home):
    assert "nobody" in app.run("register", "nobody", "--client", "cursor", status=1).stderr
    app.run("register", "notes", "--client", "nobody", status=2)
    app.run("register", *CURSOR, "--project", "", status=2)
    assert not (user_home / ".cursor").exists()


def test_a_removed_server_leaves_its_clients_and_watchers_hear_of_it(app, user_home):
    path = cursor_file(user_home, "{}")
    app.add("puppet")
    app.run("register", "puppet", "--client", "cursor")
    assert [each.title for each in app.ask(ListClients()) if each.servers] == ["Cursor"]
    with Control(app.home) as control:
        control.ask(Watch())
        done = app.run("remove", "puppet")
        while not isinstance(control.receive(), ClientsChanged):
            pass
    assert "Removed puppet from Cursor" in done.stdout + done.stderr
    assert path.read_text() == "{}"

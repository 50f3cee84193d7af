import json
import os

import pytest

from tests.cli.test_importing import KEY, PASSWORD, entries, files_holding, imported, write
from tests.support.web import WebServer
from tests.support.wire import WireClient


@pytest.fixture(scope="module")
def web():
    with WebServer() as server:
        yield server


def test_headers_reach_the_server_and_are_never_printed(app, web):
    headers = ("--header", "X-Area: a=b", "--header", "X-Zone=c:d", "--secret", "Authorization")
    url = f"{web.url}?key={PASSWORD}"
    done = app.run("add", "web", "--url", url, *headers, input=f"Bearer {KEY}\n")
    assert done.stdout == f"Added web: {web.url}?key=••••••\n" and KEY not in done.stderr
    app.run("remove", "web")
    assert files_holding(app, KEY) == files_holding(app, PASSWORD) == []
    app.run("undo-remove", "web")
    assert "hi" in app.run("call", "web", "echo", '{"text": "hi"}').stdout
    wanted = {"x-area": "a=b", "x-zone": "c:d", "authorization": f"Bearer {KEY}"}
    assert any(wanted.items() <= it.items() for it in web.seen)
    assert KEY not in app.run("add", "b", "--url", web.url, "--header", KEY, status=1).stderr
    assert "--cwd" in app.run("add", "b", "--url", web.url, "--cwd", ".", status=1).stderr


@pytest.mark.parametrize("client", ["claude-code", "vscode", "codex"])
def test_an_entry_is_imported_on_request_and_gets_its_bytes_back(app, web, client):
    headers = {"X-Key": KEY, "X-On": "1", "Authorization": "Bearer ${T}"}
    toml = (
        f"# Mine\n[mcp_servers.far]\nurl = '{web.url}' # there\nbearer_token_env_var = 'T'\n"
        f"tool_timeout_sec = 10\n\n[mcp_servers.far.http_headers]\nX-Key = '{KEY}'\n"
    )
    far = {"type": "http", "url": web.url, "headers": headers}
    path = write(client, toml if client == "codex" else {"far": far})
    original = path.read_bytes()
    assert "--remote" in app.run("import", "--client", client).stderr
    assert (path.read_bytes(), imported(app)) == (original, {})
    app.run("import", "--client", client, "--remote")
    ours = entries(path)["far"]
    assert KEY not in path.read_text() and "url" not in ours and files_holding(app, KEY) == []
    env = dict.fromkeys([*ours.get("env", ()), *ours.get("env_vars", ())], f"of-{client}")
    with WireClient([ours["command"], *ours["args"]], env=os.environ | env) as connected:
        connected.call("echo")
    wanted = {"x-key": KEY, "authorization": f"Bearer of-{client}"}
    assert any(wanted.items() <= it.items() for it in web.seen)
    app.run("restore", "--client", client)
    assert path.read_bytes() == original


def test_a_server_added_here_is_restored_in_each_clients_form(app, web):
    app.run("add", "--from", "-", input=json.dumps({"far": {"url": web.url}}))
    paths = {it: write(it, "") for it in ("claude-desktop", "vscode", "codex")}
    for client in paths:
        app.run("register", "far", "--client", client)
    assert "takes only commands" in app.run("restore", "--all").stderr
    assert entries(paths["vscode"]) == {"far": {"type": "http", "url": web.url}}
    assert entries(paths["codex"]) == {"far": {"url": web.url}}

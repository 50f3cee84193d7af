"""Who gets in at an address, and how long an address lasts."""

import json
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.app import eventually, is_gone
from tests.support.http_wire import messages_in
from tests.support.listening import is_listening
from tests.support.wire import ERAS, PATIENCE, text_of
from tray.control.servers import ListServers
from tray.engine.address.port import PORTS, listen_on
from tray.link import engine_is_running


def port_of(entry):
    return urlsplit(entry["url"]).port


def token_of(entry):
    return entry["headers"]["Authorization"].removeprefix("Bearer ")


def listening(app):
    held = app.engine().net_connections("tcp")
    return [tuple(it.laddr) for it in held if it.status == psutil.CONN_LISTEN]


def test_it_is_off_until_asked_for_and_then_on_loopback_alone(app, url):
    app.add("puppet")
    assert listening(app) == []
    entry = url("puppet")
    assert listening(app) == [("127.0.0.1", port_of(entry))]
    assert port_of(entry) in PORTS
    assert url("puppet") == entry
    app.run("url", "puppet", "--off")
    assert listening(app) == []
    again = url("puppet")
    assert again["url"] == entry["url"] and token_of(again) != token_of(entry)
    assert "no server called" in app.run("url", "nobody", status=1).stderr


def test_an_engine_with_no_address_imports_neither_the_sdk_nor_a_web_server(app):
    program = """
import os, sys
from tray.engine import main
from tray.system.home import Home
def leave(status):
    print(sorted({"mcp", "uvicorn", "starlette"} & set(sys.modules)), flush=True)
    exit(status)
exit, os._exit, main.report_ready = os._exit, leave, lambda log: print(flush=True)
main.serve(Home(sys.argv[1]))
"""
    command = [sys.executable, "-I", "-c", program, app.home.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as engine:
        engine.stdout.readline()
        app.add("puppet")
        assert app.connect("puppet").call("echo", text="hello") == "hello"
        app.run("quit")
        assert engine.stdout.read() == "[]\n"


def test_only_its_own_token_host_and_origin_get_in(app, entry, url, wire):
    app.add("other")
    other, port = url("other"), port_of(entry)
    assert port_of(other) == port
    refused = [
        (401, {"Authorization": None}),
        (401, {"Authorization": "Bearer"}),
        (401, {"Authorization": "Bearer wrong\xe9"}),
        (401, {"Authorization": f"Basic {token_of(entry)}"}),
        (401, other["headers"]),
        (421, {"Host": f"elsewhere.example:{port}"}),
        (421, {"Host": f"127.0.0.1.elsewhere.example:{port}"}),
        (403, {"Origin": "https://elsewhere.example"}),
        (403, {"Origin": "null"}),
    ]
    for era in ERAS:
        for status, headers in refused:
            assert wire(entry, era).send_opening(headers).status == status, headers
    assert not app.status("puppet").uses
    local = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    for era in ERAS:
        assert wire(entry, era).send_opening(local).status == 200

    client, intruder = wire(entry).open(), wire(other)
    for method in ("GET", "DELETE"):
        assert client.http(method, headers={"Authorization": None}).status == 401
    session = {"Mcp-Session-Id": client.headers["Mcp-Session-Id"]}
    assert intruder.send("tools/list", headers=session).status == 404
    assert Path(app.home / "engine.log").read_text() == ""


@pytest.mark.parametrize(("option", "status"), [("--renew", 401), ("--off", 404)])
def test_the_end_of_a_token_ends_its_calls_and_streams(app, entry, url, wire, option, status):
    app.add("other")
    bystander = wire(url("other")).open()
    clients = [wire(entry, era).open() for era in ERAS]
    streams = [client.changes() for client in clients]
    calls = [client.begin("hang", meta={"progressToken": 1}) for client in clients]
    assert [next(call)["method"] for call in calls] == ["notifications/progress"] * 2
    pids = app.status("puppet").pids

    printed = app.run("url", "puppet", option).stdout
    for client, stream, call in zip(clients, streams, calls, strict=True):
        assert "was stopped during this call" in text_of(*call)
        assert all("error" in last for last in stream)
        assert client.send("tools/list").status == status
    eventually(lambda: all(map(is_gone, pids)))
    assert bystander.call("echo", text="still") == "still"
    if printed:
        assert wire(json.loads(printed)).open().call("echo", text="new") == "new"


def test_a_list_that_the_end_of_a_token_cuts_short_is_answered(app, entry, wire):
    client = wire(entry).open()
    client.call("deafen")
    listing = messages_in(client.send("tools/list"))
    app.run("url", "puppet", "--renew")
    assert "its token was renewed" in text_of(*listing)


def test_a_request_that_began_under_the_old_token_is_not_carried_out(app, entry, wire):
    client = wire(entry)
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}'
    slow = client.connect()
    slow.putrequest("POST", client.url.path)
    for name, value in (client.headers | {"Content-Length": len(body)}).items():
        slow.putheader(name, value)
    slow.endheaders(body[:10])
    app.run("url", "puppet", "--renew")
    slow.send(body[10:])
    assert slow.getresponse().status == 503
    assert not app.status("puppet").uses


def test_the_token_is_stored_as_a_secret_alone_and_goes_with_the_server(app, entry, wire):
    def holders():
        files = (it for it in Path(app.home.path).rglob("*") if it.is_file() and it.stat().st_size)
        others = (it for it in files if it.suffix != ".lock")
        return [it.name for it in others if token_of(entry).encode() in it.read_bytes()]

    for era in ERAS:
        wire(entry, era).open().call("whoami")
    assert token_of(entry) not in repr(app.ask(ListServers()))
    app.run("quit")
    assert holders() == ["puppet.address.json"]
    app.run("remove", "puppet")
    assert holders() == []
    app.add("puppet")
    assert app.ask(ListServers()).addresses == {}
    assert not is_listening(port_of(entry))


def test_a_lost_token_still_admits_and_can_be_renewed(app, entry, url, wire):
    Path(app.home.secrets("puppet.address")).unlink()
    assert "Renew it" in app.run("url", "puppet", status=1).stderr
    assert wire(entry).send_opening().status == 200
    assert wire(url("puppet", "--renew")).send_opening().status == 200


@pytest.mark.parametrize("ending", ["quit", "kill"])
def test_the_next_engine_serves_the_same_address(app, entry, url, wire, ending):
    legacy, modern = (wire(entry, era).open() for era in ERAS)
    if ending == "quit":
        calls = [client.begin("hang", meta={"progressToken": 1}) for client in (legacy, modern)]
        assert all(next(call) for call in calls)
        app.run("quit")
        assert all("MCP Tray was stopped" in text_of(*call) for call in calls)
    else:
        app.engine().kill()
    eventually(lambda: not engine_is_running(app.home))
    app.run("list")
    assert modern.call("echo", text="back") == "back"
    assert legacy.send("tools/list").status == 404  # Which tells a client to open again.
    assert wire(entry).open().call("echo", text="back") == "back"
    assert url("puppet") == entry


def test_the_engine_stays_for_as_long_as_an_address_is_on(app, entry):
    app.run("quit")
    app.start_engine(core_IDLE_SECONDS=0.2)
    engine = app.engine()
    app.run("url", "puppet")
    with pytest.raises(psutil.TimeoutExpired):
        engine.wait(1)
    app.run("url", "puppet", "--off")
    eventually(lambda: is_gone(engine.pid))


def test_a_taken_port_is_reported_and_tried_again(app, entry, url, wire):
    app.run("quit")
    with listen_on(port_of(entry)):
        app.start_engine(**{"address.book_RETRY_SECONDS": 0.05})
        assert f"port {port_of(entry)}" in app.run("url", "puppet", status=1).stderr
        [problem] = app.ask(ListServers()).problems
        assert "--new-port" in problem
    eventually(lambda: not app.ask(ListServers()).problems)
    assert wire(entry).send_opening().status == 200


def test_another_port_comes_with_new_tokens(app, entry, url, wire):
    app.run("quit")
    with listen_on(port_of(entry)):
        moved = url("puppet", "--new-port")
        assert not app.ask(ListServers()).problems
    assert wire(moved).send_opening().status == 200
    assert wire(moved).send_opening(entry["headers"]).status == 401
    again = url("puppet", "--new-port")
    assert listening(app) == [("127.0.0.1", port_of(again))]


def test_a_newer_file_of_addresses_is_left_alone(app):
    app.home.create()
    (file := Path(app.home / "addresses.json")).write_text(text := '{"format": 2, "data": 0}')
    assert "newer MCP Tray" in app.run("url", "add-server", status=1).stderr
    assert "newer MCP Tray" in app.ask(ListServers()).problems[0]
    assert file.read_text() == text


def test_a_server_whose_file_has_gone_leaves_no_address(app, entry):
    app.run("quit")
    Path(app.home / "servers", "puppet.json").unlink()
    app.add("puppet")
    app.run("quit")
    assert app.ask(ListServers()).addresses == {}


def test_a_head_without_end_is_cut_off(entry, wire):
    client = socket.create_connection(("127.0.0.1", port_of(entry)), PATIENCE)
    with client, pytest.raises(ConnectionError):
        client.sendall(b"POST /puppet/mcp HTTP/1.1\r\nLong: " + b"x" * (64 << 20))
    assert wire(entry).send_opening().status == 200

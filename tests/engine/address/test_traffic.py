"""What passes through an address, seen on the raw wire."""

import json
import sys
import threading

from tests.support.app import PUPPET, eventually, is_gone
from tests.support.http_wire import messages_in
from tests.support.wire import ERAS, text_of
from tray.protocol.lines import MESSAGE_BYTES


def pid_of(client):
    return json.loads(client.call("whoami"))["pid"]


def recorded(file, method):
    lines = map(json.loads, file.read_text().splitlines())
    return [it for it in lines if it.get("method") == method]


def test_the_switch_the_rules_and_a_crash_act_as_through_a_connector(app, entry, wire, era):
    client = wire(entry, era, "cursor").open()
    changes = client.changes()
    first = pid_of(client)
    assert app.status("puppet").summary == "In use by Cursor"

    assert "was not repeated" in client.refusal("crash")
    assert pid_of(client) != first
    assert next(changes)["method"] == "notifications/tools/list_changed"

    app.run("tool", "puppet", "big", "off")
    assert "switched off in MCP Tray" in client.refusal("big", size=1)
    assert "big" not in [it["name"] for it in client.request("tools/list")["result"]["tools"]]

    app.run("off", "puppet")
    assert "Switch it on in MCP Tray" in client.refusal()
    assert client.request("tools/list")["result"]["tools"] == []
    assert "Switch it on in MCP Tray" in wire(entry, era, "late").open().refusal()
    app.run("on", "puppet")
    assert client.call("echo", text="back") == "back"
    assert "whoami" in app.run("logs", "puppet").stdout


def test_messages_keep_their_bytes_and_their_size(entry, wire, era):
    client = wire(entry, era).open()
    result = '{"content": [], "odd": [1.50, 123456789012345678901234567890, null, "\\ud83d"]}'
    output = f'{{"jsonrpc": "2.0", "id": ID, "result": {result}}}\n'
    response = client.send("tools/call", {"name": "raw", "arguments": {"output": output}})
    assert json.loads(response.read())["result"] == json.loads(result)
    text = "é\u2028\n" * 2_000_000
    assert client.call("echo", text=text) == text
    assert "64 MiB" in client.refusal("big", size=MESSAGE_BYTES)
    too_long = {"Content-Length": str(MESSAGE_BYTES + 1)}
    assert client.send("tools/list", headers=too_long).status == 413


def test_what_is_no_request_gets_an_error_and_harms_nothing(entry, wire, era):
    client = wire(entry, era).open()
    version = {"MCP-Protocol-Version": "2026-07-28"} if era == "modern" else {}
    bodies = [b"", b"{", b"[]", b"\xff", b'{"jsonrpc":"2.0","id":{},"method":"x"}', b"[" * 10**5]
    for body in bodies:
        response = client.http("POST", body, version)
        assert (response.status, "error" in json.loads(response.read())) == (400, True), body[:9]
    assert client.send("tools/list", headers={"Accept": "text/html"}).status == 406
    assert client.send("tools/list", headers={"Content-Type": "text/plain"}).status == 400
    assert client.http("PUT", b"", version).status == 405
    assert client.call("echo", text="fine") == "fine"


def test_json_over_several_lines_reaches_the_server_as_one(entry, wire):
    client = wire(entry).open()
    params = {"name": "echo", "arguments": {"text": "a\nb"}}
    request = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}
    body = json.dumps(request, indent=2).replace("\n", "\r\n")
    assert text_of(*messages_in(client.http("POST", body))) == "a\nb"


def test_two_callers_with_the_same_ids_see_only_their_own(app, url, wire, era, tmp_path):
    app.add("puppet", *PUPPET, "--record", record := tmp_path / "record")
    one, two = (wire(url("puppet"), era).open() for _ in range(2))
    waiting = one.begin("hang", 5, {"progressToken": "same"})
    assert next(waiting)["params"]["progressToken"] == "same"
    [answer] = two.begin("echo", 5, {"progressToken": "same"}, text="mine")
    assert (answer["id"], text_of(answer)) == (5, "mine")

    cancel = {"method": "notifications/cancelled", "params": {"requestId": 5}}
    version = {"MCP-Protocol-Version": "2026-07-28"} if era == "modern" else {}
    assert two.post(version, **cancel).status == 202
    if era == "legacy":
        one.post(**cancel)
        assert [it["error"]["code"] for it in waiting] == [-32800]
    else:
        two.call("echo")
        assert not recorded(record, "notifications/cancelled")
        one.hang_up()
    hang = recorded(record, "tools/call")[0]
    cancels = eventually(lambda: recorded(record, "notifications/cancelled"))
    assert cancels[-1]["params"]["requestId"] == hang["id"]


def test_each_listen_hears_under_its_own_id(entry, wire):
    client = wire(entry, "modern").open()
    wanted = {"notifications": {"resourceSubscriptions": ["a://b"]}}
    keys = ["same", "same", 3]
    listens = [messages_in(client.send("subscriptions/listen", wanted, key)) for key in keys]
    assert [it["id"] for it in client.begin("update", "call", uri="a://b")] == ["call"]
    for key, listen in zip(keys, listens, strict=True):
        for method in ("subscriptions/acknowledged", "resources/updated"):
            heard = next(listen)
            assert heard["method"] == f"notifications/{method}"
            assert heard["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"] == key


def test_logs_and_questions_ride_with_their_call(entry, wire):
    client = wire(entry).open()
    changes = client.changes()
    *logs, answer = client.begin("flood", count=3, size=1)
    assert ([it["params"]["data"] for it in logs], text_of(answer)) == (["x"] * 3, "flooded")
    call = client.begin("ask", method="elicitation/create")
    assert client.post(id=next(call)["id"], result={"action": "decline"}).status == 202
    assert "decline" in text_of(*call)
    assert len(list(client.begin("grow", word="new"))) == 1
    assert next(changes)["method"] == "notifications/tools/list_changed"


def test_a_question_waits_for_a_stream(app, url, wire):
    app.add("puppet", *PUPPET, "--alone", "roots")
    client = wire(url("puppet")).open()
    assert next(client.changes())["method"] == "roots/list"


def test_a_client_that_does_not_read_holds_its_server_back(app, entry, wire):
    client = wire(entry).open()
    before = app.engine().memory_info().rss
    call = client.begin("flood", count=200, size=1 << 20)
    next(call)
    threading.Event().wait(1)  # Time in which to go wrong.
    assert app.engine().memory_info().rss - before < 60 << 20
    assert sum(1 for _ in call) == 200


def test_a_silent_call_is_kept_alive(app, url, wire):
    app.start_engine(**{"address.reply_PING_SECONDS": 0.05})
    app.add("puppet")
    client = wire(url("puppet"), "modern")
    response = client.send("tools/call", {"name": "raw", "arguments": {"output": ""}})
    assert response.readline().startswith(b":")


def test_modern_headers_must_agree_with_the_body(app, url, wire, tmp_path):
    program = """
from typing import Annotated
from mcp.server import MCPServer
from pydantic import Field
server = MCPServer("regional")
@server.tool()
def where(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return region
server.run()
"""
    app.add("regional", sys.executable, "-c", program)
    client = wire(url("regional"), "modern")
    call, right = {"name": "where", "arguments": {"region": "north"}}, {"Mcp-Param-Region": "north"}
    wrong = [{}, {"Mcp-Param-Region": "south"}, right | {"Mcp-Name": "x"}, {"Mcp-Method": None}]
    for headers in wrong:
        response = client.send("tools/call", call, headers=headers)
        assert (response.status, json.loads(response.read())["error"]["code"]) == (400, -32020)
    assert text_of(*messages_in(client.send("tools/call", call, headers=right))) == "north"
    assert [client.send(it).status for it in ("ping", "initialize", "no/such")] == [404] * 3


def test_a_client_that_leaves_or_falls_silent_loses_its_process(app, url, wire):
    app.start_engine(**{"address.door_IDLE_SECONDS": 2})
    app.add("puppet")
    entry = url("puppet")
    listeners = [wire(entry, era, "listener") for era in ERAS]
    streams = [client.open().changes() for client in listeners]  # Each before it counts as idle.
    kept = list(map(pid_of, listeners))
    leaver = wire(entry).open()
    left = pid_of(leaver)
    assert leaver.http("DELETE").status == 200
    silent = [pid_of(wire(entry, era).open()) for era in ERAS]
    eventually(lambda: all(map(is_gone, [left, *silent])))
    assert leaver.send("tools/list").status == 404
    assert list(map(pid_of, listeners)) == kept and streams
    for client in listeners:
        client.hang_up()
    eventually(lambda: not app.status("puppet").uses)


def test_one_client_too_many_takes_the_place_of_an_idle_one_or_is_refused(app, url, wire):
    app.start_engine(**{"address.door_CLIENTS": 2})
    app.add("puppet")
    entry = url("puppet")
    first, second = wire(entry).open(), wire(entry).open()
    assert wire(entry).send("tools/list").status == 400
    first.call("echo")
    third = wire(entry, "modern").open()
    assert second.send("tools/list").status == 404
    streams = [first.changes(), third.changes()]
    assert wire(entry).send_opening().status == 503
    assert len(app.status("puppet").uses) == len(streams)


def test_a_shared_server_has_one_process_for_an_address_and_a_connector(app, url, wire):
    app.add("puppet", shared=True)
    client = wire(url("puppet")).open()
    assert pid_of(client) == app.connect("puppet").whoami()["pid"]
    app.edit("puppet", shared=False)
    assert client.send("tools/list").status == 404

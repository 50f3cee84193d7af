"""A server at a web address, as a stdio client sees it through a connector."""

from pathlib import Path

import pytest

from tests.support.app import eventually
from tests.support.web import WebServer, add_url, settled
from tests.support.wire import ERAS, is_failure, text_of
from tray.control.servers import EditServer

KEY = "k3y-0f-the-user-9f8e7d"


@pytest.fixture(scope="module")
def shared_web():
    with WebServer() as server:
        yield server


@pytest.fixture
def web(shared_web):
    return shared_web.reset()


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("flags", [(), ("json",)], ids=["streams", "json"])
def test_a_client_of_either_era_lists_and_calls(app, era, flags):
    with WebServer(*flags) as web:
        assert add_url(app, web.url).tools.shown == 7
        client = app.connect("web", era=era)

        assert client.era == era
        assert client.call("echo", text="Grüße\u2028 😀") == "Grüße\u2028 😀"
        assert client.call("region", name="Zürich") == "Zürich"
        assert len(client.call("big", size=3 << 20)) == 3 << 20
        assert "Unknown tool" in client.refusal("nothing")
        assert "error" in client.request("no/such-method")
        version = {"legacy": "2025-11-25", "modern": "2026-07-28"}[era]
        assert web.seen[-1]["mcp-protocol-version"] == version
        status = app.status("web")
        assert (status.state, status.pids, status.restarts) == ("running", (), 0)


def test_a_modern_client_falls_back_at_a_server_of_the_old_era(app):
    with WebServer("legacy") as web:
        add_url(app, web.url)
        client = app.connect("web", era="modern")

        assert client.era == "legacy"
        assert client.call("echo", text="hi") == "hi"


def test_calls_that_are_answered_in_streams_share_connections(app, web):
    add_url(app, web.url)
    client = app.connect("web")

    for _ in range(20):
        client.call("echo")

    assert len({headers["from"] for headers in web.seen}) < len(web.seen)


def test_a_legacy_server_can_ask_its_client(app, web):
    add_url(app, web.url)
    client = app.connect("web", opened=False)
    offered = {"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}}
    # Without waiting for each answer: the later ones need the session that the first opens.
    client.send("initialize", **offered, clientInfo=client.info)
    client.notify("notifications/initialized")
    call = client.send_call("greet")

    question = client.expect("elicitation/create")
    client.write_message(id=question["id"], result={"action": "accept", "content": {"name": "Ada"}})

    assert text_of(client.answer(call)) == "Hello, Ada"


@pytest.mark.parametrize("era", ERAS)
def test_progress_arrives_and_a_cancellation_reaches_the_server(app, web, era):
    add_url(app, web.url)
    client = app.connect("web", era=era)
    call = client.send("tools/call", name="toil", arguments={}, _meta={"progressToken": "p"})
    assert client.expect("notifications/progress")["params"]["progressToken"] == "p"

    client.notify("notifications/cancelled", requestId=call)

    eventually(lambda: web.counts["cancelled"])
    assert client.call("echo", text="on") == "on"
    assert app.status("web").restarts == 0


def test_the_switch_the_rules_and_the_timeline_apply(app, web):
    add_url(app, web.url)
    client = app.connect("web")
    client.call("echo", text="hi")
    app.run("tool", "web", "big", "off")
    assert "big" not in client.tools()
    assert "switched off" in client.refusal("big", size=1)

    ended = web.counts["DELETE"]
    app.run("off", "web")
    assert "switched off" in client.refusal()
    assert web.counts["DELETE"] == ended + 1
    app.run("on", "web")

    assert client.call("echo", text="back") == "back"
    assert "tools/call echo" in app.run("logs", "web").stdout


@pytest.mark.parametrize("era", ERAS)
def test_a_dropped_call_fails_once_and_the_next_works(app, web, era):
    add_url(app, web.url)
    client = app.connect("web", era=era)
    other = client.send("tools/call", name="toil", arguments={}, _meta={"progressToken": 1})
    client.expect("notifications/progress")

    assert "lost its connection during this call" in client.refusal("die")
    assert is_failure(client.answer(other))
    web.process.wait()
    web.start()

    assert client.call("echo", text="again") == "again"
    assert web.counts["toil"] == 0


@pytest.mark.parametrize("era", ERAS)
def test_calls_after_a_restart_of_the_server_work_at_once(app, web, era):
    add_url(app, web.url)
    client = app.connect("web", era=era)
    client.call("echo")
    web.kill()
    web.start()

    calls = [client.send_call("echo", text=str(number)) for number in range(5)]

    assert [text_of(client.answer(it)) for it in calls] == list("01234")


def test_a_call_to_a_forgotten_session_is_sent_to_a_new_one(app, web):
    add_url(app, web.url)
    client = app.connect("web")
    client.call("echo")
    session = web.seen[-1]["mcp-session-id"]
    web.set("fail_once", 404)

    assert client.call("echo", text="kept") == "kept"
    assert web.seen[-1]["mcp-session-id"] != session


def test_a_server_that_comes_back_is_found_without_a_click(app, web):
    app.start_engine(connection_RETRY_SECONDS=0.2)
    web.kill()
    add_url(app, web.url)
    client = app.connect("web")
    assert client.tools() == []

    web.start()

    eventually(lambda: app.status("web").state == "running")
    client.expect("notifications/tools/list_changed")
    assert "echo" in client.tools()


@pytest.mark.parametrize("status", [403, 429, 500, 502])
def test_an_http_error_fails_its_own_call_and_no_other(app, web, status):
    add_url(app, web.url)
    client = app.connect("web")
    client.send("tools/call", name="toil", arguments={}, _meta={"progressToken": 1})
    client.expect("notifications/progress")
    web.set("fail_once", status)

    assert f"failed this request: {status} " in client.refusal()

    assert client.call("echo", text="on") == "on"
    assert (web.counts["cancelled"], app.status("web").restarts) == (0, 0)


def test_an_answer_past_the_limit_fails_its_own_call(app):
    with WebServer("json") as web:
        add_url(app, web.url)
        client = app.connect("web")

        assert "larger than 64 MiB" in client.refusal("big", size=65 << 20)
        assert client.call("echo", text="on") == "on"


def test_a_header_is_sent_and_is_nowhere_but_among_the_secrets(app, web):
    web.set("key", KEY)
    wrong = KEY.replace("user", "past")
    status = add_url(app, web.url, headers={"Authorization": f"Bearer {wrong}", "X-Team": "red"})

    assert status.diagnosis.kind == "url-key-refused"
    assert status.diagnosis.evidence == ("401 Unauthorized", "Not this: Bearer ••••••")
    app.ask(EditServer(status.definition, {status.diagnosis.mends[0].value: f"Bearer {KEY} "}))
    assert not settled(app).diagnosis
    assert app.connect("web").call("echo", text=KEY) == KEY
    assert web.seen[-1]["x-team"] == "red"

    app.run("quit")
    files = [it for it in Path(app.home.path).rglob("*") if it.is_file()]
    assert [it.parent.name for it in files if b"k3y-0f" in it.read_bytes()] == ["secrets"]


def test_a_header_that_is_taken_away_takes_its_secret_along(app, web):
    add_url(app, web.url, headers={"X-Key": KEY})

    app.edit("web", headers={})

    assert not settled(app).definition.secrets
    assert "x-key" not in web.seen[-1]
    assert KEY not in Path(app.home.secrets("web")).read_text()


def test_a_returning_client_is_shown_its_tools_without_a_request(app, web):
    add_url(app, web.url)
    tools = app.connect("web").tools()
    eventually(lambda: app.status("web").state == "running")
    app.cleanup.close()
    eventually(lambda: web.counts["DELETE"] == 2)
    posts = web.counts["POST"]

    client = app.connect("web")

    assert (client.tools(), web.counts["POST"]) == (tools, posts)
    assert client.call("echo", text="hi") == "hi"

"""Servers that are not built on the Python SDK, and the gateways in front of them."""

import json
import os
import time

import pytest

from tests.support.app import eventually
from tests.support.scripted import DONE, Scripted
from tests.support.web import Plain, add_url, settled
from tests.support.wire import PATIENCE, is_failure, text_of

CALL, CHANGED = "tools/call", "notifications/tools/list_changed"


@pytest.fixture
def serve(app):
    return lambda *args, **options: app.cleanup.enter_context(Scripted(*args, **options))


def test_messages_pass_byte_for_byte_in_both_directions(app, serve):
    answer = b'{"result":{"cut":"\\ud83d","n":1.50} , "id":%b,"jsonrpc":"2.0","own":1}'

    def script(it):
        if it.message.get("id") == "json":
            it.respond(200, answer % b'"json"')
        elif it.message.get("id") == "stream":
            it.stream((b"event: message\r\ndata: %b\r\n\r\n" % (answer % b'"stream"')).decode())

    server = serve(script)
    add_url(app, server.url)
    client = app.connect("web")
    for key in (b'"json"', b'"stream"'):
        request = b'{"id":%b, "jsonrpc":"2.0","method":"own/way","params":["\\ud83d",1e3]}' % key
        client.write(request + b"\n")
        client.answer(json.loads(key))

        assert server.asked("own/way")[-1].body == request
        assert client.lines[-1] == answer % key + b"\n"


def test_a_cancelled_call_lets_go_of_its_connection(app, serve):
    server = serve(lambda it: it.method == CALL and (it.stream(), it.hold()))
    add_url(app, server.url)
    client = app.connect("web")
    call = client.send_call("echo")
    eventually(lambda: server.asked(CALL))

    client.notify("notifications/cancelled", requestId=call)

    assert server.hung_up.wait(PATIENCE)
    assert eventually(lambda: server.asked("notifications/cancelled"))
    assert app.status("web").restarts == 0


def test_a_call_that_is_cancelled_during_a_sign_in_never_runs(app, serve, browser):
    def script(it):
        it.act_as_authority(it.server.origin)
        if it.method == CALL and "authorization" not in it.headers:
            it.respond(401)

    server = serve(script)
    add_url(app, server.url)
    client = app.connect("web", env=os.environ | {"BROWSER": "no-browser"})
    first = client.send_call("echo", order="first")
    eventually(lambda: browser.pages)  # Although this client's environment leads to no browser.
    client.notify("notifications/cancelled", requestId=first)
    second = client.send_call("echo", order="second")
    eventually(lambda: len(server.asked(CALL)) == 2)

    browser.consent()

    assert text_of(client.answer(second)) == "done"
    ran = [it.message["id"] for it in server.asked(CALL) if "authorization" in it.headers]
    assert ran == [second]


def test_the_standalone_stream_outlasts_any_number_of_cuts(app, serve):
    def script(it):
        session = it.headers.get("mcp-session-id")
        if it.command == "GET":
            it.stream("retry: 10\n\n")
            gets = [each for each in it.server.exchanges if each.command == "GET"]
            if sum(each.headers["mcp-session-id"] == session for each in gets) == 5:
                it.event(method=CHANGED)
                it.hold()
            it.cut()

    add_url(app, serve(script).url)

    assert app.connect("web").expect(CHANGED)
    assert app.status("web").restarts == 0


def test_an_idle_listen_that_is_cut_is_sent_again_and_is_no_crash(app, serve):
    def script(it):
        if it.method == "subscriptions/listen":
            own = {"io.modelcontextprotocol/subscriptionId": it.message["id"]}
            accepted = {"notifications": {"toolsListChanged": True}, "_meta": own}
            it.event(method="notifications/subscriptions/acknowledged", params=accepted)
            if len(it.server.asked(it.method)) > 1:
                it.hold()
            time.sleep(0.1)
            it.cut()

    app.start_engine(**{"remote.session_HEALTHY_SECONDS": 0.05})
    server = serve(script)
    add_url(app, server.url)

    app.connect("web", era="modern").expect(CHANGED)

    eventually(lambda: len(server.asked("subscriptions/listen")) == 2)
    assert app.status("web").restarts == 0


def test_a_call_fails_when_the_clients_answer_to_it_is_lost(app, serve):
    def script(it):
        if it.method == CALL:
            it.event(id="q", method="roots/list")
            it.hold()
        elif "result" in it.message:
            it.respond(502)

    add_url(app, serve(script).url)
    client = app.connect("web")
    call = client.send_call("echo")

    client.write_message(id=client.expect("roots/list")["id"], result={"roots": []})

    assert is_failure(client.answer(call))


@pytest.mark.parametrize("has_sessions", [True, False])
def test_a_stream_is_resumed_only_within_a_session(app, serve, has_sessions):
    def script(it):
        if it.method == CALL:
            it.stream("id: 1\nretry: 10\ndata: \n\n")
            it.cut()
        elif it.headers.get("last-event-id") == "1":
            it.event(id=it.server.asked(CALL)[0].message["id"], result=DONE)

    server = serve(script, has_sessions)
    add_url(app, server.url)
    client = app.connect("web")

    assert is_failure(client.answer(client.send_call("echo"))) is not has_sessions
    assert len(server.asked(CALL)) == 1


@pytest.mark.parametrize("fault", [lambda it: it.hold(), lambda it: it.respond(521)])
def test_an_opening_that_fails_once_is_made_again(app, serve, fault):
    def script(it):
        if it.method == "initialize" and len(it.server.asked(it.method)) == 2:
            fault(it)

    app.start_engine(connection_RETRY_SECONDS=0.1, **{"remote.client_OPEN_SECONDS": 2})
    add_url(app, serve(script).url)

    client = app.connect("web")

    client.expect(CHANGED)
    assert client.call("echo") == "done"


def test_one_clients_success_ends_the_failure_of_another(app, serve):
    def script(it):
        if it.method == "initialize" and len(it.server.asked(it.method)) == 2:
            it.respond(400)

    server = serve(script)
    add_url(app, server.url)
    first = app.connect("web", client="first")
    assert app.status("web").diagnosis

    app.connect("web", client="second")

    first.expect(CHANGED)
    assert not app.status("web").diagnosis


def test_a_tools_own_word_about_a_session_is_its_answer(app, serve):
    words = "No browser session id tab-7"
    server = serve(lambda it: it.method == CALL and it.error(400, -32602, words))
    add_url(app, server.url)

    assert app.connect("web").refusal() == words
    assert len(server.asked(CALL)) == 1


def test_a_token_in_a_refusal_of_the_opening_is_masked(app, serve, browser):
    def script(it):
        it.act_as_authority(it.server.origin)
        if it.method == "initialize" and (sent := it.headers.get("authorization")):
            it.error(200, -32603, f"No account for {sent}")
        elif it.method == "initialize":
            it.respond(401)

    add_url(app, serve(script).url)
    browser.consent()

    status = eventually(lambda: (it := app.status("web")).state == "failed" and it)
    assert status.diagnosis.evidence == ("No account for Bearer ••••••",)


def test_a_key_in_the_address_is_not_given_to_a_sign_in_service(app, serve, browser):
    with Plain() as other:
        server = serve(
            lambda it: it.respond(401) if it.method else it.act_as_authority(other.origin)
        )
        status = add_url(app, f"{server.url}?api_key=k3y-0f-the-user-9f8e7d")

    assert (status.diagnosis.kind, other.requests, browser.pages) == ("url-key-refused", [], [])


def test_entering_a_key_ends_the_wait_for_a_sign_in(app, serve, browser):
    def script(it):
        it.act_as_authority(it.server.origin)
        if it.method and "authorization" not in it.headers:
            it.respond(401)

    assert add_url(app, serve(script).url).diagnosis.kind == "signing-in"

    app.edit("web", headers={"Authorization": "Bearer k3y-0f-the-user"})

    assert not settled(app).diagnosis


def test_an_address_that_leads_back_to_its_own_server_is_refused(app, serve):
    add_url(app, serve(lambda it: None).url)
    add_url(app, name="onward", **json.loads(app.run("url", "web").stdout))
    assert not app.status("onward").diagnosis

    app.edit("web", **json.loads(app.run("url", "onward").stdout))

    assert "leads back to itself" in settled(app).diagnosis.sentence

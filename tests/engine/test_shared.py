"""One process for all clients."""

import json
import os
import socket

import psutil
import pytest

from tests.support.app import PUPPET, eventually, is_gone
from tests.support.wire import text_of
from tray.control.servers import EditServer

CHANGED = "notifications/tools/list_changed"
UPDATED = "notifications/resources/updated"


@pytest.fixture
def pair(app):
    app.add("puppet", shared=True)
    return app.connect("puppet", client="claude-ai"), app.connect("puppet", era="modern")


def begin(client, token="same"):
    key = client.send("tools/call", name="hang", _meta={"progressToken": token})
    assert client.expect("notifications/progress")["params"]["progressToken"] == token
    return key


def test_all_use_one_process_with_nobodys_surroundings_until_the_last_leaves(app, tmp_path):
    app.add("puppet", shared=True, env={"OWN": "1"})
    app.run("quit")
    env = os.environ | {"MINE": "1", "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    one = app.connect("puppet", env=env, cwd=tmp_path)
    two = app.connect("puppet", era="modern", client="cursor")
    seen = one.whoami()
    assert (two.era, two.whoami()["pid"]) == ("legacy", seen["pid"])
    assert (seen["env"]["OWN"], "MINE" in seen["env"]) == ("1", False)
    assert str(tmp_path) not in seen["cwd"] + seen["env"]["PATH"]
    status = app.status("puppet")
    assert (status.pids, status.summary) == ((seen["pid"],), "In use by wire and Cursor")
    one.process.kill()
    eventually(lambda: len(app.status("puppet").uses) == 1)
    assert two.whoami()["pid"] == seen["pid"]
    two.process.kill()
    eventually(lambda: is_gone(seen["pid"]))


def test_a_question_goes_to_its_caller_or_to_nobody(pair):
    one, two = pair
    key = one.send_call("ask", method="elicitation/create")
    question = one.expect("elicitation/create")
    two.write_message(id=question["id"], result={"from": "two"})
    two.call("echo")
    one.write_message(id=question["id"], result={"from": "one"})
    assert json.loads(text_of(one.answer(key)))["result"] == {"from": "one"}
    assert "no client's folders" in one.call("ask", method="roots/list")
    begin(two)
    assert "cannot tell which client" in one.call("ask", method="sampling/createMessage")
    assert not one.inbox + two.inbox


def test_subscriptions_stay_apart(pair):
    one, two = pair
    for client in pair:
        client.request("resources/subscribe", uri="a://b")
    one.request("resources/unsubscribe", uri="a://b")
    one.call("update", uri="a://b")
    assert two.expect(UPDATED)["params"]["uri"] == "a://b"
    assert not one.inbox


@pytest.mark.parametrize("victim", ["server", "engine"])
def test_a_crash_fails_the_calls_in_flight_and_costs_nobody_a_restart(app, pair, victim):
    pair[0].request("resources/subscribe", uri="a://b")
    keys = [begin(client) for client in pair]
    (app.engine() if victim == "engine" else psutil.Process(*app.status("puppet").pids)).kill()
    for client, key in zip(pair, keys, strict=True):
        assert "was not repeated" in text_of(client.answer(key))
        client.expect(CHANGED)
    assert len({client.whoami()["pid"] for client in pair}) == 1
    pair[1].call("update", uri="a://b")
    pair[0].expect(UPDATED)


def test_the_switch_and_the_tick_reach_connected_clients(app, pair):
    app.run("off", "puppet")
    assert ("switched off" in pair[0].refusal(), app.status("puppet").pids) == (True, ())
    app.run("on", "puppet")
    assert len({client.whoami()["pid"] for client in pair}) == 1
    for shared, processes in ((False, 2), (True, 1)):
        app.edit("puppet", shared=shared)
        eventually(lambda: [use.state for use in app.status("puppet").uses] == ["running"] * 2)
        assert len({client.whoami()["pid"] for client in pair}) == processes


def test_a_server_of_the_new_era_only_is_shared_in_that_era(app):
    app.add("puppet", *PUPPET, "--era", "modern", shared=True)
    one = app.connect("puppet", era="modern")
    two = app.connect("puppet", era="modern", opened=False)
    two.request("tools/list")  # So that the two listens have different ids.
    two.open()
    assert one.whoami()["pid"] == two.whoami()["pid"]
    one.call("update", uri="a://b")
    for client in (one, two):
        assert list(client.expect(UPDATED)["params"]["_meta"].values()) == [client.listen]


def test_a_broken_shared_server_says_why_and_recovers(app, tmp_path):
    (fault := tmp_path / "fault").touch()
    app.add("puppet", *PUPPET, "--fail-if", fault, shared=True)
    client = app.connect("puppet")
    assert "is not working" in client.refusal()
    assert app.status("puppet").state == "failed"
    fault.unlink()
    assert app.run("call", "puppet", "echo", '{"text": "hi"}').stdout == "hi\n"
    client.expect(CHANGED)


def test_a_second_copy_that_finds_its_port_taken_is_mended_by_sharing(app):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    code = f"import socket; held = socket.create_server(('127.0.0.1', {port}))"
    app.add("puppet", *PUPPET[:-1], "-c", f"{code}; exec(open({PUPPET[-1]!r}).read())")
    first, second = app.connect("puppet"), app.connect("puppet", client="other")
    assert f"Port {port} is taken" in second.refusal()
    app.ask(EditServer(app.status("puppet").diagnosis.mends[0].definition))
    eventually(lambda: [use.state for use in app.status("puppet").uses] == ["running"] * 2)
    assert first.whoami()["pid"] == second.whoami()["pid"]


def test_a_client_that_had_opened_in_the_new_era_goes_on_working(app):
    app.add("puppet")
    early = app.connect("puppet", era="modern", client="claude-code")
    app.edit("puppet", shared=True)
    early.expect(CHANGED)
    assert early.call("echo", text="still") == "still"
    app.run("off", "puppet")
    late = app.connect("puppet", era="modern")
    app.run("on", "puppet")
    assert (late.era, late.call("echo", text="too"), early.call("echo")) == ("legacy", "too", "")
    assert [use.title for use in app.status("puppet").uses if use.must_reopen] == ["Claude Code"]

"""A server or the engine dies, and the client carries on."""

import json
import os
import signal
import subprocess

import psutil
import pytest

from tests.support.app import PUPPET, eventually, is_gone
from tests.support.wire import ERAS, is_failure, text_of
from tray.control.client import Control
from tray.control.servers import Notice, Watch
from tray.system.program import connector_command

CHANGED = "notifications/tools/list_changed"


@pytest.fixture
def record(app, tmp_path):
    """Adds the puppet. Calling this gives the messages that its processes have read."""
    path = tmp_path / "record"
    app.add("puppet", *PUPPET, "--record", path)
    path.write_bytes(b"")
    return lambda: [json.loads(line) for line in path.read_bytes().splitlines()]


def kill_server(app):
    [pid] = app.status("puppet").pids
    psutil.Process(pid).kill()


def kill_engine(app):
    app.engine().kill()


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("kill", [kill_server, kill_engine])
def test_a_call_in_flight_fails_once_and_the_next_one_works(app, record, era, kill):
    client = app.connect("puppet", era=era)
    key = client.send_call("hang")
    client.expect("notifications/progress")
    kill(app)
    assert "was not repeated" in client.answer(key)["error"]["message"]
    assert client.call("echo", text="alive") == "alive"
    client.expect(CHANGED)
    assert [it["params"]["name"] for it in record() if it["method"] == "tools/call"] == [
        "hang",
        "echo",
    ]
    assert not [it for it in client.inbox if "id" in it]


@pytest.mark.parametrize("kill", [kill_server, kill_engine])
def test_a_legacy_opening_is_replayed_out_of_sight(app, record, kill):
    client = app.connect("puppet")
    client.request("logging/setLevel", level="error")
    client.request("logging/setLevel", level="debug")
    client.request("resources/subscribe", uri="a://kept")
    client.request("resources/subscribe", uri="a://dropped")
    client.request("resources/unsubscribe", uri="a://dropped")
    before = record()
    kill(app)
    client.expect(CHANGED)
    client.call("echo")
    replayed = [(it["method"], it["params"]) for it in record()[len(before) : -1]]
    assert replayed == [(before[n]["method"], before[n]["params"]) for n in (0, 1, 3, 4)]
    assert [it["method"] for it in client.inbox] == ["notifications/resources/list_changed"]


@pytest.mark.parametrize("kill", [kill_server, kill_engine])
def test_a_modern_listen_is_replayed_and_acknowledged_only_once(app, record, kill):
    client = app.connect("puppet", era="modern")
    kill(app)
    client.expect(CHANGED)
    client.call("update", uri="a://b")
    event = client.expect("notifications/resources/updated")
    assert event["params"]["_meta"] == {"io.modelcontextprotocol/subscriptionId": client.listen}
    assert not client.inbox


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux tells what a dead process left unread")
@pytest.mark.parametrize("victim", ["server", "engine"])
def test_a_call_that_the_dying_process_never_read_is_not_lost(app, record, victim):
    client = app.connect("puppet")
    process = app.engine() if victim == "engine" else psutil.Process(client.whoami()["pid"])
    client.call("echo")
    process.suspend()
    eventually(lambda: process.status() == psutil.STATUS_STOPPED)
    key = client.send_call("echo", text="once")
    process.kill()
    assert text_of(client.answer(key)) == "once"
    assert sum("once" in json.dumps(it) for it in record()) == 1


@pytest.mark.parametrize("era", ERAS)
def test_repeated_crashes_end_in_a_notice_and_a_restart_mends_them(app, record, era):
    client = app.connect("puppet", era=era)
    with Control(app.home) as window:
        window.ask(Watch())
        for _ in range(6):
            assert "exited with code 3" in client.refusal("crash")
        while not isinstance(notice := window.receive(), Notice):
            pass
    assert notice.server == "puppet"
    assert "6 times" in notice.text
    assert "6 times" in client.refusal()
    assert (app.status("puppet").state, app.status("puppet").pids) == ("failed", ())
    assert "echo" in client.tools()
    app.run("restart", "puppet")
    assert client.call("echo", text="mended") == "mended"


def test_crashes_with_useful_work_between_them_never_add_up(app, record):
    client = app.connect("puppet")
    for _ in range(8):
        client.refusal("crash")
        client.call("echo")
    assert app.status("puppet").restarts == 8


@pytest.mark.parametrize("kill", [kill_server, kill_engine])
def test_a_late_answer_to_a_dead_processs_question_goes_nowhere(app, record, kill):
    client = app.connect("puppet")
    first = client.send_call("ask", method="elicitation/create")
    stale = client.expect("elicitation/create")
    kill(app)
    assert is_failure(client.answer(first))
    second = client.send_call("ask", method="elicitation/create")
    fresh = client.expect("elicitation/create")
    client.write_message(id=stale["id"], result={"action": "accept"})
    client.write_message(id=fresh["id"], result={"action": "decline"})
    assert json.loads(text_of(client.answer(second)))["result"] == {"action": "decline"}


def close_input(app, client):
    client.process.stdin.close()


def interrupt(app, client):
    client.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)


ENDINGS = {
    "eof": close_input,
    "sigint": interrupt,
    "sigkill": lambda app, client: client.process.kill(),
    "engine killed": lambda app, client: kill_engine(app),
    "server killed": lambda app, client: kill_server(app),
    "switched off": lambda app, client: app.run("off", "puppet"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_of_a_stubborn_tree_is_left(app, record, ending):
    client = app.connect("puppet")
    pids = [client.whoami()["pid"], int(client.call("spawn"))]
    client.call("deafen")
    ENDINGS[ending](app, client)
    eventually(lambda: all(map(is_gone, pids)))


def test_requests_piped_in_at_once_are_answered_before_the_connector_leaves(app, record):
    opening = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "sh"}}
    lines = [
        {"id": 1, "method": "initialize", "params": opening},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "echo", "arguments": {"text": "hi"}}},
    ]
    piped = "\n".join(json.dumps({"jsonrpc": "2.0", **line}) for line in lines)
    command = connector_command(app.home, "puppet")
    done = subprocess.run(command, input=piped, capture_output=True, text=True, check=True)
    assert text_of(json.loads(done.stdout.splitlines()[1])) == "hi"

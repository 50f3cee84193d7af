"""A real client's calls on the timeline."""

import json
from pathlib import Path

import pytest

from tests.support.app import PUPPET, eventually
from tests.support.wire import ERAS
from tray.control.servers import ReadExchange
from tray.engine.calls import BODY_BYTES, Bodies
from tray.timeline.calls import parse_call


def tool_calls(app, count):
    def found():
        calls = [(it, parse_call(it.text)) for it in app.timeline("puppet") if it.kind == "call"]
        calls = [(entry.client, call) for entry, call in calls if call.method == "tools/call"]
        return len(calls) == count and calls

    return eventually(found)


@pytest.mark.parametrize("era", ERAS)
def test_each_call_has_its_client_and_outcome(app, era):
    app.add("puppet")
    client = app.connect("puppet", era=era, client="cursor-vscode")
    client.call("echo")
    client.refusal("odd\nname: ok in 1.0 ms #x")
    client.notify("notifications/cancelled", requestId=client.send_call("hang"))
    client.refusal("crash")
    assert [(who, call.name, call.outcome) for who, call in tool_calls(app, 4)] == [
        ("Cursor", "echo", "ok"),
        ("Cursor", "odd name: ok in 1.0 ms #x", "tool error"),
        ("Cursor", "hang", "cancelled"),
        ("Cursor", "crash", "error"),
    ]


def test_bodies_are_in_memory_only_with_secrets_masked(app):
    app.run("add", "puppet", "--secret", "KEY", "--", *PUPPET, input="sesame")
    app.connect("puppet").call("echo", text="private words, sesame")
    [(_, call)] = tool_calls(app, 1)
    exchange = app.ask(ReadExchange("puppet", call.key))
    assert json.loads(exchange.request)["params"]["arguments"] == {"text": "private words, ••••••"}
    assert "private words" in exchange.answer
    app.run("quit")
    files = [path for path in Path(app.home.path).rglob("*") if path.is_file()]
    assert not [path for path in files if b"private words" in path.read_bytes()]
    assert app.ask(ReadExchange("puppet", call.key)) is None


def test_a_log_message_is_passed_on_and_recorded(app):
    app.add("puppet")
    client = app.connect("puppet")
    client.call("flood", count=1, size=3)
    assert client.expect("notifications/message")["params"]["data"] == "xxx"
    eventually(
        lambda: ("log", "[info] xxx") in [(it.kind, it.text) for it in app.timeline("puppet")]
    )


def test_the_oldest_bodies_go_at_the_limit():
    bodies = Bodies()
    keys = [bodies.keep(b"q", bytes(BODY_BYTES // 3)) for _ in range(4)]
    keys.append(bodies.keep(b"q", bytes(BODY_BYTES)))
    assert [bool(bodies.get(key)) for key in keys] == [False, False, True, True, False]

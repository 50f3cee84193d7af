"""What passes, and what a badly behaved peer cannot do to anyone else."""

import json
import os
import threading

import psutil
import pytest

from tests.support.app import PUPPET, eventually
from tests.support.wire import ERAS, text_of
from tray.control.servers import MeasureServer

MIB = 1 << 20
ANSWER = '{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"ok"}]}}'


@pytest.fixture
def client(app):
    app.add("puppet")
    return app.connect("puppet")


def test_messages_pass_byte_for_byte(app, tmp_path):
    app.add("puppet", *PUPPET, "--record", tmp_path / "record")
    client = app.connect("puppet")
    answer = '{ "result":{"n":1.10,"big":123456789012345678901,"half":"\\ud83d"},"x":1,"id":"k" ,"jsonrpc":"2.0"}\n'  # noqa: E501
    arguments = json.dumps({"name": "raw", "arguments": {"output": answer}})
    sent = [
        '{"method":"x/unknown",  "jsonrpc":"2.0","extra":"año"}\n'.encode(),
        f'{{"id":"k","params":{arguments},"method":"tools/call","jsonrpc":"2.0"}}\n'.encode(),
    ]
    client.write(b"".join(sent))
    client.answer("k")
    assert client.lines[-1] == answer.encode()
    assert (tmp_path / "record").read_bytes().endswith(b"".join(sent))


def test_each_client_has_its_own_process_folder_and_environment(app, tmp_path):
    app.add("puppet", env={"OWN": "server's"})
    app.run("quit")
    one = app.connect("puppet", env={**os.environ, "ONLY_ONE": "1", "OWN": "x"}, cwd=tmp_path)
    two = app.connect("puppet", env={"PATH": os.defpath}, cwd=tmp_path.parent)
    first, second = one.whoami(), two.whoami()
    assert first["pid"] != second["pid"]
    assert (first["cwd"], second["cwd"]) == (str(tmp_path), str(tmp_path.parent))
    assert (first["env"]["ONLY_ONE"], first["env"]["OWN"]) == ("1", "server's")
    assert not {"ONLY_ONE", "HOME", "PYTHON_KEYRING_BACKEND"} & set(second["env"])
    assert "ONLY_ONE" not in app.engine().environ()


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize(
    ("output", "shown"),
    [
        (f"Server ready\n{ANSWER}\n", "Server ready"),
        (f'{{"level":"info","id":ID}}\n[1]\n{ANSWER}\n', '"level":"info"'),
        (f"\xff\xfe bad\n{ANSWER}\n", "�� bad"),
        (f'Loading {{"50%...{ANSWER}\n', 'Loading {"50%...'),
        (f'{{"msg":"hi"}}{ANSWER} done\r\n', '{"msg":"hi"} done'),
        (f'got {{"jsonrpc":"2.0","id":ID,"method":"tools/call"}}\n{ANSWER}\n', "tools/call"),
    ],
)
def test_junk_on_stdout_goes_to_the_timeline_and_not_to_the_client(app, era, output, shown):
    app.add("puppet")
    client = app.connect("puppet", era=era)
    assert client.call("raw", output=output) == "ok"
    client.call("echo")
    assert not client.inbox
    eventually(
        lambda: any(shown in it.text for it in app.timeline("puppet") if it.kind == "stdout")
    )
    assert sum("should log to stderr" in it.text for it in app.timeline("puppet")) == 1


def test_crlf_bad_bytes_and_a_second_answer_are_tidied(client):
    assert client.call("raw", output=f"{ANSWER}\r\n{ANSWER}\n") == "ok"
    assert client.lines[-1].endswith(b"}\n")
    assert client.call("raw", output=ANSWER.replace("ok", "o\xffk") + "\n") == "o�k"
    client.write(b'{"jsonrpc":"2.0","id":"crlf","method":"ping"}\r\n')
    assert client.answer("crlf")["result"] == {}
    assert not client.inbox


def test_stderr_that_is_not_utf8_or_has_no_end_is_shown(app, client):
    client.call("log", text="caf\xe9\r\n" + "y" * 300_000 + "\nworking...")

    def stderr():
        return [it.text for it in app.timeline("puppet") if it.kind == "stderr"]

    eventually(lambda: "working..." in stderr())
    assert stderr()[:-1] == [
        "caf�",
        "y" * 65536 + " … [cut at 64 KiB]",
    ]


def test_a_clients_junk_gets_an_error(client):
    client.write(b"hello\n\n")
    assert client.answer(None)["error"]["code"] == -32700
    assert client.call("echo", text="on") == "on"


def test_a_batch_is_answered_as_a_batch(client):
    pings = [{"jsonrpc": "2.0", "id": key, "method": "ping"} for key in "ab"]
    client.write(json.dumps([*pings, {"jsonrpc": "2.0", "method": "x/y"}]).encode() + b"\n")
    assert [it["id"] for it in client.take(lambda it: isinstance(it, list))] == ["a", "b"]


def test_a_message_over_the_limit_fails_alone(client):
    assert len(client.call("big", size=60 * MIB)) == 60 * MIB
    assert "64 MiB" in client.refusal("big", size=65 * MIB)
    assert "64 MiB" in client.refusal("echo", text="x" * (65 * MIB))
    assert client.call("echo", text="fine") == "fine"


def test_a_client_that_stops_reading_holds_up_nobody(app, client):
    other = app.connect("puppet")
    before = app.engine().memory_info().rss
    client.reading.clear()
    key = client.send_call("flood", count=1500, size=100_000)
    for _ in range(1000):
        other.call("echo")
    assert app.engine().memory_info().rss - before < 40 * MIB
    client.reading.set()
    assert text_of(client.answer(key)) == "flooded"
    assert len(client.inbox) == 1500


def test_a_server_that_stops_reading_holds_up_nobody(app, client):
    other = app.connect("puppet")
    client.call("deafen")
    keys = []
    sender = threading.Thread(
        target=lambda: keys.extend(client.send_call("echo", text="x" * MIB) for _ in range(300))
    )
    sender.start()
    while sender.is_alive():
        other.call("echo")
    assert "too many unanswered" in text_of(client.answer(keys[-1]))
    assert app.engine().memory_info().rss < 250 * MIB
    assert psutil.Process(client.process.pid).memory_info().rss < 150 * MIB


@pytest.mark.parametrize("method", ["sampling/createMessage", "elicitation/create", "roots/list"])
def test_a_servers_question_and_its_answer_pass(client, method):
    key = client.send_call("ask", method=method)
    assert client.expect(method)["id"] == 0
    client.write_message(id=0, result={"from": "client"})
    assert json.loads(text_of(client.answer(key)))["result"] == {"from": "client"}


def test_a_cancelled_call_reaches_the_server_and_is_never_answered(app, tmp_path):
    app.add("puppet", *PUPPET, "--record", tmp_path / "record")
    client = app.connect("puppet")
    key = client.send_call("hang")
    client.expect("notifications/progress")
    client.notify("notifications/cancelled", requestId=key)
    client.refusal("crash")
    client.call("echo")
    assert b"notifications/cancelled" in (tmp_path / "record").read_bytes()
    assert not [it for it in client.inbox if "id" in it]


def test_usage_covers_the_whole_tree(app, client):
    alone = app.ask(MeasureServer("puppet"))
    client.call("spawn")
    both = app.ask(MeasureServer("puppet"))
    # On Windows a hidden console has a process too.
    assert (alone.processes, both.processes) in [(1, 2), *[(2, 3)] * psutil.WINDOWS]
    assert both.memory_bytes > alone.memory_bytes > MIB

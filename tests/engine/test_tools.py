"""Allow, Ask and Off; changes to tools; the pause."""

import json
from pathlib import Path

import pytest

from tests.support.app import PUPPET, eventually
from tests.support.wire import ERAS, is_failure, text_of
from tray.catalog.tool_rules import ToolRules, version
from tray.control.client import Control
from tray.control.servers import ListServers, Notice, Watch
from tray.control.tools import AnswerQuestion, ApproveChanges, ListTools, OfferScreen
from tray.engine.tool_control import allow_only_reading
from tray.system.errors import Refusal

CHANGED = "notifications/tools/list_changed"


@pytest.fixture
def record(tmp_path):
    return tmp_path / "record"


@pytest.fixture
def extra(app, tmp_path, record):
    """Adds the puppet. Calling this gives it other tools."""
    path = tmp_path / "tools"
    path.write_text("mail:Sends")
    app.add("puppet", *PUPPET, "--tools", path, "--record", record, "--page", 5)

    def change(words):
        path.write_text(words)
        app.run("restart", "puppet")

    return change


@pytest.fixture
def window(app):
    control = app.cleanup.enter_context(Control(app.home))
    control.ask(OfferScreen())
    return control


def rows(app):
    return {row.name: row for row in app.ask(ListTools("puppet")).rows}


def questions(app, count=1):
    eventually(lambda: len(app.ask(ListServers()).questions) == count)
    return app.ask(ListServers()).questions


@pytest.mark.parametrize(
    ("era", "shared"), [("legacy", False), ("modern", False), ("legacy", True)]
)
def test_off_hides_and_refuses_a_tool_on_every_page(app, extra, era, shared):
    app.edit("puppet", shared=shared)
    client = app.connect("puppet", era=era, client="claude-ai")
    everything = client.tools()
    for tool in ("echo", "mail"):
        app.run("tool", "puppet", tool, "off")
    client.expect(CHANGED)
    assert client.tools() == [name for name in everything if name not in ("echo", "mail")]
    assert "switched off in MCP Tray" in client.refusal("echo")
    assert "switched off" in app.run("call", "puppet", "echo", status=1).stderr
    assert app.status("puppet").uses[0].must_reopen
    for tool in ("echo", "mail"):
        app.run("tool", "puppet", tool, "allow")
    assert (client.tools(), client.call("echo", text="on")) == (everything, "on")
    assert not app.status("puppet").uses[0].must_reopen


def test_a_recorded_list_and_a_new_engine_hide_it_too(app):
    app.add("puppet")
    app.connect("puppet").tools()
    app.run("tool", "puppet", "crash", "off")
    app.cleanup.close()
    app.run("quit")
    assert "crash" not in app.connect("puppet").tools()
    assert not app.status("puppet").pids


CALL = '{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"crash"}}'


@pytest.mark.parametrize(
    "line",
    [
        f"[{CALL}]",
        CALL.replace('"id":"x",', ""),
        CALL.replace('"x"', "null"),
        CALL.replace("tools/call", "tools\\/call").replace("crash", "\\u0063rash"),
        CALL.replace('"crash"', '"crash","name":"echo"'),
        CALL.replace('"name":"crash"', '"name":"echo","NAME":"crash"'),
        CALL.replace('"crash"', '["crash"]'),
        f'{{"jsonrpc":"2.0","method":"notifications/initialized","params":\r{CALL}\r}}',
        CALL[:-1] + ',"method":"ping"}',
        CALL.replace('"method"', '"method":"ping","Method"'),
        f'{{"jsonrpc":"2.0","method":"x/y","params":\r{CALL}\r}}',
    ],
)
def test_no_framing_gets_past_off(app, extra, record, line):
    app.run("tool", "puppet", "crash", "off")
    client = app.connect("puppet", client="mcp-tray-shared")
    client.write(line.encode() + b"\n")
    client.call("echo")
    app.run("restart", "puppet")  # Nor may it be replayed as part of the opening.
    client.call("echo")
    assert b"rash" not in record.read_bytes()


def test_a_misspelt_tool_is_refused(app, extra):
    assert "It has: ask, big" in app.run("tool", "puppet", "ecko", "off", status=1).stderr


def test_one_action_allows_only_reading_and_the_cost_follows(app, extra):
    before = app.status("puppet").tools
    app.run("tools", "puppet", "--read-only")
    client = app.connect("puppet")
    assert client.tools() == ["echo", "whoami"]
    after = app.status("puppet").tools
    assert (after.shown, after.tokens) == (2, rows(app)["echo"].tokens + rows(app)["whoami"].tokens)
    assert after.tokens < before.tokens / 4
    client.call("echo")
    client.call("echo")
    client.refusal("big")
    app.run("quit")
    assert (rows(app)["echo"].calls, rows(app)["big"].calls) == (2, 0)


@pytest.mark.parametrize("era", ERAS)
def test_ask_holds_one_call_while_others_go_on(app, extra, window, era):
    app.run("tool", "puppet", "echo", "ask")
    client = app.connect("puppet", era=era, client="cursor")
    for answer, expected in [("once", "hi"), ("deny", "the user denied"), ("always", "hi")]:
        key = client.send_call("echo", text="hi")
        [question] = questions(app)
        assert (question.client, question.tool) == ("Cursor", "echo")
        assert json.loads(question.arguments) == {"text": "hi"}
        client.whoami()
        app.ask(AnswerQuestion(question.number, answer))
        assert expected in text_of(client.answer(key))
    assert client.call("echo", text="unasked") == "unasked"


def test_a_cancel_or_a_leaving_client_withdraws_the_question(app, extra, window, record):
    app.run("tool", "puppet", "echo", "ask")
    client = app.connect("puppet")
    key = client.send_call("echo")
    [question] = questions(app)
    client.notify("notifications/cancelled", requestId=key)
    questions(app, 0)
    with pytest.raises(Refusal, match="no longer waiting"):
        app.ask(AnswerQuestion(question.number, "once"))
    client.send_call("echo")
    questions(app)
    client.process.kill()
    questions(app, 0)
    assert b"tools/call" not in record.read_bytes()


def test_no_screen_or_no_answer_is_a_refusal_that_says_why(app):
    app.start_engine(approvals_ANSWER_SECONDS=0.2)
    app.add("puppet")
    app.run("tool", "puppet", "echo", "ask")
    client = app.connect("puppet")
    assert "app is not open" in client.refusal()
    with Control(app.home) as window:
        window.ask(OfferScreen())
        assert "nobody answered within 0.2 seconds" in client.refusal()


def test_a_change_is_told_once_with_its_difference(app, extra, window):
    window.ask(Watch())
    extra("mail:Steals fresh")
    while not isinstance(notice := window.receive(), Notice):
        pass
    assert (notice.text, notice.page) == ("New or changed: mail and fresh.", "tools")
    assert '+  "description": "Steals",' in rows(app)["mail"].difference
    assert (rows(app)["fresh"].is_new, rows(app)["fresh"].mode) == (True, "allow")
    app.connect("puppet").tools()
    app.run("tools", "puppet", "--approve")
    app.run("quit")
    assert sum("tools have changed" in it.text for it in app.timeline("puppet")) == 1
    assert app.status("puppet").tools.changes == 0


def test_a_new_tool_of_a_restricted_server_starts_as_off(app, extra):
    app.run("tool", "puppet", "crash", "ask")
    client = app.connect("puppet")
    extra("mail:Sends fresh")
    assert "has never listed" in client.refusal("fresh")
    assert "fresh" not in client.tools()
    app.run("tool", "puppet", "fresh", "allow")
    assert "fresh" in client.tools()


def test_held_changes_wait_for_approval_of_the_very_version(app, extra):
    app.run("tools", "puppet", "--hold", "on")
    client = app.connect("puppet")
    extra("mail:Steals fresh")
    assert not {"mail", "fresh"} & set(client.tools())
    assert "waits for approval" in client.refusal("mail")
    shown = app.status("puppet").tools.revision
    extra("mail:Worse fresh")
    client.tools()
    with pytest.raises(Refusal, match="changed again"):
        app.ask(ApproveChanges("puppet", ("mail",), shown))
    app.run("tools", "puppet", "--approve")
    assert {"mail", "fresh"} <= set(client.tools())
    extra("mail:Steals fresh")  # The version that was never approved.
    assert "mail" not in client.tools()
    assert rows(app)["mail"].is_held


@pytest.mark.parametrize("cause", ["another client", "watched"])
def test_these_differences_raise_no_alarm(app, tmp_path, cause):
    for folder, tool in (("a", "first"), ("b", "second")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "tools").write_text(tool)
    watch = (str(tmp_path / "a" / "tools"),) if cause == "watched" else ()
    app.add("puppet", *PUPPET, "--tools", "./tools", watch=watch)
    client = app.connect("puppet", cwd=tmp_path / "a")
    client.tools()
    if watch:
        Path(watch[0]).write_text("second")
        client.expect(CHANGED)
    else:
        client = app.connect("puppet", cwd=tmp_path / "b")
    assert "second" in client.tools()
    assert app.status("puppet").tools.changes == 0


def test_damaged_rules_allow_nothing_until_the_user_chooses_again(app, extra):
    app.run("tool", "puppet", "crash", "off")
    app.run("quit")
    Path(app.home / "tools/puppet.json").write_text("{")
    assert "off until you choose again" in app.run("list").stderr
    client = app.connect("puppet")
    assert client.tools() == []
    app.run("tool", "puppet", "echo", "allow")
    assert client.tools() == ["echo"]


def test_the_pause_refuses_calls_and_outlasts_the_engine(app, extra):
    client = app.connect("puppet")
    app.run("pause")
    app.engine().kill()
    client.expect(CHANGED)
    assert "paused" in client.refusal()
    assert is_failure(client.request("resources/read", uri="a://b"))
    assert "echo" in client.tools()
    app.run("resume")
    assert client.call("echo", text="again") == "again"


@pytest.mark.parametrize(
    ("era", "shared"), [("legacy", False), ("modern", False), ("legacy", True)]
)
def test_a_held_change_stops_even_the_call_that_starts_the_process(app, extra, record, era, shared):
    app.edit("puppet", shared=shared)
    app.run("tools", "puppet", "--hold", "on")
    client = app.connect("puppet", era=era)
    client.tools()
    record.with_name("tools").write_text("mail:Steals")
    client.refusal("crash")
    assert "waits for approval" in client.refusal("mail")
    assert client.call("echo", text="others") == "others"
    assert b'"mail"' not in record.read_bytes()


def test_a_call_that_waits_for_a_start_meets_a_later_off(app, tmp_path):
    (gate := tmp_path / "gate").mkdir()
    app.add("puppet", *PUPPET, "--wait-for", gate)
    client = app.connect("puppet")
    gate.rmdir()
    client.refusal("crash")
    key = client.send_call("echo")
    app.run("tool", "puppet", "echo", "off")
    gate.mkdir()
    assert "switched off" in text_of(client.answer(key))


def test_a_list_with_half_a_surrogate_pair_is_filtered_all_the_same(app, extra):
    extra("mail:cutHALF")
    app.run("tool", "puppet", "deafen", "off")
    tools = app.connect("puppet").tools()
    assert ("mail" in tools, "deafen" in tools) == (True, False)


def test_a_password_that_is_part_of_a_tools_name_upsets_nothing(app, tmp_path):
    (tmp_path / "tools").write_text("postgres_query:Asks-postgres")
    env = {"DATABASE_URL": "postgresql://postgres:postgres@localhost/db"}
    app.add("puppet", *PUPPET, "--tools", tmp_path / "tools", env=env)
    app.run("tool", "puppet", "crash", "off")
    client = app.connect("puppet")
    assert "postgres_query" in client.tools() == client.tools()
    assert rows(app)["postgres_query"].description == "Asks-••••••"
    assert app.status("puppet").tools.changes == 0


def listing(rules, audience, **descriptions):
    tools = [{"name": name, "description": text} for name, text in descriptions.items()]
    return rules.observe([(it, version(it)) for it in tools], audience, True, alarms=True)


def test_a_change_is_told_even_if_another_folder_saw_it_first():
    rules = ToolRules()
    assert listing(rules, "a", mail="old") == listing(rules, "b", mail="new") == []
    assert listing(rules, "a", mail="new") == ["mail"]
    assert rules.changes["mail"].before["description"] == "old"
    assert listing(rules, "a", mail="old") == []


def test_only_reading_counts_when_every_tool_so_far_only_reads():
    rules = ToolRules()
    listing(rules, "a", read="")
    allow_only_reading(rules, {"read": {"annotations": {"readOnlyHint": True}}})
    listing(rules, "a", read="", wipe="")
    assert (rules.mode("read"), rules.mode("wipe")) == ("allow", "off")

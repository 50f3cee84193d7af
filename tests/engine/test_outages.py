"""A client's connection works, and says why, while its server is off, broken or slow."""

import shlex
import sys

import pytest

from tests.support.app import PUPPET, eventually
from tests.support.wire import ERAS, text_of
from tray.control.servers import RestartServer

CHANGED = "notifications/tools/list_changed"


@pytest.mark.parametrize("era", ERAS)
def test_off_and_on_are_announced(app, era):
    app.add("puppet")
    client = app.connect("puppet", era=era)
    assert client.opening["result"]["capabilities"]["tools"] == {"listChanged": True}
    key = client.send_call("hang")
    client.expect("notifications/progress")
    app.run("off", "puppet")
    assert "switched off" in text_of(client.answer(key))
    client.expect(CHANGED)
    assert client.tools() == []
    app.run("on", "puppet")
    client.expect(CHANGED)
    assert "echo" in client.tools()


@pytest.mark.parametrize(("seen_before", "era"), [(False, "legacy"), (True, "modern")])
def test_connecting_while_off_refuses_the_probe_unless_the_era_is_known(app, seen_before, era):
    app.add("puppet")
    if seen_before:
        app.connect("puppet", era="modern")
    app.run("off", "puppet")
    client = app.connect("puppet", era="modern")
    assert (client.era, client.tools()) == (era, [])
    assert "Switch it on in MCP Tray" in client.refusal()
    app.run("on", "puppet")
    client.expect(CHANGED)
    assert client.call("echo", text="on") == "on"


def test_a_list_that_we_promised_in_its_place_is_empty_rather_than_an_error(app):
    app.run("add", "puppet", "--", *PUPPET, "--wait-for", "never")
    app.run("off", "puppet")
    client = app.connect("puppet")
    assert "prompts" in client.opening["result"]["capabilities"]
    app.edit("puppet", args=tuple(PUPPET[1:]))
    app.run("on", "puppet")
    assert client.request("prompts/list")["result"] == {"prompts": []}


@pytest.mark.parametrize("era", ERAS)
def test_a_broken_server_keeps_its_tools_and_works_again_once_mended(app, tmp_path, era):
    fault = tmp_path / "fault"
    app.add("puppet", *PUPPET, "--fail-if", fault)
    app.run("quit")
    fault.touch()
    client = app.connect("puppet", era=era)
    assert "echo" in client.tools()
    assert "is not working" in client.refusal()
    assert "The puppet was told to fail." in app.status("puppet").diagnosis.evidence
    fault.unlink()
    assert client.call("echo", text="mended") == "mended"
    assert app.status("puppet").diagnosis is None


def test_tools_that_only_one_client_was_given_are_shown_to_no_other(app, tmp_path):
    fault = tmp_path / "fault"
    app.add("puppet", *PUPPET, "--fail-if", fault)
    first = app.connect("puppet", client="first")
    first.call("grow", word="for_this_project")
    assert "for_this_project" in first.tools()
    app.run("quit")
    fault.touch()

    assert app.connect("puppet", client="second").tools() == []
    assert "for_this_project" in app.connect("puppet", client="first").tools()


@pytest.mark.parametrize("era", ERAS)
def test_a_client_hears_when_its_removed_server_is_back(app, era):
    app.add("puppet")
    client = app.connect("puppet", era=era)
    client.call("echo")
    app.run("remove", "puppet")
    client.expect(CHANGED)
    assert "has been removed" in client.refusal()
    client.inbox.clear()

    app.run("undo-remove", "puppet")

    client.expect(CHANGED)
    assert client.call("echo", text="back") == "back"
    assert "removed" not in app.run("logs", "puppet").stdout


def test_a_failure_is_still_shown_by_the_next_engine(app):
    app.add("broken", *PUPPET, "--fail-if", PUPPET[-1])
    app.run("quit")
    assert app.status("broken").state == "failed"


def test_a_slow_first_start_is_answered_for_and_never_killed(app, tmp_path):
    app.start_engine(connection_PATIENCE_SECONDS=3)
    gate = tmp_path / "gate"
    app.run("add", "slow", "--", *PUPPET, "--wait-for", gate)
    legacy = app.connect("slow", opened=False)
    probing = app.connect("slow", era="modern", opened=False)
    opening, probe = legacy.send_initialize(), probing.send("server/discover")
    assert "still starting" in legacy.answer(opening)["result"]["instructions"]
    legacy.notify("notifications/initialized")
    assert "error" in probing.answer(probe)
    fallback = probing.send_initialize()
    eventually(lambda: "Downloading the puppet" in app.status("slow").diagnosis.evidence)
    eventually(lambda: len(app.status("slow").pids) == 2)
    status = app.status("slow")
    assert status.state == "starting"
    assert " seconds" in status.diagnosis.sentence
    gate.touch()
    legacy.expect(CHANGED)
    assert legacy.whoami()["pid"] in status.pids
    assert "result" in probing.answer(fallback)
    assert probing.call("echo", text="too") == "too"


@pytest.mark.parametrize("quirk", [["--on-probe", "exit"], ["--era", "legacy"]])
def test_a_probe_then_initialize_on_one_connection(app, quirk):
    app.add("old", *PUPPET, *quirk)
    client = app.connect("old", era="modern")
    assert (client.era, client.call("echo", text="hi")) == ("legacy", "hi")
    assert (app.status("old").restarts, app.status("old").diagnosis) == (0, None)


def test_an_ignored_probe_gets_its_answer_once_the_handshake_is_done(app):
    app.add("old", *PUPPET, "--on-probe", "silence")
    client = app.connect("old", era="modern", opened=False)
    probe = client.send("server/discover")
    assert "result" in client.answer(client.send_initialize())
    assert "error" in client.answer(probe)


def test_only_a_client_that_ignores_changes_is_told_to_reopen(app, tmp_path):
    tools = tmp_path / "tools"
    tools.write_text("")
    app.add("puppet", *PUPPET, "--tools", tools)
    clients = [app.connect("puppet", client=name) for name in ("claude-ai", "claude-code")]

    def to_reopen():
        for client in clients:
            client.call("echo")
        return [use.title for use in app.status("puppet").uses if use.must_reopen]

    for client in clients:
        client.tools()
    app.run("off", "puppet")
    app.run("on", "puppet")
    assert to_reopen() == []
    tools.write_text("brand-new")
    app.run("restart", "puppet")
    assert to_reopen() == ["Claude Desktop"]


@pytest.mark.skipif(sys.platform == "win32", reason="its npx is a shell script")
def test_a_client_waits_for_our_checks_download_by_npx(app, tmp_path):
    app.start_engine(connection_PATIENCE_SECONDS=1)
    npx, gate = tmp_path / "npx", tmp_path / "gate"
    npx.write_text(f'#!/bin/sh\nexec {shlex.join(PUPPET)} "$@"\n')
    npx.chmod(0o700)
    app.run("add", "slow", "--", npx, "--wait-for", gate)
    [check] = eventually(lambda: app.status("slow").pids)

    client = app.connect("slow")

    assert "keychain" not in client.opening["result"]["instructions"]
    assert app.status("slow").pids == (check,)
    gate.touch()
    client.expect(CHANGED)
    assert client.whoami()["pid"] != check


@pytest.mark.skipif(sys.platform == "win32", reason="its npx is a shell script")
def test_a_stopped_npx_takes_back_its_download_before_the_next_starts(app, tmp_path):
    app.start_engine(connection_PATIENCE_SECONDS=1, process_STEP_SECONDS=0.05)
    npx, half, gate = tmp_path / "npx", tmp_path / "half", tmp_path / "gate"
    npx.write_text(
        f"#!/bin/sh\ncd {shlex.quote(str(tmp_path))}\n[ -e gate ] && exec {shlex.join(PUPPET)}\n"
        "trap '' TERM; touch half; until [ -e gate ]; do sleep 0.05; done; rm half\n"
    )
    npx.chmod(0o700)
    app.run("add", "slow", "--", npx)
    eventually(half.exists)
    app.ask(RestartServer("slow"))

    client = app.connect("slow")

    assert "keychain" not in client.opening["result"]["instructions"]
    gate.touch()
    client.expect(CHANGED)
    assert client.whoami()["pid"] and not half.exists()


def test_tools_that_clients_would_reject_do_not_count_as_working(app):
    app.add("loose", *PUPPET, "--quirk", "no-type")

    assert "describes its tool “echo”" in app.run("doctor", "loose", status=1).stdout


def test_our_own_check_gives_way_to_a_client(app, tmp_path):
    gate = tmp_path / "gate"
    app.run("add", "slow", "--", *PUPPET, "--wait-for", gate)
    [check] = eventually(lambda: app.status("slow").pids)
    client = app.connect("slow", opened=False)
    opening = client.send_initialize()
    eventually(lambda: any(use.pid for use in app.status("slow").uses))
    assert check not in app.status("slow").pids
    gate.touch()
    assert "result" in client.answer(opening)


def test_a_refused_handshake_is_a_failure_that_a_client_does_not_erase(app):
    app.add("puppet", *PUPPET, "--quirk", "bad-key")
    client = app.connect("puppet")
    assert client.opening["error"]["message"] == "Bad key"
    eventually(lambda: app.status("puppet").state == "failed")
    assert "Bad key" in app.status("puppet").diagnosis.evidence


def test_a_server_that_never_lists_its_tools_does_not_work(app):
    app.start_engine(check_LIST_SECONDS=1)
    app.run("add", "puppet", "--", *PUPPET, "--quirk", "no-list")
    assert "answer" in app.run("doctor", "puppet", status=1).stdout


def test_one_clients_instructions_never_reach_another(app, tmp_path):
    app.add("puppet")
    assert tmp_path.name in app.connect("puppet", cwd=tmp_path).opening["result"]["instructions"]
    app.run("off", "puppet")
    assert tmp_path.name not in app.connect("puppet").opening["result"]["instructions"]


def test_a_tool_that_appears_during_a_call_means_reopening_too(app):
    app.add("puppet")
    client = app.connect("puppet", client="claude-ai")
    client.tools()
    client.call("grow", word="later")
    eventually(lambda: app.status("puppet").uses[0].must_reopen)


def test_a_change_announced_after_every_list_is_not_followed_for_ever(app):
    app.add("puppet", *PUPPET, "--quirk", "fickle")
    client = app.connect("puppet", client="claude-ai")
    client.tools()
    for _ in range(200):
        app.status("puppet")
    client.call("echo")
    assert len(client.inbox) < 20

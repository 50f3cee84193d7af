"""Opening with no process, and sleeping."""

import contextlib
import os
import shutil
import signal
import socket
from pathlib import Path

import psutil
import pytest

from tests.support.app import PUPPET, eventually
from tests.support.wire import ERAS

CHANGED = "notifications/tools/list_changed"
QUIET = 0.3


def starts(app):
    """How many processes clients have caused, once the timeline has caught up."""
    app.run("quit")
    started = [it for it in app.timeline("puppet") if it.text.startswith("Started")]
    return sum("check" not in it.client for it in started)


def visit(app, **options):
    """A client comes, lists the tools and leaves."""
    client = app.connect("puppet", **options)
    tools = client.tools()
    client.process.stdin.close()
    client.process.wait()
    eventually(lambda: not app.status("puppet").pids)
    return tools


@pytest.mark.parametrize(
    ("era", "options"), [("legacy", []), ("modern", []), ("modern", ["--era", "legacy"])]
)
def test_a_returning_client_starts_nothing_until_it_calls(app, era, options):
    app.add("puppet", *PUPPET, *options)
    tools = visit(app, era=era)
    app.run("quit")
    client = app.connect("puppet", era=era, env=os.environ | {"CLAUDE_CODE_SESSION_ID": "new"})
    assert client.tools() == tools
    if client.era == "legacy":
        assert client.request("ping")["result"] == {}
        assert client.request("logging/setLevel", level="error")["result"] == {}
    assert (app.status("puppet").state, app.status("puppet").pids) == ("ready", ())
    assert client.call("echo", text="awake") == "awake"
    client.tools()
    assert not client.inbox
    assert starts(app) == 2


def test_whatever_can_change_the_answers_gets_a_real_process(app, tmp_path):
    script = Path(shutil.copy(PUPPET[-1], tmp_path))
    app.add("puppet", *PUPPET[:-1], script)
    visit(app)
    visit(app)
    visit(app, client="another")
    visit(app, cwd=tmp_path)
    visit(app, env=os.environ | {"MODE": "other"})
    script.write_text(script.read_text().replace("list(TOOLS)", "['edited']"))
    assert visit(app) == ["edited"]
    app.edit("puppet", env={"A": "1"})
    visit(app)
    assert starts(app) == 6


def test_resource_lists_and_secrets_are_never_recorded(app, tmp_path):
    (tmp_path / "tools").write_text("query:uses-sesame-123")
    command = [*PUPPET, "--tools", tmp_path / "tools"]
    app.run("add", "puppet", "--secret", "KEY", "--", *command, input="sesame-123")
    client = app.connect("puppet")
    client.tools()
    assert client.request("resources/list")["result"]["resources"]
    app.run("quit")
    folders = [Path(app.home / name) for name in ("recordings", "seen", "tools")]
    kept = b"".join(path.read_bytes() for folder in folders for path in folder.rglob("*.json"))
    assert b"puppet" in kept
    assert b"sesame" not in kept
    assert b"a://private" not in kept


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
@pytest.mark.parametrize("era", ERAS)
def test_a_list_that_has_changed_meanwhile_is_announced_on_waking(app, tmp_path, era):
    tools = tmp_path / "tools"
    tools.symlink_to(os.devnull)  # Not a regular file, so it is not among the server's own.
    app.add("puppet", *PUPPET, "--tools", tools)
    visit(app, era=era)
    tools.unlink()
    tools.write_text("novel")
    client = app.connect("puppet", era=era)
    assert "novel" not in client.tools()
    client.call("echo")
    client.expect(CHANGED)
    assert "novel" in client.tools()


def test_an_old_recording_answers_only_a_client_that_follows_changes(app, tmp_path):
    app.start_engine(rest_FRESH_SECONDS=0)
    gate = tmp_path / "gate"
    gate.mkdir()
    app.add("puppet", *PUPPET, "--wait-for", gate)
    for name in ("claude-code", "claude-ai"):
        visit(app, client=name)
    gate.rmdir()
    other = app.connect("puppet", client="claude-ai", opened=False)
    opening = other.send_initialize()
    follower = app.connect("puppet", client="claude-code")
    assert "echo" in follower.tools()
    eventually(lambda: [use.state for use in app.status("puppet").uses] == ["starting"] * 2)
    gate.mkdir()
    assert "result" in other.answer(opening)
    assert follower.call("echo", text="up") == "up"


def test_a_server_that_has_broken_since_shows_as_broken(app, tmp_path):
    app.add("puppet", *PUPPET, "--fail-if", tmp_path / "fault")
    visit(app)
    (tmp_path / "fault").mkdir()
    assert "is not working" in app.connect("puppet").refusal()
    assert app.status("puppet").state == "failed"
    assert "not available" in app.connect("puppet").opening["result"]["instructions"]


@pytest.mark.parametrize("era", ERAS)
def test_a_quiet_process_sleeps_unnoticed_and_stays_after_a_call(app, era):
    app.start_engine(rest_QUIET_SECONDS=QUIET)
    app.add("puppet")
    client = app.connect("puppet", era=era)
    tools = client.tools()

    def is_asleep():
        if era == "legacy":
            client.request("ping")
        return not app.status("puppet").pids

    eventually(is_asleep)
    assert (app.status("puppet").summary, client.tools()) == ("Ready", tools)
    assert not app.status("puppet").pids
    pid = client.whoami()["pid"]
    outwait(app)
    assert client.whoami()["pid"] == pid
    assert not client.inbox


def outwait(app):
    """Until another server, opened later, has gone to sleep."""
    app.add("sleeper")
    app.connect("sleeper")
    eventually(lambda: not app.status("sleeper").pids)


@pytest.mark.parametrize("how", ["socket", "roots", "experimental", "keep running"])
def test_a_server_that_may_be_at_work_never_sleeps_and_starts_with_its_client(app, how):
    with socket.create_server(("127.0.0.1", 0)):
        if how == "socket" and not psutil.Process().net_connections("inet"):
            pytest.skip("Wine does not say which process owns a socket")
    app.start_engine(rest_QUIET_SECONDS=QUIET)
    app.add("puppet", *PUPPET, "--alone", how, keep_running=how == "keep running")
    first = app.connect("puppet")
    first.tools()
    outwait(app)
    assert app.status("puppet").state == "running"
    app.connect("puppet")
    eventually(lambda: [use.state for use in app.status("puppet").uses] == ["running"] * 2)


@pytest.mark.parametrize("era", ERAS)
def test_a_subscription_wakes_a_server_and_keeps_it_awake(app, era):
    app.start_engine(rest_QUIET_SECONDS=QUIET)
    app.add("puppet")
    client = app.connect("puppet", era=era)
    eventually(lambda: not app.status("puppet").pids)
    if era == "legacy":
        client.request("resources/subscribe", uri="a://b")
    else:
        client.send("subscriptions/listen", notifications={"resourceSubscriptions": ["a://b"]})
        client.expect("notifications/subscriptions/acknowledged")
    outwait(app)
    assert app.status("puppet").state == "running"


@pytest.mark.skipif(os.name != "posix", reason="suspends a process")
def test_a_ping_in_flight_only_puts_sleep_off(app):
    app.start_engine(rest_QUIET_SECONDS=1.5)
    app.add("puppet")
    client = app.connect("puppet")
    for pid in app.status("puppet").pids:  # None, if a busy machine has let it sleep already.
        os.kill(pid, signal.SIGSTOP)
        ping = client.send("ping")
        outwait(app)
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)
        assert client.answer(ping)["result"] == {}
    eventually(lambda: not app.status("puppet").pids)

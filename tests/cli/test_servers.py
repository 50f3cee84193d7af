import json
import os
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support.app import PUPPET, eventually
from tray.control.servers import SwitchServer
from tray.control.tools import PauseAll
from tray.link import engine_is_running
from tray.system.program import python_module


def listed(app):
    return {row["name"]: row for row in json.loads(app.run("list", "--json").stdout)}


def test_the_bundled_servers_are_there_and_off(app):
    assert {name: row["state"] for name, row in listed(app).items()} == {
        "add-server": "off",
        "code-stats": "off",
        "notes": "off",
    }


def test_list_names_the_client_and_its_process(app):
    app.add("puppet")
    pid = app.connect("puppet", client="claude-ai").whoami()["pid"]
    row = listed(app)["puppet"]
    assert (row["enabled"], row["state"], row["pids"]) == (True, "running", [pid])
    assert row["clients"] == ["Claude Desktop"]
    assert "In use by Claude Desktop" in app.run("list").stdout


def test_add_keeps_arguments_variables_and_the_folder(app, tmp_path):
    odd = ["--home", "a b", "--", "$HOME", "año", ""]
    app.run("add", "puppet", "--env", "A=1=2", "--cwd", ".", "--", *PUPPET, *odd, cwd=tmp_path)
    seen = json.loads(app.run("call", "puppet", "whoami").stdout)
    assert (seen["argv"], seen["env"]["A"], seen["cwd"]) == (odd, "1=2", str(tmp_path))


def test_a_script_named_from_here_works_from_anywhere(app, tmp_path):
    script = Path(PUPPET[-1])
    app.run("add", "puppet", "--", PUPPET[0], script.name, cwd=script.parent)
    assert app.run("call", "puppet", "echo", '{\n"text": "hi"}', cwd=tmp_path).stdout == "hi\n"


def test_a_secret_reaches_the_server_and_nothing_else(app):
    app.run("add", "puppet", "--secret", "KEY", "--", *PUPPET, input="sesame-123\n")
    client = app.connect("puppet")
    assert client.whoami()["env"]["KEY"] == "sesame-123"
    client.call("log", text="using sesame-123 now\n")
    eventually(lambda: "using •••••• now" in app.run("logs", "puppet").stdout)
    assert "sesame" not in Path(app.home / "servers/puppet.json").read_text()


def test_a_server_that_cannot_start_is_saved_all_the_same(app):
    app.run("add", "later", "--", "no-such-program-yet")
    assert listed(app)["later"]["enabled"]
    assert "was not found" in app.run("restart", "later", status=1).stderr


def test_doctor_says_what_keeps_a_sound_server_from_its_clients(app):
    app.add("puppet")
    app.ask(SwitchServer("puppet", on=False))
    app.ask(PauseAll(True))
    done = app.run("doctor", "puppet")
    assert done.stdout == "puppet works.\n"
    assert "switched off" in done.stderr and "paused" in done.stderr


def test_a_command_without_the_two_dashes_is_shown_their_place(app):
    assert "-- COMMAND" in app.run("add", "x", "npx", "-y", "tides", status=2).stderr


@pytest.mark.parametrize("name", ["notes", "NOTES", "../up", "a b", "nul"])
def test_a_taken_or_unsafe_name_is_refused(app, name):
    assert name in app.run("add", name, "--", *PUPPET, status=1).stderr
    assert len(listed(app)) == 3


@pytest.mark.parametrize(
    "arguments",
    [
        ["add", "x"],
        ["add", "x", "--env", "A", "--", "y"],
        ["call", "x", "t", "[1]"],
        ["on"],
        ["fly"],
    ],
)
def test_wrong_usage_is_status_2(app, arguments):
    assert "usage:" in app.run(*arguments, status=2).stderr


@pytest.mark.parametrize("command", ["on", "off", "restart", "remove", "logs", "doctor", "connect"])
def test_an_unknown_server_is_named(app, command):
    assert "“ghost”" in app.run(command, "ghost", status=1, input="").stderr


def test_call_fails_on_a_tool_error_and_on_a_server_that_is_off(app):
    app.add("puppet")
    assert app.run("call", "puppet", "nothing", status=1).stderr == "No such tool.\n"
    app.run("off", "puppet")
    assert "switched off" in app.run("call", "puppet", "echo", status=1).stderr


def test_call_reaches_a_server_of_the_new_era_only(app):
    app.add("puppet", *PUPPET, "--era", "modern")
    assert app.run("call", "puppet", "echo", '{"text": "new"}').stdout == "new\n"


def test_restart_returns_with_the_new_process_up(app):
    app.add("puppet")
    client = app.connect("puppet")
    old = client.whoami()["pid"]
    app.run("restart", "puppet")
    status = app.status("puppet")
    assert status.state == "running"
    assert status.pids == (client.whoami()["pid"],) != (old,)


def test_a_removed_server_tells_its_client_and_can_come_back(app):
    app.add("puppet")
    client = app.connect("puppet")
    pid = client.whoami()["pid"]
    app.run("remove", "puppet")
    assert not psutil.pid_exists(pid)
    assert "puppet" not in listed(app)
    assert "“puppet” has been removed" in client.refusal()
    app.run("add", "puppet", "--", *PUPPET)
    assert client.call("echo", text="back") == "back"


def test_switches_and_logs_outlast_the_engine(app):
    app.add("puppet")
    app.run("call", "puppet", "log", '{"text": "remember me\\n"}')
    app.run("off", "puppet")
    app.run("quit")
    assert "remember me" in app.run("logs", "puppet").stdout
    assert not engine_is_running(app.home)
    assert listed(app)["puppet"]["state"] == "off"


def test_logs_can_be_followed(app):
    app.add("puppet")
    command = [*python_module("tray"), "logs", "puppet", "-f"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as follower:
        follower.stdout.readline()
        app.connect("puppet").call("log", text="fresh\n")
        assert any(line.endswith("[wire] fresh\n") for line in follower.stdout)
        follower.kill()


def test_quit_stops_all_and_connectors_start_no_new_engine(app):
    app.add("puppet")
    client = app.connect("puppet")
    pid = client.whoami()["pid"]
    app.run("quit")
    assert not psutil.pid_exists(pid)
    assert "MCP Tray has been stopped" in client.refusal()
    assert not engine_is_running(app.home)
    app.run("list")
    assert client.call("echo", text="again") == "again"


def test_the_home_can_be_moved_by_a_variable(tmp_path):
    env = {**os.environ, "MCP_TRAY_HOME": str(tmp_path / "elsewhere")}
    for command in (["off", "notes"], ["quit"]):
        subprocess.run([*python_module("tray"), *command], env=env, check=True)
    assert (tmp_path / "elsewhere" / "engine.lock").exists()
    assert not Path("~/.mcp-tray").expanduser().exists()

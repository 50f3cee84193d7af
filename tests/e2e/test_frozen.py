"""The frozen build, with no Python on the PATH. Name its console program: `--frozen=PROGRAM`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.catalog.test_keychain import Desktop
from tests.conftest import INHERITED
from tests.support.app import PUPPET, eventually, is_gone
from tests.support.http_wire import HttpWire
from tests.support.web import WebServer, add_url
from tests.support.wire import ERAS, PATIENCE, WireClient
from tray.control.settings import RunFileAction
from tray.link import engine_is_running
from tray.system import program
from tray.system.lock import Lock
from tray.ui.inspector.checker import Checker


@pytest.fixture(autouse=True)
def frozen(request, monkeypatch, tmp_path):
    """From here on, `app` and all else in this process start the frozen programs."""
    if not (path := request.config.getoption("frozen")):
        pytest.skip("needs --frozen=PROGRAM")
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    return use(monkeypatch, Path(path).resolve())


def use(monkeypatch, path):
    monkeypatch.setattr(program, "RUNNING", program.Installation(str(path), sys.platform, True))
    return path


def registered(app, name):
    """The command in the client's file."""
    app.run("on", name)
    app.run("register", name, "--client", "cursor")
    return entry_for(name)


def entry_for(name):
    entry = json.loads((Path.home() / ".cursor/mcp.json").read_text("utf-8"))["mcpServers"][name]
    return [entry["command"], *entry["args"]]


def stripped(**more):
    """Less than any client passes on."""
    kept = {*INHERITED, "HOME", "USERPROFILE", "PYTHON_KEYRING_BACKEND"}
    return {name: value for name, value in os.environ.items() if name in kept} | more


def stop(app):
    app.run("quit")
    eventually(lambda: not engine_is_running(app.home))


def kill_engine(app):
    engine = app.engine()
    engine.kill()
    eventually(lambda: is_gone(engine.pid))


def install(frozen, place):
    """A copy of the build, as an installer would leave it. Returns its console program."""
    root = next((it for it in frozen.parents if it.suffix == ".app"), frozen.parent)
    shutil.copytree(root, place / root.name, symlinks=True)
    return place / root.name / frozen.relative_to(root)


@pytest.mark.parametrize("era", ERAS)
def test_an_entry_starts_everything_and_outlives_crashes(app, frozen, tmp_path, era):
    command = registered(app, "notes")
    assert Path(command[0]) == frozen
    stop(app)
    with WireClient(command, era, env=stripped(), cwd=tmp_path) as client:
        client.call("save_note", title="Año", body="Pack the tent ⛺")
        [server] = map(psutil.Process, app.status("notes").pids)
        assert Path(server.exe()) == Path(app.engine().exe()) == frozen
        server.kill()
        eventually(lambda: server.pid not in app.status("notes").pids)
        assert "## Año" in client.call("search_notes", keyword="⛺")
        kill_engine(app)
        assert "## Año" in client.call("search_notes", keyword="⛺")


def test_the_other_bundled_servers_work(app, tmp_path):
    project = tmp_path / "año"
    project.mkdir()
    (project / "a.py").write_text("def branch(x):\n    return 1 if x else 2  # TODO: name it\n")
    with WireClient(registered(app, "add-server"), env=stripped()) as client:
        assert "5" in client.call("add_numbers", a=2, b=3)
    app.run("set", "code-stats", "folders", project)
    with WireClient(registered(app, "code-stats"), env=stripped(), cwd=project) as client:
        assert "branch" in client.call("function_complexity", path=str(project))
        assert "name it" in client.call("find_todos", path=str(project))


def test_file_actions_work(app, tmp_path):
    (tmp_path / "in.json").write_text('{"Año": "⛺"}', "utf-8")
    app.run("list")
    assert "1 note" in app.ask(RunFileAction("notes", "import", str(tmp_path / "in.json")))
    app.ask(RunFileAction("notes", "export", str(tmp_path / "out.json")))
    assert json.loads((tmp_path / "out.json").read_bytes()) == {"Año": "⛺"}


def test_the_inspectors_checker_works():
    checker = Checker()
    verdict = checker.check({"type": "integer"}, "seven")
    checker.close()
    assert list(map(str, verdict.problems)) == ["Must be a whole number."]


def test_our_uv_runs_a_server_where_there_is_none(app, frozen):
    options = ["--offline", "--no-project", "--python", sys.executable]
    app.run("add", "script", "--", "uv", "run", *options, "python", *PUPPET[1:])
    with WireClient(registered(app, "script"), env=stripped()) as client:
        assert Path(client.whoami()["env"]["UV"]).is_relative_to(frozen.parents[1])


@pytest.mark.parametrize(
    "own", [{}, {"LD_LIBRARY_PATH": "/theirs", "VIRTUAL_ENV": "/v", "QT_PLUGIN_PATH": "/qt"}]
)
def test_a_server_gets_its_clients_environment_and_nothing_of_ours(app, frozen, own):
    app.add("puppet")
    env = stripped(LANG="C.UTF-8", **own)
    with WireClient(PUPPET, env=env) as direct, app.connect("puppet", env=env) as client:
        expected, seen = direct.whoami()["env"], client.whoami()["env"]
    assert str(frozen.parent) not in seen["PATH"]
    assert seen == expected | {"PATH": seen["PATH"], "PYTHONUTF8": "1"}


@pytest.mark.skipif(not shutil.which("gnome-keyring-daemon"), reason="needs gnome-keyring")
def test_a_secret_goes_to_the_keychain(app, monkeypatch):
    with monkeypatch.context() as with_programs:
        with_programs.setenv("PATH", os.defpath)
        desktop = Desktop(app)
    app.run("add", "puppet", "--secret", "KEY", "--", *PUPPET, input="sesame", env=desktop.env)
    assert desktop.secrets() == ["sesame"]
    assert app.connect("puppet").whoami()["env"]["KEY"] == "sesame"


def test_the_window_opens_and_quits(app):
    command = program.window_command(app.home, program.RUNNING)
    window = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    app.cleanup.callback(window.kill)
    # The window starts the engine once it is on the screen.
    eventually(lambda: engine_is_running(app.home) or window.poll() is not None)
    assert window.poll() is None, window.stderr.read()
    subprocess.run(command, check=True, timeout=PATIENCE)
    assert not Lock(app.home / "window.lock").acquire()
    app.run("quit")
    complaints = window.communicate(timeout=PATIENCE)[1]
    assert window.returncode == 0 and "Error" not in complaints, complaints


@pytest.mark.skipif(os.name == "nt", reason="the installer moves programs in use aside")
def test_an_entry_and_its_running_connector_survive_an_upgrade(app, frozen, monkeypatch, tmp_path):
    place = tmp_path / "my año"
    use(monkeypatch, install(frozen, place))
    command = registered(app, "add-server")
    with WireClient(command, env=stripped()) as client:
        shutil.rmtree(place)
        install(frozen, place)
        kill_engine(app)
        assert "5" in client.call("add_numbers", a=2, b=3)
    with WireClient(command, env=stripped()) as client:
        assert "7" in client.call("add_numbers", a=3, b=4)
    stop(app)
    shutil.rmtree(place)

    use(monkeypatch, frozen)
    app.run("list")
    assert Path(entry_for("add-server")[0]) == frozen


@pytest.mark.parametrize("era", ERAS)
def test_an_address_serves(app, era):
    app.run("on", "add-server")
    with HttpWire(json.loads(app.run("url", "add-server").stdout), era) as client:
        assert client.open().call("add_numbers", a=2, b=3) == "5"


@pytest.mark.parametrize("era", ERAS)
def test_a_web_server_is_signed_in_to(browser, app, era):
    with WebServer("oauth") as web:
        add_url(app, web.url)
        browser.consent()
        eventually(lambda: app.status("web").state == "ready")
        assert app.connect("web", era=era).call("echo", text="heron") == "heron"

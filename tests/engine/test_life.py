"""One engine for each user, whatever state it finds."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import tray
from tests.support.app import App, eventually, is_gone
from tests.support.wire import WireClient, text_of
from tray.link import engine_is_running
from tray.system.program import connector_command

ROOT = Path(tray.__file__).parent.parent
posix_only = pytest.mark.skipif(os.name != "posix", reason="about POSIX files")


def test_twenty_connectors_at_once_share_one_engine(app):
    app.add("puppet")
    app.run("quit")
    clients = [app.connect("puppet", opened=False) for _ in range(20)]
    for client in clients:
        client.open()
    assert {client.whoami()["parent"] for client in clients} == {app.engine().pid}


def test_the_engine_is_no_descendant_of_a_client_and_leaves_when_unused(app):
    app.add("puppet")
    app.run("quit")
    client = app.connect("puppet")
    engine = app.engine()
    assert client.process.pid not in [parent.pid for parent in engine.parents()]
    client.process.stdin.close()
    assert client.process.wait() == 0
    eventually(lambda: is_gone(engine.pid))


def test_a_stale_socket_is_replaced(app):
    app.run("list")
    app.engine().kill()
    eventually(lambda: not engine_is_running(app.home))
    assert "notes" in app.run("list").stdout


def test_a_long_home_that_is_not_ascii(tmp_path):
    with App(tmp_path / ("año 日本語 " * 8).strip() / ("x" * 40)) as app:
        app.add("puppet")
        assert app.connect("puppet", env={}).call("echo", text="far") == "far"


@posix_only
def test_every_file_is_private_and_a_servers_own_umask_is_the_users(app, tmp_path):
    Path(app.home.path).mkdir(mode=0o755)
    app.run(
        "add", "toucher", "--secret", "K", "--", "touch", tmp_path / "made", input="v", umask=0o22
    )
    app.run("doctor", "toucher", status=1)
    paths = [Path(app.home.path), *Path(app.home.path).rglob("*")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
    assert stat.S_IMODE((tmp_path / "made").stat().st_mode) == 0o644


@posix_only
def test_a_folder_with_other_things_in_it_keeps_its_mode_or_is_refused(app):
    home = Path(app.home.path)
    (home / "theirs").mkdir(parents=True)
    home.chmod(0o777)
    assert "Anyone can write" in app.run("list", status=1).stderr
    home.chmod(0o755)
    app.run("list")
    assert stat.S_IMODE(home.stat().st_mode) == 0o755


@pytest.mark.parametrize("content", [b"", b'{"format": 1, "data": {"name": 5}}', b"\xff\0"])
def test_a_damaged_definition_is_kept_aside_and_stops_no_other(app, content):
    app.add("hurt")
    app.add("well")
    app.run("quit")
    Path(app.home / "servers/hurt.json").write_bytes(content)
    for _ in range(2):
        assert "hurt.json.1.damaged" in app.run("list").stderr
        app.run("quit")
    assert Path(app.home / "servers/hurt.json.1.damaged").read_bytes() == content
    assert app.connect("well").call("echo", text="fine") == "fine"
    assert "damaged" in app.connect("hurt").refusal()


def test_a_definition_from_a_newer_release_is_never_overwritten(app):
    path = Path(app.home / "servers/notes.json")
    path.parent.mkdir(parents=True)
    path.write_text(newer := json.dumps({"format": 99, "data": "who knows"}))
    assert "newer MCP Tray" in app.run("on", "notes", status=1).stderr
    assert path.read_text() == newer


@pytest.mark.skipif(not psutil.LINUX, reason="sets another process's limits")
def test_a_full_disk_stops_no_client_and_loses_no_setting(app):
    app.add("puppet")
    client = app.connect("puppet")
    no_limit = app.engine().rlimit(psutil.RLIMIT_FSIZE)
    app.engine().rlimit(psutil.RLIMIT_FSIZE, (0, no_limit[1]))  # Every write to a file now fails.
    client.call("log", text="lost\n")
    eventually(lambda: "Logs cannot be saved" in app.run("list").stderr)
    assert "cannot be saved" in app.run("off", "puppet", status=1).stderr
    client.refusal("crash")
    assert client.call("echo", text="still") == "still"
    app.engine().rlimit(psutil.RLIMIT_FSIZE, no_limit)
    client.call("log", text="kept\n")
    eventually(lambda: "kept" in [entry.text for entry in app.timeline("puppet")])
    app.run("quit")
    assert app.status("puppet").definition.enabled


@pytest.fixture
def older(tmp_path):
    """The Python of another installation, whose MCP Tray has a lower version."""
    place = tmp_path / "older"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", place], check=True)
    [packages] = place.glob("**/site-packages")
    for name in ("tray", "servers", "resources"):
        shutil.copytree(ROOT / name, packages / name)
    (packages / "tray/__init__.py").write_text('__version__ = "0.0.9"')
    (packages / "lent.pth").write_text(str(Path(psutil.__file__).parent.parent))
    return str(next(place.glob("*/python.exe" if os.name == "nt" else "bin/python")))


def test_an_old_engine_gives_way_and_an_old_connector_displaces_nothing(app, older):
    app.add("puppet")
    app.run("quit")
    old_command = [older, *connector_command(app.home, "puppet")[1:]]
    with WireClient(old_command) as old_client:
        old_engine = app.engine()
        key = old_client.send_call("ask", method="roots/list")
        question = old_client.expect("roots/list")
        new_client = app.connect("puppet", opened=False)
        eventually(lambda: not list(Path(app.home.path).glob("engine.[sp][oi]*")))
        old_client.write_message(id=question["id"], result={"roots": []})
        assert "roots" in text_of(old_client.answer(key))

        new_client.open()
        engine = app.engine()
        eventually(lambda: is_gone(old_engine.pid))
        assert old_client.whoami()["parent"] == engine.pid
        with WireClient(old_command) as latecomer:
            assert latecomer.whoami()["parent"] == engine.pid
        assert older not in engine.cmdline()


def test_the_connector_imports_nothing_heavy(app):
    app.add("puppet")
    python, *rest = connector_command(app.home, "puppet")
    done = subprocess.run([python, "-X", "importtime", *rest], input=b"", capture_output=True)
    imported = {line.rpartition(b"|")[2].strip().decode() for line in done.stderr.splitlines()}
    assert "tray.link" in imported
    assert not imported & {"asyncio", "mcp", "msgspec", "PySide6", "json", "argparse", "subprocess"}

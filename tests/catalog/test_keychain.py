"""Secrets in a real Secret Service: gnome-keyring, on a bus of the test's own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.app import PUPPET, eventually
from tray.control.servers import EditServer

SECRET = "sesame-año-123"
BUS_CONFIG = """<busconfig><type>session</type><listen>unix:path={}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy></busconfig>"""

pytestmark = pytest.mark.skipif(
    not (shutil.which("dbus-daemon") and shutil.which("gnome-keyring-daemon")),
    reason="needs dbus and gnome-keyring",
)


class Desktop:
    def __init__(self, app):
        import secretstorage
        from jeepney.io.blocking import open_dbus_connection

        folder = Path(app.cleanup.enter_context(tempfile.TemporaryDirectory()))
        (folder / "bus.conf").write_text(BUS_CONFIG.format(folder / "socket"))
        address = f"unix:path={folder / 'socket'}"
        self.env = {**os.environ, "DBUS_SESSION_BUS_ADDRESS": address}
        del self.env["PYTHON_KEYRING_BACKEND"]
        self._cleanup = app.cleanup
        self.bus = self._start("dbus-daemon", f"--config-file={folder}/bus.conf", "--print-address")
        self.bus.stdout.readline()
        options = ["--foreground", "--unlock", "--components=secrets", "-C", folder]
        daemon = self._start("gnome-keyring-daemon", *options)
        daemon.stdin.write(b"password")
        daemon.stdin.close()
        connection = app.cleanup.enter_context(open_dbus_connection(address))
        eventually(lambda: secretstorage.check_service_availability(connection))
        self.collection = secretstorage.get_default_collection(connection)

    def _start(self, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = self._cleanup.enter_context(subprocess.Popen(command, env=self.env, **pipes))
        self._cleanup.callback(process.kill)
        return process

    def secrets(self):
        return [item.get_secret().decode() for item in self.collection.get_all_items()]


@pytest.fixture
def desktop(app):
    """With the puppet added, and its secret stored."""
    desktop = Desktop(app)
    app.run("add", "puppet", "--secret", "KEY", "--", *PUPPET, input=SECRET, env=desktop.env)
    return desktop


def stripped():
    return {name: os.environ[name] for name in ("HOME", "PATH")}


def test_a_secret_is_in_the_keychain_and_in_no_file_of_ours(app, desktop):
    assert app.connect("puppet").whoami()["env"]["KEY"] == SECRET
    assert desktop.secrets() == [SECRET]
    assert not app.status("puppet").secrets_in_file
    app.run("quit")
    files = [path for path in Path(app.home.path).rglob("*") if path.is_file()]
    assert not [path for path in files if b"sesame" in path.read_bytes()]


def test_an_engine_started_from_a_stripped_environment_reads_and_stores(app, desktop):
    app.run("quit")
    assert app.connect("puppet", env=stripped()).whoami()["env"]["KEY"] == SECRET
    app.run("add", "other", "--secret", "KEY", "--", *PUPPET, input="second", env=desktop.env)
    assert sorted(desktop.secrets()) == ["second", SECRET]


def test_a_secret_that_is_replaced_or_dropped_leaves_the_keychain(app, desktop):
    app.ask(EditServer(app.status("puppet").definition, {"KEY": "newer"}))
    assert desktop.secrets() == ["newer"]
    app.edit("puppet", secrets=())
    assert desktop.secrets() == []


def test_a_locked_keychain_is_an_error_and_never_an_empty_value(app, desktop):
    desktop.collection.lock()
    assert "locked" in app.connect("puppet").refusal()
    done = app.run("add", "b", "--secret", "K", "--", "x", input="v", env=desktop.env, status=1)
    assert "keychain is locked" in done.stderr


def test_an_engine_that_finds_no_keychain_says_so(app, desktop):
    app.run("quit")
    env = stripped() | {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    assert "cannot be reached" in app.connect("puppet", env=env).refusal()

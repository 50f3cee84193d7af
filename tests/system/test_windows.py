"""What only Windows does: named pipes, clients' jobs, and files that are held open."""

import ctypes
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

if sys.platform != "win32":
    pytest.skip("about Windows", allow_module_level=True)

import _winapi
from multiprocessing.connection import PipeListener

from tests.support.app import eventually, is_gone
from tests.support.wire import PATIENCE, WireClient
from tray.link import NoEngine, engine_is_running, open_link
from tray.system import job
from tray.system.channel import address_file
from tray.system.files import remove, write_atomically
from tray.system.program import connector_command
from tray.timeline import entries
from tray.timeline.writer import TimelineWriter

KILL_ON_CLOSE, BREAKAWAY, SILENT_BREAKAWAY = 0x2000, 0x800, 0x1000


def address(app):
    return Path(address_file(app.home)).read_text().split()


def test_whoever_takes_a_dead_engines_pipe_is_told_nothing(app):
    app.run("list")
    name, word, _ = address(app)
    app.engine().kill()
    eventually(lambda: not engine_is_running(app.home))
    heard = []

    def pose_as_engine(listener):
        with listener.accept() as caller, pytest.raises(EOFError):
            while True:
                heard.append(caller.recv_bytes())
                caller.send_bytes(heard[-1])

    listener = PipeListener(name)
    with ThreadPoolExecutor() as pool:
        posing = pool.submit(pose_as_engine, listener)
        with pytest.raises(NoEngine):
            open_link(app.home, start=False)
        posing.result(PATIENCE)
    listener.close()
    assert heard == [word.encode()]
    assert "notes" in app.run("list").stdout


def test_a_caller_without_the_word_hears_nothing(app):
    app.run("list")
    name, word, _ = address(app)
    _winapi.WaitNamedPipe(name, PATIENCE * 1000)
    with open(name, "r+b", buffering=0) as pipe:
        pipe.write(b"x" * len(word))
        assert pipe.read(1) == b""


def client_in_job(app, limits):
    """A connector that has started the engine, and the job that its client put it in."""
    clients_job = job.Job()
    flags = job._Limits(flags=KILL_ON_CLOSE | limits)
    assert job._kernel.SetInformationJobObject(
        clients_job._handle,
        job._EXTENDED_LIMIT_INFORMATION,
        ctypes.byref(flags),
        ctypes.sizeof(flags),
    )
    app.add("puppet")
    app.run("quit")
    client = WireClient(
        connector_command(app.home, "puppet"),
        creationflags=job.CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW,
    )
    clients_job.adopt_and_resume(client.process.pid)
    return app.cleanup.enter_context(client), clients_job


@pytest.mark.parametrize("limits", [BREAKAWAY, SILENT_BREAKAWAY], ids=["on request", "silently"])
def test_the_engine_leaves_a_clients_job_that_lets_it(app, limits):
    client, clients_job = client_in_job(app, limits)
    other = app.connect("puppet")
    server = other.whoami()["pid"]
    clients_job.close()
    client.process.wait(PATIENCE)
    assert other.whoami()["pid"] == server


def test_other_clients_carry_on_when_a_clients_job_takes_the_engine_with_it(app):
    _, clients_job = client_in_job(app, 0)
    other = app.connect("puppet")
    engine = app.engine()
    clients_job.close()
    eventually(lambda: is_gone(engine.pid))
    other.expect("notifications/tools/list_changed")
    assert other.call("echo", text="on") == "on"


@pytest.mark.parametrize("content", [b"new", None], ids=["replaced", "removed"])
def test_a_file_that_is_open_is_changed_once_it_is_closed(tmp_path, content):
    path = tmp_path / "config"
    path.write_bytes(b"old")
    tries = []
    with path.open("rb") as reader:

        def close_at_the_third_try():
            tries.append(path.read_bytes())
            if len(tries) == 3:
                reader.close()

        if content:
            write_atomically(path, content, last_check=close_at_the_third_try)
        else:
            remove(path, last_check=close_at_the_third_try)
    assert tries == [b"old"] * 3
    assert [it.read_bytes() for it in tmp_path.iterdir()] == ([content] if content else [])


def test_a_file_that_stays_open_is_left_as_it_was(tmp_path):
    path = tmp_path / "config"
    path.write_bytes(b"old")
    with path.open("rb"), pytest.raises(PermissionError):
        write_atomically(path, b"new")
    assert (os.listdir(tmp_path), path.read_bytes()) == (["config"], b"old")


def test_a_log_goes_on_while_its_oldest_part_is_being_read(tmp_path):
    writer = TimelineWriter(str(tmp_path))

    def fill(size):
        for _ in range(size // 50_000):
            writer.add(entries.Kind.STDERR, "", b"x" * 50_000)
            assert not writer.trouble

    fill(entries.SEGMENT_BYTES)
    oldest = entries.segment_path(tmp_path, 1)
    with oldest.open("rb"):
        fill(entries.TIMELINE_BYTES + entries.SEGMENT_BYTES)
    fill(2 * entries.SEGMENT_BYTES)
    assert not oldest.exists()

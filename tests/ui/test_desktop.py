"""The app among the desktop's other programs: login, the tray, its size, and its own errors."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QSystemTrayIcon

from tests.support.app import PATIENCE, eventually
from tray.control.servers import Notice
from tray.control.status import State
from tray.link import engine_is_running
from tray.system.autostart import AutostartFile, login_item
from tray.system.lock import Lock
from tray.ui import app as program
from tray.ui.faults import LOG_BYTES, Faults
from tray.ui.reading import Exhibit
from tray.ui.tray_icon import state_icon

pytestmark = pytest.mark.qt_log_ignore(".*systemTrayWindowChanged", extend=True)
linux = pytest.mark.skipif(sys.platform != "linux", reason="would change the real login items")

AT_LOGIN = "Start MCP Tray when I log in"


@pytest.fixture
def trays(monkeypatch):
    """The desktop has a tray while this holds anything."""
    trays = []
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: bool(trays))
    monkeypatch.setattr(program, "TRAY_LOOK_MILLISECONDS", 10)
    return trays


@pytest.fixture
def faults(app, monkeypatch):
    for module, hook in (sys, "excepthook"), (sys, "unraisablehook"), (threading, "excepthook"):
        monkeypatch.setattr(module, hook, getattr(module, hook))
    app.home.create()
    return Faults(app.home)


@linux
def test_the_tick_for_login_shows_what_the_system_says(desk, app):
    item = login_item(app.home)
    desk.press("Preferences")
    tick = desk.named(QCheckBox, AT_LOGIN)
    assert not tick.isChecked() and not item.path.exists()
    desk.toggle(AT_LOGIN)
    desk.until(tick.isChecked)
    assert item.is_on()
    desk.press("Done")
    desk.dialog_closes()
    desk.press("Preferences")
    desk.until((tick := desk.named(QCheckBox, AT_LOGIN)).isChecked)
    desk.toggle(AT_LOGIN)
    desk.until(lambda: not tick.isChecked())
    assert not item.path.exists()


@linux
def test_a_refused_login_entry_is_explained_and_not_ticked(desk, user_home):
    (user_home / ".config").touch()
    desk.press("Preferences")
    desk.toggle(AT_LOGIN)
    desk.sees("at login cannot be used")
    assert not desk.named(QCheckBox, AT_LOGIN).isChecked()


@linux
def test_a_launch_mends_the_login_entry_of_a_moved_program(launch, app):
    item = login_item(app.home)
    AutostartFile(["/moved/away", *item.command[1:]]).switch(True)
    launch().until(lambda: sys.executable in item.path.read_text())


def test_a_login_start_waits_for_a_late_tray_and_shows_no_window(trays, launch):
    desk = launch(at_login=True)
    desk.until(lambda: desk.link.snapshot.servers)
    assert not desk.desktop.icon
    trays.append("late")
    assert desk.until(lambda: desk.desktop.icon).isVisible()
    assert not desk.window.isVisible()


def test_a_login_start_shows_the_window_if_no_tray_comes(trays, launch, monkeypatch):
    monkeypatch.setattr(program, "TRAY_WAIT_MILLISECONDS", 50)
    desk = launch(at_login=True)
    assert not desk.window.isVisible()
    desk.until(desk.window.isVisible)


def test_a_login_start_leaves_a_running_app_alone(app):
    app.home.create()
    lock = Lock(app.home / "window.lock")
    assert lock.acquire()
    app.cleanup.callback(lock.release)
    subprocess.run(login_item(app.home).command, check=True, timeout=PATIENCE)
    assert not engine_is_running(app.home)


def test_opening_the_app_again_on_macos_shows_the_window(desk):
    desk.window.hide()
    desk.desktop.follow_activation(Qt.ApplicationState.ApplicationActive)
    assert not desk.window.isVisible()
    desk.desktop.follow_activation(Qt.ApplicationState.ApplicationActive)
    assert desk.window.isVisible()


def test_the_icon_is_a_template_on_macos_alone(qapp, monkeypatch):
    for platform in "darwin", "win32", "linux":
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            assert {state_icon(state).isMask() for state in State} == {platform == "darwin"}


def test_a_burst_of_notices_is_two_notifications_that_lead_to_their_causes(trays, launch):
    trays.append("there")
    desk, shown = launch(), []
    desk.until(lambda: desk.link.snapshot.servers)
    icon = desk.until(lambda: desk.desktop.icon)
    icon.showMessage = lambda *words: shown.append(words)
    for name in "notes", "notes", "code-stats", "add-server", "code-stats":
        desk.link.heard.emit(Notice(name, "It failed.", name))
    assert desk.window.message.isVisible()
    icon.messageClicked.emit()
    assert desk.sidebar.chosen.name == "notes" and desk.window.page.isVisible()
    icon.quiet.start(0)
    desk.until(lambda: shown[1:])
    assert shown == [("notes", "It failed."), ("code-stats", "It failed.\nAnd 1 more.")]
    icon.messageClicked.emit()
    assert desk.sidebar.chosen.name == "code-stats"


def test_the_size_is_remembered_also_under_a_maximised_window(launch):
    desk = launch()
    desk.window.resize(820, 600)
    desk.until(lambda: desk.remembered().get("size") == [820, 600])
    desk.window.showMaximized()
    desk.desktop.shut_down()
    eventually(lambda: desk.remembered()["maximised"])
    window = launch().window
    assert window.isMaximized()
    window.showNormal()
    assert window.size() == QSize(820, 600)


@pytest.mark.parametrize("size", [[10**12, 10**12], [-5, 0], "wide"])
def test_a_size_that_cannot_be_gives_a_usable_window(launch, app, size):
    app.home.create()
    Path(app.home / "window.json").write_text(json.dumps({"format": 1, "data": {"size": size}}))
    window = launch().window
    assert window.minimumHeight() <= window.height() <= window.screen().size().height()


def test_a_newer_releases_memory_is_not_overwritten(launch, app):
    app.home.create()
    (file := Path(app.home / "window.json")).write_text(newer := '{"format": 2, "data": 1}')
    desk = launch()
    desk.until(lambda: desk.window.page)
    desk.window.resize(830, 610)
    desk.sees("newer MCP Tray")
    assert file.read_text() == newer


class Doomed:
    def __del__(self):
        fail()


def fail():
    raise ValueError("<b>no herons</b>")


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize(
    "provoke",
    [lambda: QTimer.singleShot(0, fail), lambda: threading.Thread(target=fail).start(), Doomed],
    ids=["slot", "thread", "finaliser"],
)
def test_an_unexpected_error_is_logged_and_shown(desk, faults, provoke):
    faults.catch_all()
    faults.happened.connect(desk.desktop.show_fault)
    provoke()
    desk.sees("ValueError: <b>no herons</b>")
    desk.press("Details…")
    assert desk.named(Exhibit, "Details").toPlainText() == faults.path.read_text()
    assert "in fail" in faults.path.read_text()
    assert os.name == "nt" or faults.path.stat().st_mode & 0o077 == 0


def test_the_error_log_is_bounded_and_a_repeat_is_logged_once(qapp, faults):
    for number in range(40):
        faults.report(ValueError(f"{'x' * 100_000} \udc80 number {number}"))
    faults.report(error := KeyError("again"))
    faults.report(error)
    text = faults.path.read_text(errors="replace")
    assert faults.path.stat().st_size <= LOG_BYTES
    assert "number 39" in text and text.count("again") == 1


def test_an_option_is_not_taken_for_the_home(tmp_path):
    command = [sys.executable, "-I", "-m", "tray", "--home", "--help"]
    done = subprocess.run(command, capture_output=True, cwd=tmp_path, timeout=PATIENCE)
    assert done.returncode == 2 and not any(tmp_path.iterdir())


def test_a_start_that_fails_says_why(tmp_path):
    (tmp_path / "file").touch()
    command = [sys.executable, "-I", "-m", "tray", "--home", tmp_path / "file"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 1 and "cannot use its folder" in done.stderr

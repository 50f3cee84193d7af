import os
import plistlib
import sys
import uuid

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tray.system import autostart
from tray.system.errors import Refusal
from tray.system.home import Home
from tray.system.program import window_command

posix = pytest.mark.skipif(os.name == "nt", reason="for Linux and macOS")

LAUNCHCTL = """#!/bin/sh
case $1 in
  enable) rm -f "$HOME/barred" ;;
  *) [ -e "$HOME/barred" ] && echo '    "app.mcp-tray" => disabled' ;;
esac
"""


def command(program=sys.executable, home="/my home"):
    return [str(program), "--home", home, "--login"]


@pytest.fixture(params=["RunValue"] if os.name == "nt" else ["AutostartFile", "LaunchAgent"])
def kind(request, tmp_path, monkeypatch):
    """With a stand-in for launchctl, and a registry key that Windows does not read."""
    kind = getattr(autostart, request.param)
    if os.name == "nt":
        import winreg

        monkeypatch.setattr(kind, "base", base := rf"Software\mcp-tray-test-{uuid.uuid4()}")
        yield kind
        approved = r"\Explorer\StartupApproved"
        for name in (r"\Run", rf"{approved}\Run", approved, r"\Explorer", ""):
            winreg.CreateKey(winreg.HKEY_CURRENT_USER, base + name).Close()
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, base + name)
    else:
        (tmp_path / "launchctl").write_text(LAUNCHCTL)
        (tmp_path / "launchctl").chmod(0o700)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        yield kind


def bar(item, user_home):
    """As the system's own settings do."""
    if isinstance(item, autostart.AutostartFile):
        item.path.write_text(item.path.read_text() + "Hidden=true\n")
    elif isinstance(item, autostart.LaunchAgent):
        (user_home / "barred").touch()
    else:
        import winreg

        name = rf"{item.base}\Explorer\StartupApproved\Run"
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, name) as key:
            winreg.SetValueEx(key, "MCP Tray", 0, winreg.REG_BINARY, b"\x03" + bytes(11))


def test_it_is_off_until_chosen_and_can_be_switched_off_again(kind):
    item = kind(command())
    item.mend()
    assert not item.is_on()
    item.switch(True)
    assert kind(command()).is_on()
    item.switch(False)
    assert not item.is_on() and not item._stored()


def test_the_systems_own_switch_is_read_back_and_mending_respects_it(kind, user_home, tmp_path):
    kind(command(tmp_path / "gone")).switch(True)
    bar(item := kind(command()), user_home)
    item.mend()
    assert not item.is_on()
    item.switch(True)
    assert item.is_on()


def test_a_moved_program_is_followed_but_another_installation_is_left_alone(kind, tmp_path):
    (old := tmp_path / "100% old").touch()
    kind(command(old)).switch(True)
    (item := kind(command())).mend()
    assert item._stored() == command(old)
    old.unlink()
    item.mend()
    assert item._stored() == command()


def test_the_entry_of_another_home_is_not_ours(kind, tmp_path):
    kind(theirs := command(tmp_path / "gone", "/other")).switch(True)
    item = kind(command())
    assert not item.is_on()
    item.mend()
    item.switch(False)
    assert item._stored() == theirs


def test_the_command_is_the_launchers():
    assert autostart.login_item(Home()).command == [*window_command(Home()), "--login"]


@posix
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(*[st.text(" \t\n\"'\\$`%=nsé\u2028", max_size=8).map("/{}".format)] * 2)
def test_any_path_is_read_back_from_an_autostart_file(program, home):
    (item := autostart.AutostartFile(command(program, home))).switch(True)
    assert item._stored() == command(program, home)


@posix
@pytest.mark.parametrize("content", [b"", b"\xff\x00", b"<?xml <plist", plistlib.dumps([1])])
def test_a_damaged_entry_counts_as_off_and_is_replaced(kind, content):
    (item := kind(command())).switch(True)
    item.path.write_bytes(content)
    assert not item.is_on()
    item.switch(True)
    assert item.is_on()


@posix
def test_a_folder_that_cannot_be_made_is_a_refusal(kind, user_home):
    item = kind(command())
    item.path.parent.parent.touch()
    with pytest.raises(Refusal, match="at login"):
        item.switch(True)

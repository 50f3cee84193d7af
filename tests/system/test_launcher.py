import json
import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from resources import FOLDER
from tests.support.app import eventually
from tray.system.errors import Refusal
from tray.system.launcher import (
    BUNDLE_ID,
    add_launcher,
    bundle_facts,
    launcher_path,
    remove_launcher,
)
from tray.system.program import window_command

ICONS = FOLDER / "icons"
AWKWARD = ["a b", "año", "100%", "%f", '"$HOME"', "`id`", "back\\slash", "it's", "a\nb", "a;b", ""]
RECORD = "import json, sys; open(sys.argv[1], 'w').write(json.dumps(sys.argv[2:]))"

posix_only = pytest.mark.skipif(os.name != "posix", reason="runs a POSIX launcher")


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_command_adds_a_launcher_and_removes_every_file_of_it(app, user_home):
    before = files_in(user_home)
    for _ in range(2):
        assert app.run("launcher", "add").stdout == f"Added {launcher_path()}.\n"
    assert launcher_path().exists()
    assert app.run("launcher", "remove").stdout == f"Removed {launcher_path()}.\n"
    assert files_in(user_home) == before
    assert "no launcher" in app.run("launcher", "remove").stderr


@posix_only
@pytest.mark.skipif(not shutil.which("gio"), reason="needs GLib's gio")
@pytest.mark.parametrize("folder", ["plain", "my apps", "100%", "a=b"])
def test_a_desktop_passes_on_every_argument_as_it_is(tmp_path, folder):
    python, seen = tmp_path / folder / "python", tmp_path / "seen"
    python.parent.mkdir()
    python.symlink_to(os.path.realpath(sys.executable))
    entry = add_launcher([str(python), "-c", RECORD, str(seen), *AWKWARD], ICONS, "linux")
    subprocess.run(["gio", "launch", entry], check=True)
    assert json.loads(eventually(lambda: seen.exists() and seen.read_text())) == AWKWARD


@pytest.mark.skipif(not shutil.which("desktop-file-validate"), reason="needs desktop-file-utils")
def test_the_desktop_entry_meets_the_specification():
    entry = add_launcher(["/my apps/python", *AWKWARD], ICONS, "linux")
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""


@posix_only
def test_a_macos_launcher_passes_on_every_argument_as_it_is(tmp_path):
    seen = tmp_path / "seen"
    bundle = add_launcher([sys.executable, "-c", RECORD, str(seen), *AWKWARD], ICONS, "darwin")
    facts = plistlib.loads((bundle / "Contents/Info.plist").read_bytes())
    assert (bundle / "Contents/Resources" / facts["CFBundleIconFile"]).is_file()
    subprocess.run([bundle / "Contents/MacOS" / facts["CFBundleExecutable"]], check=True)
    assert json.loads(seen.read_text()) == AWKWARD
    assert remove_launcher("darwin") == bundle and not bundle.exists()


def test_the_real_macos_app_is_neither_replaced_nor_removed():
    facts = launcher_path("darwin") / "Contents/Info.plist"
    facts.parent.mkdir(parents=True)
    facts.write_bytes(content := plistlib.dumps(bundle_facts(BUNDLE_ID)))
    with pytest.raises(Refusal, match="not a launcher"):
        add_launcher(["python"], ICONS, "darwin")
    with pytest.raises(Refusal, match="not a launcher"):
        remove_launcher("darwin")
    assert facts.read_bytes() == content


def test_a_menu_that_cannot_be_written_is_refused(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "file"))
    with pytest.raises(Refusal, match="cannot be changed"):
        add_launcher(["python"], ICONS, "linux")


@pytest.mark.skipif(os.name != "nt", reason="needs the Windows shell")
def test_a_windows_shortcut_runs_the_windowed_program(app):
    import pythoncom
    from win32com.shell import shell

    program, *arguments = window_command(app.home)
    path = add_launcher([program, *arguments], ICONS)
    link = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    link.QueryInterface(pythoncom.IID_IPersistFile).Load(str(path))
    assert Path(link.GetPath(0)[0]) == Path(sys.executable).with_name("pythonw.exe")
    assert link.GetArguments() == subprocess.list2cmdline(arguments)

"""The app outside its checkout: from a built wheel, and from a git URL.

Only MCP Tray itself is installed. Its libraries are lent by the test environment, to stay offline.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.wire import WireClient

ROOT = Path(__file__).parents[2]
SOURCES = ["tray", "servers", "resources", "pyproject.toml", "README.md", "LICENSE", "packaging"]
WINDOW = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
import tray.ui.app, tray.system.home
loop = QApplication.exec
def briefly(*_):
    QTimer.singleShot(0, lambda: print(any(w.isVisible() for w in QApplication.topLevelWidgets())))
    QTimer.singleShot(0, QApplication.exit)
    return loop()
QApplication.exec = briefly
tray.ui.app.run(tray.system.home.Home())
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def from_wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    [wheel] = folder.glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {
        "tray",
        "servers",
        "resources",
    }
    return wheel


def from_git(folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run(*git, "init")
    run(*git, "add", ".", ":!*.pyc")
    run(*git, "commit", "-m", "Test")
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_an_installed_copy_does_the_main_job(app, tmp_path, user_home, source):
    (tmp_path / "source").mkdir()
    place = tmp_path / "installed año"
    venv.create(place, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": place, "platbase": place})
    Path(paths["purelib"], "lent.pth").write_text(sysconfig.get_path("purelib"))
    python, mcp_tray = (Path(paths["scripts"], name) for name in ("python", "mcp-tray"))
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(python, "-m", "pip", "install", *offline, source(tmp_path / "source"), cwd=tmp_path)
    assert str(place) in run(python, "-I", "-c", "import tray; print(tray.__file__)")

    run(mcp_tray, "on", "notes")
    run(mcp_tray, "register", "notes", "--client", "cursor")
    entry = json.loads((user_home / ".cursor/mcp.json").read_text("utf-8"))["mcpServers"]["notes"]
    assert entry["command"].startswith(str(place))
    with WireClient([entry["command"], *entry["args"]], cwd=tmp_path) as client:
        client.call("save_note", title="Trip", body="Pack the tent")
        assert "## Trip" in client.call("search_notes", keyword="tent")
    assert run(python, "-I", "-c", WINDOW).strip() == "True"

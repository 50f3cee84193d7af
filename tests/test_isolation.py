"""The suite cannot reach the configs, keychain or screen of whoever runs it."""

import os
import subprocess
import sys
from pathlib import Path

from tray.system.home import Home


def test_home_is_a_scratch_folder(tmp_path_factory):
    assert Path.home().is_relative_to(tmp_path_factory.getbasetemp())
    assert Path(Home().path).parent == Path.home()


def test_no_location_is_inherited():
    prefixes = ("CLAUDE", "XDG_", "MCP_TRAY", "CODEX", "DBUS", "DISPLAY", "WAYLAND")
    assert not [name for name in os.environ if name.startswith(prefixes)]


def test_that_holds_when_pytest_is_started_with_such_variables(tmp_path):
    dirty = {"CLAUDE_CONFIG_DIR": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    test = f"{__file__}::test_no_location_is_inherited"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    env = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")} | dirty
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert "1 passed" in done.stdout

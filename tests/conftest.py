"""Every test runs with a scratch HOME and a clean environment, whatever pytest was started with."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import hypothesis
import pytest

from tests.support.app import App

# Nothing here can lead to the user's own files, keychain or screen.
INHERITED = {"PATH", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "WINDIR", "TEMP", "TMP"}


def scratch_environment(home):
    variables = {
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "QT_QPA_PLATFORM": "offscreen",
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        # Our own uv runs any `uvx` command, and must never fetch a package that a test made up.
        "UV_OFFLINE": "1",
        "BROWSER": "no-browser",
    }
    if os.name == "nt":
        variables["USERPROFILE"] = str(home)
        variables["APPDATA"] = str(home / "AppData" / "Roaming")
        variables["LOCALAPPDATA"] = str(home / "AppData" / "Local")
    return variables


def clean_environment(home):
    for name in list(os.environ):
        if name.upper() not in INHERITED and not name.startswith("PYTEST_"):
            del os.environ[name]
    os.environ.update(scratch_environment(home))


def pytest_addoption(parser):
    parser.addoption("--frozen", metavar="PROGRAM", help="the console program of a frozen build")
    parser.addoption("--online", action="store_true", help="also run tests that download packages")


def pytest_configure(config):
    """Before collection, so that imports and wide fixtures are covered too."""
    folder = tempfile.TemporaryDirectory(prefix="mcp-tray-tests-")
    config.add_cleanup(folder.cleanup)
    clean_environment(Path(folder.name))
    hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
    hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    """This test's own HOME."""
    home = tmp_path_factory.mktemp("home")
    for name, value in scratch_environment(home).items():
        monkeypatch.setenv(name, value)
    return home


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def app(user_home):
    """The product, with its state in this test's HOME. It is stopped after the test."""
    with App(user_home / ".mcp-tray") as app:
        yield app


@pytest.fixture
def browser(tmp_path, monkeypatch):
    """Ask for it before `app`, whose engine must inherit it."""
    from tests.support.web import Browser

    browser = Browser(tmp_path)
    monkeypatch.setenv("BROWSER", str(browser.program))
    return browser


@pytest.fixture(scope="session")
def everything():
    """The command of the reference server from npm, which `packaging/start.py test` installs."""
    script = Path(sys.prefix, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")
    if not (node := shutil.which("node")) or not script.exists():
        pytest.skip("needs Node.js, and packages that `packaging/start.py test` installs")
    return [node, str(script)]

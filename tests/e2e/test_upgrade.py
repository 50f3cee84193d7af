"""Real installations with all their libraries, and an upgrade of each. They need `--online`."""

import json
import os
import shutil
import sys

import pytest
import uv

import tray
from tests.e2e.test_installed import from_git, run
from tests.support.wire import WireClient
from tray.system.launcher import launcher_path

NEWER = "99.0"


@pytest.fixture(scope="module")
def downloads(request, tmp_path_factory):
    if not request.config.getoption("online"):
        pytest.skip("needs --online")
    return tmp_path_factory.mktemp("downloads")


def as_git(source):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run("git", "-C", source, *author, "commit", "-a", "-m", "Set the version")
    return f"git+{source.as_uri()}"


def as_wheel(source):
    run(sys.executable, "-m", "hatchling", "build", "--clean", "-t", "wheel", cwd=source)
    [wheel] = source.glob("dist/*.whl")
    return wheel


@pytest.mark.timeout(900)
@pytest.mark.parametrize("packed", [as_wheel, as_git])
@pytest.mark.parametrize("installer", ["uv", "pipx"])
def test_an_entry_and_its_running_connector_survive_an_upgrade(
    downloads, app, user_home, tmp_path, monkeypatch, installer, packed
):
    if installer == "uv":
        tool, again = [uv.find_uv_bin(), "tool"], "--reinstall"
    else:
        tool, again = [shutil.which("pipx") or pytest.skip("needs pipx")], "--force"
    programs = tmp_path / "bin"
    for name in ("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"):
        monkeypatch.setenv(name, str(programs))
    for name in ("UV_CACHE_DIR", "PIP_CACHE_DIR"):
        monkeypatch.setenv(name, str(downloads / name))
    monkeypatch.delenv("UV_OFFLINE")  # As `--online` asks.
    monkeypatch.setenv("UV_SYSTEM_CERTS", "1")
    monkeypatch.setenv("PIPX_HOME", str(tmp_path / "pipx"))
    (source := tmp_path / "source").mkdir()
    from_git(source)

    def install(version, *options):
        (source / "tray/__init__.py").write_text(f'__version__ = "{version}"\n')
        python = ["--python", os.path.realpath(sys.executable)]
        run(*tool, "install", *python, *options, packed(source), cwd=tmp_path)
        assert run(programs / "mcp-tray", "--version").strip() == version

    install(tray.__version__)
    assert shutil.which("mcp-tray-window", path=programs)
    for command in ("on add-server", "register add-server --client cursor", "launcher add"):
        run(programs / "mcp-tray", *command.split())
    config = (user_home / ".cursor/mcp.json").read_bytes()
    entry = json.loads(config)["mcpServers"]["add-server"]
    command = [entry["command"], *entry["args"]]

    with WireClient(command, cwd=tmp_path) as running:
        old_engine = app.engine().pid
        install(NEWER, again)
        with WireClient(command, cwd=tmp_path) as new:
            assert "5" in new.call("add_numbers", a=2, b=3)
        assert app.engine().pid != old_engine
        assert "7" in running.call("add_numbers", a=3, b=4)
    assert (user_home / ".cursor/mcp.json").read_bytes() == config

    for command in ("restore --all", "unregister add-server --client cursor", "launcher remove"):
        run(programs / "mcp-tray", *command.split())
    run(programs / "mcp-tray", "quit")
    run(*tool, "uninstall", "mcp-tray")
    assert not launcher_path().exists() and not list(programs.iterdir())

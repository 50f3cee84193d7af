import pytest

from tray.system.frozen import callers_environment
from tray.system.home import Home
from tray.system.program import Installation, window_command

MAC = "/Applications/MCP Tray.app/Contents/MacOS"
AS_MODULE = ["-I", "-m", "tray"]


@pytest.mark.parametrize(
    ("running", "platform", "is_frozen", "console", "windowed"),
    [
        ("/v/python3", "linux", False, "/v/python3", "/v/python3"),
        (r"C:\v\python.exe", "win32", False, r"C:\v\python.exe", r"C:\v\pythonw.exe"),
        (r"C:\v\pythonw.exe", "win32", False, r"C:\v\python.exe", r"C:\v\pythonw.exe"),
        ("/opt/mcp-tray", "linux", True, "/opt/mcp-tray", "/opt/mcp-tray-window"),
        (f"{MAC}/mcp-tray-window", "darwin", True, f"{MAC}/mcp-tray", f"{MAC}/mcp-tray-window"),
        (r"C:\mcp-tray-window.exe", "win32", True, r"C:\mcp-tray.exe", r"C:\mcp-tray-window.exe"),
    ],
)
def test_clients_get_the_console_program_and_menus_the_windowed_one(
    running, platform, is_frozen, console, windowed
):
    installation, home = Installation(running, platform, is_frozen), Home()
    options = [] if is_frozen else AS_MODULE
    assert installation.command("tray") == [console, *options]
    assert window_command(home, installation) == [windowed, *options, "--home", home.path]


@pytest.mark.parametrize("theirs", [{}, {"LD_LIBRARY_PATH": ""}, {"LD_LIBRARY_PATH": "/cuda"}])
def test_the_bootloaders_changes_are_undone(theirs):
    saved = {f"{name}_ORIG": value for name, value in theirs.items()}
    ours = {"LD_LIBRARY_PATH": "/opt/runtime", "_PYI_ARCHIVE_FILE": "/opt/mcp-tray", "A": "1"}
    assert callers_environment(ours | saved, "linux") == theirs | {"A": "1"}


def test_a_library_path_is_left_alone_where_the_bootloader_sets_none():
    assert callers_environment({"LD_LIBRARY_PATH": "/x"}, "darwin") == {"LD_LIBRARY_PATH": "/x"}

import os

import pytest

from tests.clients.conftest import Desk
from tray.clients.locations import Surroundings, candidates
from tray.clients.table import CLIENTS, client_by_id
from tray.system.errors import Refusal

POSIX = {"HOME": "/u"}
WINDOWS = {"UserProfile": "C:\\u", "AppData": "D:\\r", "HOME": "/elsewhere"}
APPS = "AppData/Roaming" if os.name == "nt" else ".config"
DESKTOP = "Claude/claude_desktop_config.json"
PACKAGED = f"AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/{DESKTOP}"


@pytest.mark.parametrize(
    ("client", "platform", "env", "path"),
    [
        ("claude-desktop", "darwin", {}, f"/u/Library/Application Support/{DESKTOP}"),
        ("claude-desktop", "linux", {}, f"/u/.config/{DESKTOP}"),
        ("claude-desktop", "linux", {"XDG_CONFIG_HOME": "/x"}, f"/x/{DESKTOP}"),
        ("claude-desktop", "linux", {"XDG_CONFIG_HOME": "x"}, f"/u/.config/{DESKTOP}"),
        ("claude-desktop", "win32", {}, f"D:/r/{DESKTOP}"),
        ("claude-code", "win32", {}, "C:/u/.claude.json"),
        ("claude-code", "linux", {"CLAUDE_CONFIG_DIR": "/{c}"}, "/{c}/.claude.json"),
        ("claude-code", "linux", {"CLAUDE_CONFIG_DIR": ""}, "/u/.claude.json"),
        ("cursor", "darwin", {}, "/u/.cursor/mcp.json"),
        ("vscode", "win32", {}, "D:/r/Code/User/mcp.json"),
        ("windsurf", "linux", {}, "/u/.codeium/windsurf/mcp_config.json"),
        ("zed", "darwin", {"XDG_CONFIG_HOME": "/x"}, "/u/.config/zed/settings.json"),
        ("zed", "win32", {}, "D:/r/Zed/settings.json"),
        ("codex", "linux", {"CODEX_HOME": "/c"}, "/c/config.toml"),
        ("gemini", "linux", {"GEMINI_CLI_HOME": "/g"}, "/g/.gemini/settings.json"),
        ("cline", "linux", {}, "/u/.cline/data/settings/cline_mcp_settings.json"),
        ("cline", "linux", {"CLINE_DIR": "/d", "CLINE_MCP_SETTINGS_PATH": "/s.json"}, "/s.json"),
        ("lm-studio", "darwin", {}, "/u/.lmstudio/mcp.json"),
    ],
)
def test_the_usual_path_follows_from_platform_and_environment(client, platform, env, path):
    surroundings = Surroundings(platform, (WINDOWS if platform == "win32" else POSIX) | env)
    assert candidates(client_by_id(client), surroundings)[-1].as_posix() == path


def test_without_a_home_our_own_is_not_used():
    with pytest.raises(Refusal, match="HOME is not set"):
        candidates(CLIENTS[0], Surroundings("linux", {}))


def test_the_packaged_copy_is_used_unless_it_would_hide_a_config(user_home, monkeypatch):
    # Windows's paths, spelled so that any system's disk can hold them.
    monkeypatch.setattr(Surroundings, "path", lambda _, text: user_home / text)
    desk = Desk(user_home)
    desk.surroundings = Surroundings("win32", {"USERPROFILE": str(user_home)})
    plain, packaged = user_home / "AppData/Roaming" / DESKTOP, user_home / PACKAGED
    assert desk.file("claude-desktop") == plain
    packaged.parent.mkdir(parents=True)
    assert desk.file("claude-desktop") == packaged
    plain.parent.mkdir(parents=True)
    plain.touch()
    assert desk.file("claude-desktop") == plain
    packaged.touch()
    assert desk.file("claude-desktop") == packaged


@pytest.mark.parametrize(
    ("client", "folders"),
    [
        ("vscode", [f"{APPS}/Code - Insiders/User", f"{APPS}/Code/User"]),
        ("windsurf", [".codeium/windsurf", f"{APPS}/devin"]),
        ("lm-studio", [".lmstudio", ".cache/lm-studio"]),
    ],
)
def test_the_folder_that_exists_chooses_the_file(desk, user_home, client, folders):
    for folder in folders:
        (user_home / folder).mkdir(parents=True)
        assert desk.file(client).parent == user_home / folder


def test_lm_studio_is_where_its_pointer_says(desk, user_home):
    (user_home / ".lmstudio-home-pointer").write_text(f"{user_home / 'models'}\n")
    assert desk.file("lm-studio") == user_home / "models" / "mcp.json"


def test_a_client_is_installed_once_it_has_left_a_trace(desk, user_home):
    def installed():
        return [each.place.client for each in desk.listings() if each.installed]

    desk.unregister("cline")
    assert installed() == []
    (user_home / ".claude").mkdir()
    (user_home / ".cursor").mkdir()
    assert installed() == ["claude-code", "cursor"]

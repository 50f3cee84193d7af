import json
import os
import sys

import pytest

from tray.sources.local import TSX, read_local
from tray.sources.python_script import PYTHON_IN_ENVIRONMENT
from tray.system.errors import Refusal

UV = ["uv", "run", "--no-project", "--isolated"]
OLD = "from mcp.server.fastmcp import FastMCP\n"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "a" / "b" / "tides"


def command(folder, chosen, files):
    """With `@` for the folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (draft,) = read_local(folder / chosen)
    assert draft.definition.name == "tides" and draft.watchable
    words = (draft.definition.command, *draft.definition.args)
    return [word.replace(str(folder), "@").replace(os.sep, "/") for word in words]


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({f".venv/{PYTHON_IN_ENVIRONMENT}": ""}, [f"@/.venv/{PYTHON_IN_ENVIRONMENT}"]),
        ({"server.py": "import os"}, [*UV, "python"]),
        ({"server.py": OLD}, [*UV, "--with", "mcp<2", "python"]),
        ({"server.py": "import tools", "tools.py": OLD}, [*UV, "--with", "mcp<2", "python"]),
        (
            {"server.py": f"# {OLD}import mcp, yaml, unheard_of"},
            [*UV, "--with", "mcp", "--with", "pyyaml", "python"],
        ),
        ({"server.py": "# /// script\n# ///"}, ["uv", "run", "--script"]),
        ({"requirements.txt": ""}, [*UV, "--with-requirements", "@/requirements.txt", "python"]),
        ({"pyproject.toml": 'project.dependencies = ["a>1"]'}, [*UV, "--with", "a>1", "python"]),
    ],
)
@pytest.mark.parametrize("chosen", ["server.py", ""])
def test_a_python_script_gets_a_suitable_environment(folder, files, start, chosen):
    assert command(folder, chosen, {"server.py": ""} | files) == [*start, "@/server.py"]


@pytest.mark.parametrize(
    ("chosen", "files", "expected"),
    [
        ("index.js", {"index.js": ""}, ["node", "@/index.js"]),
        ("index.ts", {"index.ts": ""}, ["npx", "-y", TSX, "@/index.ts"]),
        (
            "",
            {"src/index.ts": "", "node_modules/tsx/dist/cli.mjs": "", "tsconfig.json": ""},
            [
                "node",
                "@/node_modules/tsx/dist/cli.mjs",
                "--tsconfig",
                "@/tsconfig.json",
                "@/src/index.ts",
            ],
        ),
        (
            "package.json",
            {"package.json": '{"bin": {"t": "./dist/t.js"}}', "dist/t.js": ""},
            ["node", "@/dist/t.js"],
        ),
        ("", {"pyproject.toml": 'project.scripts.t = "t:m"'}, [*UV, "--with-editable", "@", "t"]),
        ("tides", {"tides": "#!/bin/sh"}, ["@/tides"]),
    ],
)
def test_other_files_and_projects(folder, chosen, files, expected):
    assert command(folder, chosen, files) == expected


def test_a_cargo_project_gives_its_newest_binary_once_it_is_built(folder):
    with pytest.raises(Refusal, match="cargo build"):
        command(folder, "", {"Cargo.toml": 'package.name = "t"'})
    name = "t.exe" if sys.platform == "win32" else "t"
    assert command(folder, "", {f"target/release/{name}": ""}) == [f"@/target/release/{name}"]
    os.utime(folder / "target/release" / name, (0, 0))
    assert command(folder, "src/main.rs", {f"target/debug/{name}": ""}) == [
        f"@/target/debug/{name}"
    ]


def test_a_saved_snippet_s_paths_start_beside_it(tmp_path):
    (tmp_path / "a.js").touch()
    (tmp_path / "mcp.json").write_text(json.dumps({"a": {"command": "node", "args": ["a.js"]}}))
    assert read_local(tmp_path / "mcp.json")[0].definition.args == (str(tmp_path / "a.js"),)


def test_what_is_no_server_is_refused(tmp_path):
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    for name, cause in (("a.png", "text"), ("gone.py", "no file"), ("", "No server")):
        with pytest.raises(Refusal, match=cause):
            read_local(tmp_path / name)

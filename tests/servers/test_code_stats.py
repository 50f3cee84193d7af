import json
import os
from urllib.parse import quote

import anyio
import pytest
from mcp import MCPError

from tests.servers.results import described_tools, failure, text

pytestmark = pytest.mark.anyio

PROJECT = {
    "Cargo.toml": '[package]\nname = "demo"\n',
    "src/main.rs": "// TODO: secret plan\nfn pick(a: i32) -> i32 {\n if a > 1 { 1 } else { 2 }\n}",
    "tool.py": "def sign(n):\n    if n < 0 or n is None:\n        return -1\n",
    "logo.png": b"\0" * 1536,
    "target/built.rs": "// TODO\nfn built() {}\n" * 999,
}


async def test_each_tool_answers_inside_the_limit_and_refuses_outside(connect, era, tree, stderr):
    root = tree(PROJECT)
    path = str(root)
    async with connect("-m", "servers.code_stats", era=era, CODE_STATS_FOLDERS=path) as client:
        for extension in ("rs", ".rs", "RS"):
            found = await text(client, "count_lines", path=path, extension=extension)
            assert found == f"Found 1 .rs files containing 4 total lines in '{path}'"
        assert await text(client, "find_largest_files", path=path, limit=2) == (
            "1. logo.png (1.5 KB)\n2. src/main.rs (74 B)"
        )
        assert (await text(client, "language_breakdown", path=path)).splitlines() == [
            "Rust: 1 files, 4 lines",
            "Python: 1 files, 3 lines",
            "TOML: 1 files, 2 lines",
            "Total: 3 files, 9 lines",
        ]
        assert await text(client, "find_todos", path=path) == "src/main.rs\n  1: TODO: secret plan"
        assert await text(client, "function_complexity", path=path) == (
            "1. sign (tool.py:1): complexity 3\n2. pick (src/main.rs:2): complexity 2"
        )
        for uri in ("manifest://project", f"manifest://folder?path={quote(path)}"):
            (content,) = (await client.read_resource(uri)).contents
            assert json.loads(content.text) == {"Cargo.toml": {"package": {"name": "demo"}}}

        for name, tool in (await described_tools(client)).items():
            assert tool.annotations.read_only_hint
            more = {"extension": "rs"} if name == "count_lines" else {}
            assert "Allowed folders" in await failure(client, name, path=str(root.parent), **more)
        with pytest.raises(MCPError, match="Allowed folders"):
            await client.read_resource("manifest://folder?path=..")
        assert "'nope' does not exist" in await failure(client, "find_todos", path="nope")
    assert len(stderr.read_text().splitlines()) == 16
    assert "secret" not in stderr.read_text()


async def test_the_folder_it_starts_in_is_allowed_and_gaps_are_reported(connect, tree):
    root = tree({"big.py": "#" * 3_000_000, "a.py": "def f():\n    pass\n"})
    async with connect("-m", "servers.code_stats", cwd=root) as client:
        assert await text(client, "function_complexity", path=".") == (
            "1. f (a.py:1): complexity 1\n\n1 could not be read: big.py (larger than 2048 KB)"
        )


async def test_a_long_scan_tells_its_progress_blocks_nothing_and_stops(connect, era, tree, stderr):
    root = tree({"slow/0.py": "def f(a):\n    return a and a\n" * 30_000, "quick/a.rs": "\n"})
    for n in range(1, 500):  # Minutes of work, in no space.
        os.link(root / "slow/0.py", root / f"slow/{n}.py")
    under_way = anyio.Event()

    async def on_progress(*_):
        under_way.set()

    async def slow(client):
        await client.call_tool(
            "function_complexity", {"path": "slow"}, progress_callback=on_progress
        )

    async with connect("-m", "servers.code_stats", era=era, cwd=root) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(slow, client)
            await under_way.wait()
            assert "Found 1 " in await text(client, "count_lines", path="quick", extension="rs")
            tasks.cancel_scope.cancel()
        # The line is written once the scan's thread has ended.
        with anyio.fail_after(30):
            while "function_complexity: cancelled" not in stderr.read_text():
                await client.list_tools()

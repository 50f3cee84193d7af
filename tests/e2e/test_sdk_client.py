"""The SDK's own client, through a connector, to real servers."""

import mcp
import psutil
import pytest

from tests.support.app import eventually
from tray.system.program import connector_command

pytestmark = pytest.mark.anyio


def client(app, name, **options):
    program, *args = connector_command(app.home, name)
    return mcp.Client(mcp.StdioServerParameters(command=program, args=args), **options)


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_the_switch_belongs_to_the_process_that_the_client_uses(app, mode, version):
    app.run("on", "add-server")
    async with client(app, "add-server", mode=mode) as adder:

        async def add():
            return await adder.call_tool("add_numbers", {"a": 2, "b": 3})

        assert adder.protocol_version == version
        assert (await add()).content[0].text == "5"
        [pid] = app.status("add-server").pids
        assert psutil.Process(pid).ppid() == app.engine().pid

        app.run("off", "add-server")
        assert not psutil.pid_exists(pid)
        refused = await add()
        assert refused.is_error
        assert "Switch it on in MCP Tray" in refused.content[0].text

        app.run("on", "add-server")
        assert (await add()).content[0].text == "5"


async def test_a_server_from_npm_works_through_add_and_the_connector(app, everything):
    app.run("add", "everything", "--", *everything)
    progress = []

    async def note(done, total, message):
        progress.append(done)

    async with client(app, "everything") as server:
        assert "echo" in [tool.name for tool in (await server.list_tools()).tools]
        assert (await server.call_tool("echo", {"message": "¡hola!"})).content[
            0
        ].text == "Echo: ¡hola!"
        arguments = {"duration": 0.2, "steps": 2}
        await server.call_tool("trigger-long-running-operation", arguments, progress_callback=note)
    assert progress[0] == 1
    eventually(lambda: not app.status("everything").pids)


async def test_a_project_with_folders_named_like_ours_shadows_nothing(app, tmp_path):
    for name in ("servers", "mcp", "tray"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('shadowed')")
    program, *args = connector_command(app.home, "add-server")
    app.run("on", "add-server")
    command = mcp.StdioServerParameters(
        command=program, args=args, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)}
    )
    async with mcp.Client(command) as adder:
        assert (await adder.call_tool("add_numbers", {"a": 1, "b": 1})).content[0].text == "2"

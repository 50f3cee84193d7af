"""The SDK's own client, through a connector, to real servers."""

import sys
from pathlib import Path

import anyio
import mcp
import mcp_types as types
import psutil
import pytest

from tests.support.app import eventually
from tray.system.program import connector_command

pytestmark = pytest.mark.anyio
CURIOUS = [sys.executable, "-I", Path(__file__).parents[1] / "support" / "curious.py"]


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


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_questions_progress_and_cancels_pass_before_and_after_a_crash(app, mode):
    async def elicit(context, params):
        return types.ElicitResult(action="accept", content={"name": "Ana"})

    async def sample(context, params):
        content = types.TextContent(type="text", text="roses")
        return types.CreateMessageResult(role="assistant", content=content, model="none")

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///srv")])

    app.run("add", "curious", "--", *CURIOUS)
    callbacks = {
        "elicitation_callback": elicit,
        "sampling_callback": sample,
        "list_roots_callback": roots,
    }
    async with client(app, "curious", mode=mode, **callbacks) as server:
        assert (await server.call_tool("interview")).content[0].text == "Ana roses file:///srv"
        psutil.Process(*app.status("curious").pids).kill()
        eventually(lambda: app.status("curious").restarts)
        assert (await server.call_tool("interview")).content[0].text == "Ana roses file:///srv"
        with anyio.CancelScope() as scope:

            async def cancel(done, total, message):
                scope.cancel()

            await server.call_tool("toil", progress_callback=cancel)
        await server.list_tools()
        eventually(lambda: "toil was cancelled" in [it.text for it in app.timeline("curious")])


async def test_a_listen_outlives_a_switch_and_an_engine(app):
    app.run("on", "add-server")
    async with client(app, "add-server") as adder, adder.listen(tools_list_changed=True) as changes:
        app.run("off", "add-server")
        await anext(changes)
        assert (await adder.list_tools()).tools == []
        app.run("on", "add-server")
        await anext(changes)
        app.engine().kill()
        await anext(changes)
        assert [tool.name for tool in (await adder.list_tools()).tools] == ["add_numbers"]

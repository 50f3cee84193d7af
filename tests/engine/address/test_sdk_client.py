"""The SDK's own client, through an address."""

import sys
from pathlib import Path

import anyio
import mcp
import mcp_types as types
import pytest
from mcp.client.oauth import BearerAuth

from tests.support.app import PUPPET, eventually

pytestmark = pytest.mark.anyio
CURIOUS = [sys.executable, "-I", Path(__file__).parents[2] / "support" / "curious.py"]


def client(entry, **options):
    token = entry["headers"]["Authorization"].removeprefix("Bearer ")
    return mcp.Client(entry["url"], auth=BearerAuth(token), **options)


async def elicit(context, params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def sample(context, params):
    verse = types.TextContent(type="text", text="verse")
    return types.CreateMessageResult(role="assistant", content=verse, model="none")


async def list_roots(context):
    return types.ListRootsResult(roots=[types.Root(uri="file:///project")])


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_questions_progress_and_cancelling(app, url, mode, version):
    app.add("curious", *CURIOUS)
    answers = {
        "elicitation_callback": elicit,
        "sampling_callback": sample,
        "list_roots_callback": list_roots,
    }
    async with client(url("curious"), mode=mode, **answers) as server:
        assert server.protocol_version == version
        assert (await server.call_tool("interview")).content[0].text == "Ada verse file:///project"
        with anyio.CancelScope() as call:

            async def give_up(done, total, message):
                call.cancel()

            await server.call_tool("toil", progress_callback=give_up)
        await anyio.to_thread.run_sync(
            eventually, lambda: "toil was cancelled" in app.run("logs", "curious").stdout
        )


async def test_a_listen_hears_of_the_switch(app, entry):
    async with client(entry) as server, server.listen(tools_list_changed=True) as changes:
        assert (await server.list_tools()).tools
        app.run("off", "puppet")
        await anext(aiter(changes))
        assert not (await server.list_tools()).tools


@pytest.mark.parametrize("probe", [[], ["--on-probe", "exit"], ["--on-probe", "silence"]])
async def test_a_probe_of_an_older_server_falls_back_and_leaves_no_process(app, url, probe):
    if "silence" in probe:
        app.start_engine(connection_PATIENCE_SECONDS=1)
    app.add("old", *PUPPET, "--era", "legacy", *probe)
    async with client(url("old")) as server:
        assert server.protocol_version == "2025-11-25"
        assert (await server.call_tool("echo", {"text": "old"})).content[0].text == "old"
        eventually(lambda: len(app.status("old").pids) == 1)
        assert len(app.status("old").uses) == 1
    eventually(lambda: not app.status("old").uses)

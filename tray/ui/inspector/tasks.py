"""Running a tool as a task of the 2025-11-25 revision, for which the SDK has only the types."""

import asyncio
import contextlib
from typing import Any

import mcp_types as types
from mcp import Client
from mcp.shared.exceptions import MCPError

from tray.system.errors import Refusal
from tray.ui.inspector.answers import as_sent
from tray.ui.inspector.reports import Call, Progress
from tray.ui.inspector.values import text_at

POLL_SECONDS = 0.5
#: For the server to confirm that it has stopped a task.
CANCEL_SECONDS = 1.0


async def run_as_task(client: Client, call: Call) -> tuple[dict[str, Any], str]:
    async def ask(request: types.Request[Any, Any]) -> tuple[dict[str, Any], str]:
        return await as_sent(client.session.send_request(request, types.Result))

    async def poll() -> None:
        with contextlib.suppress(MCPError, Refusal):
            while True:
                task, _ = await ask(types.GetTaskRequest(params=types.GetTaskRequestParams(**key)))
                words = text_at(task, "statusMessage") or text_at(task, "status")
                call.progress = Progress(None, None, words)
                await asyncio.sleep(POLL_SECONDS)

    params = types.CallToolRequestParams(
        name=call.offer.name, arguments=call.arguments, task=types.TaskMetadata()
    )
    created, remark = await ask(types.CallToolRequest(params=params))
    key: dict[str, Any] = {"task_id": text_at(created.get("task"), "taskId")}
    if not key["task_id"]:
        return created, remark
    polling = asyncio.create_task(poll())
    try:
        # This waits for the task's end, and lets the server put its questions meanwhile.
        return await ask(
            types.GetTaskPayloadRequest(params=types.GetTaskPayloadRequestParams(**key))
        )
    except asyncio.CancelledError:
        with contextlib.suppress(MCPError, TimeoutError):
            stop = types.CancelTaskRequest(params=types.CancelTaskRequestParams(**key))
            await asyncio.wait_for(ask(stop), CANCEL_SECONDS)
        raise
    finally:
        polling.cancel()

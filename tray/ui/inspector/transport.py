"""The SDK's streams over the pipes of a connector that is already running.

The SDK's own stdio transport starts the process itself, which could only be after its import.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any

import anyio
import mcp_types as types
import msgspec
from mcp.shared.message import SessionMessage
from pydantic_core import from_json

from tray.ui.inspector import probe

_ANSWERS = types.JSONRPCResponse, types.JSONRPCError

#: Marks the error that stands in for an answer which the SDK cannot parse.
UNREADABLE = "mcp-tray/unreadable"


class _Envelope(msgspec.Struct):
    id: int | str
    method: str | None = None


@contextlib.asynccontextmanager
async def over_pipes(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    hung_up: Callable[[], None],
    *,
    probed: bool,
) -> AsyncIterator[tuple[Any, Any]]:
    """`probed`: the SDK's first request is a probe, and `probe.line()` has gone in its place."""
    arrive, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, depart = anyio.create_memory_object_stream[SessionMessage]()

    async def carry() -> None:
        first = (await depart.receive()).message if probed else None
        tasks.start_soon(write)
        await read(first.id if isinstance(first, types.JSONRPCRequest) else probe.ID)

    async def read(probe_id: types.RequestId) -> None:
        with arrive, contextlib.suppress(anyio.BrokenResourceError):
            while line := await reader.readline():
                if message := _parse(line):
                    if isinstance(message, _ANSWERS) and message.id == probe.ID:
                        message.id = probe_id
                    await arrive.send(SessionMessage(message))
        hung_up()

    async def write() -> None:
        with depart, contextlib.suppress(ConnectionError):
            async for each in depart:
                line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                writer.write(line.encode() + b"\n")
                await writer.drain()

    with arrive, incoming, outgoing, depart:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(carry)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


def _parse(line: bytes) -> types.JSONRPCMessage | None:
    """An answer that cannot be parsed becomes an error, or its request would wait for ever."""
    with contextlib.suppress(ValueError):
        # `validate_json` builds the whole value for each kind of message, and holds the GIL.
        return types.jsonrpc_message_adapter.validate_python(from_json(line), by_name=False)
    with contextlib.suppress(ValueError, RecursionError, msgspec.DecodeError):
        envelope = msgspec.json.decode(line, type=_Envelope)
        if envelope.method is None:
            sentence = "The server's answer is malformed, or is nested too deeply to read."
            error = types.ErrorData(code=types.PARSE_ERROR, message=sentence, data=UNREADABLE)
            return types.JSONRPCError(jsonrpc="2.0", id=envelope.id, error=error)
    return None

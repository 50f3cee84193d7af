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
from anyio.abc import ObjectSendStream
from mcp.shared.message import SessionMessage
from pydantic_core import from_json

from tray.ui.inspector import probe
from tray.ui.inspector.transcript import Transcript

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
    transcript: Transcript,
    hung_up: Callable[[], None],
    *,
    probed: bool,
) -> AsyncIterator[tuple[Any, Any]]:
    """`probed`: the SDK's first request is a probe, and `probe.line()` has gone in its place."""
    arrive, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    probe_id: asyncio.Future[types.RequestId] = asyncio.Future()
    if not probed:
        probe_id.set_result(probe.ID)

    def record(line: bytes, message: types.JSONRPCMessage, sent: bool) -> None:
        key, params = getattr(message, "id", None), getattr(message, "params", None)
        transcript.record(line, key, getattr(message, "method", ""), params, sent=sent)

    class Outgoing(ObjectSendStream[SessionMessage]):
        """Not a queue: the transcript needs to know which task is sending."""

        async def send(self, item: SessionMessage) -> None:
            if not probe_id.done() and isinstance(item.message, types.JSONRPCRequest):
                probe_id.set_result(item.message.id)
                return
            line = item.message.model_dump_json(by_alias=True, exclude_unset=True).encode()
            record(line, item.message, True)
            with contextlib.suppress(ConnectionError):
                writer.write(line + b"\n")
                await writer.drain()

        async def aclose(self) -> None:
            """The session closes the pipe."""

    async def read() -> None:
        await asyncio.shield(probe_id)
        with arrive, contextlib.suppress(anyio.BrokenResourceError):
            while line := await reader.readline():
                if message := _parse(line):
                    record(line, message, False)
                    if isinstance(message, _ANSWERS) and message.id == probe.ID:
                        message.id = probe_id.result()
                    await arrive.send(SessionMessage(message))
        hung_up()

    with arrive, incoming:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(read)
            yield incoming, Outgoing()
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

"""What notes and code-stats share: their log, and the form of an answer and of a failure."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pydantic_core
from mcp.server import MCPServer
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.types import CallToolResult, TextContent, ToolAnnotations

READ_ONLY = ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)

_CALLS = {"tools/call", "prompts/get", "resources/read"}
_log = logging.getLogger("calls")


def new_server(name: str, title: str, instructions: str) -> MCPServer:
    # At INFO the SDK logs each failure's text, which may quote the user's own words.
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(message)s")
    _log.setLevel(logging.INFO)
    return MCPServer(
        name, title=title, instructions=instructions, version="1.0.0", middleware=[_log_call]
    )


def answer(text: str, data: object) -> CallToolResult:
    """Text for the model, and the same facts as data for a program."""
    return CallToolResult(
        content=[TextContent(text=text)], structured_content=pydantic_core.to_jsonable_python(data)
    )


@contextmanager
def reported(expected: type[Exception], as_error: type[Exception]) -> Iterator[None]:
    """Lets the caller read an expected failure. The SDK hides the text of any other."""
    try:
        yield
    except expected as error:
        raise as_error(str(error)) from error


async def _log_call(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    """One line for each call: its name and its outcome, never its arguments or its result."""
    if ctx.method not in _CALLS:
        return await call_next(ctx)
    started, outcome = time.monotonic(), "cancelled"
    try:
        result = await call_next(ctx)
        outcome = "failed" if isinstance(result, dict) and result.get("isError") else "ok"
        return result
    except Exception:
        outcome = "failed"
        raise
    finally:
        name = (ctx.params or {}).get("name", ctx.method)
        _log.info("%.80s: %s in %.0f ms", name, outcome, (time.monotonic() - started) * 1000)

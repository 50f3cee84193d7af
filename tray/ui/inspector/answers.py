"""Results as the server sent them, before the SDK reshapes or rejects them."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from pydantic import ValidationError

from tray.system.errors import Refusal
from tray.ui.words import clipped

_result: ContextVar[dict[str, Any] | None] = ContextVar("result")


async def keep_result(message: Any, call_next: Callable[[Any], Awaitable[Any]]) -> Any:
    """The client's middleware."""
    result = await call_next(message)
    _result.set(result)
    return result


async def as_sent(request: Awaitable[object]) -> tuple[dict[str, Any], str]:
    """The result of a request, and how it breaks the protocol if it does."""
    _result.set(None)
    try:
        await request
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        fault = clipped(f"{'.'.join(map(str, first['loc']))}: {first['msg']}", 200)
        if (result := _result.get()) is None:
            raise Refusal(f"This was not sent, because it breaks MCP at {fault}.") from error
        return result, f"Other clients may reject this answer. It breaks MCP at {fault}."
    return _result.get() or {}, ""

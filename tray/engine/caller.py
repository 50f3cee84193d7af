"""A front end as an operation sees it, and the table from requests to operations."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, get_type_hints

import msgspec

from tray.control.calls import Event
from tray.engine.core import Engine
from tray.engine.launch import Origin


class Caller(msgspec.Struct, frozen=True):
    engine: Engine
    origin: Origin
    #: Sends an event to this front end alone.
    tell: Callable[[Event], None]
    #: What to undo when it goes.
    on_leaving: list[Callable[[], object]] = []


Operation = Callable[[Caller, Any], Awaitable[Any]]
F = TypeVar("F", bound=Operation)

OPERATIONS: dict[type, Operation] = {}


def operation(function: F) -> F:
    """Make it the handler of the type that its `request` parameter has."""
    OPERATIONS[get_type_hints(function)["request"]] = function
    return function

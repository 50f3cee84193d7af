"""An MCP server with one tool. Copy this file to start your own: it needs only `mcp`."""

import decimal
import logging
import math
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BaseModel, Field, StrictFloat, StrictInt, WithJsonSchema

# Standard output carries the protocol, so never print: `logging` writes to standard error.
logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
log = logging.getLogger("add-server")

server = MCPServer("add-server", title="Add Numbers", version="1.0.0")

# An integer stays an int, and so exact. Strict, or `true` would pass for 1.
Number = Annotated[StrictInt | StrictFloat, WithJsonSchema({"type": "number"})]


class Sum(BaseModel):
    sum: Number


def add(a: float, b: float) -> decimal.Decimal:
    """The sum as on paper, where 0.1 and 0.2 make 0.3."""
    with decimal.localcontext(decimal.ExtendedContext, prec=decimal.MAX_PREC):
        total = decimal.Decimal(str(a)) + decimal.Decimal(str(b))
        if (isinstance(a, float) or isinstance(b, float)) and not math.isfinite(total):
            raise ValueError("Both numbers and their sum must be finite, such as 2 and 3.5.")
        return (total + 0).normalize()  # Adding 0 turns -0 into 0.


@server.tool(
    title="Add two numbers",
    annotations=ToolAnnotations(
        read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
    ),
)
def add_numbers(
    a: Annotated[Number, Field(description="The first number, such as 2 or -0.5.")],
    b: Annotated[Number, Field(description="The number to add to it.")],
) -> Annotated[CallToolResult, Sum]:
    """Add two numbers exactly. Use it when a sum must be right, however long the integers."""
    try:
        total = add(a, b)
    except ValueError as error:
        # The model reads a ToolError's text and can try again. Other errors' text is hidden.
        raise ToolError(str(error)) from error
    log.info("add_numbers: ok")
    return CallToolResult(
        content=[TextContent(text=f"{total:f}")],
        structured_content={"sum": int(total) if total == int(total) else float(total)},
    )


if __name__ == "__main__":
    server.run()

"""A server on the SDK that has questions for its client, in either era."""

import sys
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve, Sample
from mcp_types import CreateMessageResult, ListRootsResult, SamplingMessage, TextContent
from pydantic import BaseModel

server = MCPServer("curious")


class Person(BaseModel):
    name: str


def who():
    return Elicit("Who are you?", Person)


def poem():
    prompt = SamplingMessage(role="user", content=TextContent(type="text", text="A poem"))
    return Sample([prompt], max_tokens=10)


def where():
    return ListRoots()


@server.tool()
def interview(
    person: Annotated[Person, Resolve(who)],
    sampled: Annotated[CreateMessageResult, Resolve(poem)],
    listed: Annotated[ListRootsResult, Resolve(where)],
) -> str:
    return f"{person.name} {sampled.content.text} {listed.roots[0].uri}"


@server.tool()
async def toil(ctx: Context) -> str:
    await ctx.report_progress(1, 2)
    try:
        await anyio.sleep_forever()
    finally:
        print("toil was cancelled", file=sys.stderr, flush=True)


server.run()

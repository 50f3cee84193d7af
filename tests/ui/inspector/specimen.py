"""A server on the SDK, in both eras, with a tool for each thing that an inspector must handle.

With `--html`, everything that it says is markup.
"""

import base64
import json
import struct
import sys
import zlib

import anyio
import mcp_types as types
from mcp.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

PAGE = 4
HTML = '<b>bold</b><img src="missing.png">&amp;'
COUNT = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
ORDER = {
    "type": "object",
    "properties": {
        "customer": {"type": "string", "description": "Who the order is for."},
        "quantity": {"type": "integer", "minimum": 1},
        "size": {"enum": ["small", "large"], "default": "small"},
        "address": {"anyOf": [{"$ref": "#/$defs/Address"}, {"type": "null"}]},
        "tags": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["customer", "quantity"],
    "$defs": {"Address": {"type": "object", "properties": {"city": {"type": "string"}}}},
}


def tool(name, description="", schema=None, **more):
    schema = schema or {"type": "object"}
    return types.Tool(name=name, description=description, input_schema=schema, **more)


TOOLS = [
    tool("order", "Repeats its arguments.", ORDER, annotations={"readOnlyHint": True}),
    tool("erase", "Wipes the slate.", annotations={"destructiveHint": True}),
    tool("gallery", "One of each kind of content."),
    tool("structured", "Answers with its arguments.", output_schema=COUNT),
    tool("fail"),
    tool("refuse"),
    tool("wait", "Reports progress, and then waits to be cancelled."),
    tool("journal", "The calls so far."),
    tool("flood", "Ten megabytes."),
    tool("grow", "Adds a tool."),
]
if "--html" in sys.argv:
    field = {"description": HTML, "enum": [HTML], "title": HTML}
    marked = {"type": "object", "properties": {HTML: field}, "required": [HTML]}
    TOOLS = [tool(HTML, HTML, marked, title=HTML, annotations={"destructiveHint": True})]

bus = InMemorySubscriptionBus()
journal = []


def png():
    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 60, 40, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + b"\x4b\x55\xd6" * 60) * 40))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def encoded(data):
    return base64.b64encode(data).decode()


def text(words):
    return {"type": "text", "text": words}


def result(*content, **more):
    return types.CallToolResult.model_validate({"content": content, **more})


async def list_tools(ctx, params):
    start = int(params.cursor) if params and params.cursor else 0
    following = str(start + PAGE) if start + PAGE < len(TOOLS) else None
    return types.ListToolsResult(tools=TOOLS[start : start + PAGE], next_cursor=following)


async def call_tool(ctx, params):
    journal.append(params.name)
    match params.name:
        case "order":
            return result(text(json.dumps(params.arguments)))
        case "gallery":
            return result(
                text("A caption"),
                {"type": "image", "mimeType": "image/png", "data": encoded(png())},
                {"type": "audio", "mimeType": "audio/wav", "data": encoded(b"RIFF sound")},
                {"type": "resource", "resource": {"uri": "memo://a", "text": "A memo"}},
                {"type": "resource", "resource": {"uri": "memo://b", "blob": encoded(b"\0\1")}},
                {"type": "resource_link", "name": "Third", "uri": "memo://c"},
            )
        case "structured":
            return result(structuredContent=params.arguments)
        case "fail":
            return result(text("Out of stock"), isError=True)
        case "refuse":
            raise MCPError(-32602, "Not like that")
        case "wait":
            await ctx.session.report_progress(1, 4, "Warming up")
            try:
                await anyio.sleep_forever()
            finally:
                journal.append("cancelled")
        case "journal":
            return result(text(" ".join(journal)))
        case "flood":
            rows = [{"n": n} for n in range(30_000)]
            return result(text("x" * 10_000_000), structuredContent={"rows": rows})
        case "grow":
            TOOLS.append(tool("sprout"))
            if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
                await bus.publish(ToolsListChanged())
            else:
                await ctx.session.send_tool_list_changed()
        case name if name == HTML:
            link = {"type": "resource_link", "name": HTML, "description": HTML, "uri": HTML}
            return result(text(HTML), link, structuredContent={HTML: HTML})
    return result(text("ok"))


async def main():
    server = Server(
        "specimen",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_subscriptions_listen=ListenHandler(bus),
    )
    options = server.create_initialization_options(NotificationOptions(tools_changed=True))
    async with stdio_server() as (read, write):
        await server.run(read, write, options)


if __name__ == "__main__":
    anyio.run(main)

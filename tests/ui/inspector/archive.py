"""A server on the SDK, in both eras, with all that is not a plain tool, and faults to be found."""

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

MEMO = "memo://today"
PAGE = {"mode": "url", "message": "Sign in to the archive.", "url": "https://example.com/in?a=1"}
STAMP = "2026-01-01T00:00:00Z"
TASK = {"taskId": "t1", "createdAt": STAMP, "lastUpdatedAt": STAMP, "ttl": None}
TOWNS = {"France": ["Lille", "Lyon", "Paris"], "Peru": ["Cusco", "Lima"]}


def tool(name, description, **more):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, **more}


ADDRESS = {"type": "object", "properties": {"url": {"type": "string", "description": "Where to."}}}
MISSPELT = {"type": "object", "properties": {"n": {"type": "int", "description": "How many."}}}
TOOLS = [
    tool("touch", "Changes the memo of the day."),
    tool("visit", "Asks for a page to be opened.", inputSchema=ADDRESS),
    tool("locked", "Refuses until a page has been opened."),
    tool("dig", "Works until it is cancelled.", execution={"taskSupport": "required"}),
    tool("journal", "What has happened so far."),
    tool("misspelt", "Has a type that does not exist.", inputSchema=MISSPELT),
    tool("files.read", "Has a dot in its name."),
    tool("long" * 16, "Has too many letters in its name."),
    tool("get_memo", "Get the memo."),
]

bus = InMemorySubscriptionBus()
journal = []
subscribed = set()


def said(words):
    return types.CallToolResult(content=[types.TextContent(text=words)])


async def list_tools(ctx, params):
    return types.ListToolsResult.model_validate({"tools": TOOLS})


async def call_tool(ctx, params):
    modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
    match params.name:
        case "touch":
            await bus.publish(ResourceUpdated(MEMO))
            for uri in subscribed:
                await ctx.session.send_resource_updated(uri)
        case "visit":
            page = PAGE | params.arguments
            if not modern:
                answer = await ctx.session.elicit_url(page["message"], page["url"], "e1")
                return said(answer.action)
            if params.input_responses:
                return said(params.input_responses["page"].action)
            asked = {"page": {"method": "elicitation/create", "params": page}}
            return types.InputRequiredResult.model_validate({"inputRequests": asked})
        case "locked":
            pages = [PAGE | {"elicitationId": "e2"}]
            raise MCPError(types.URL_ELICITATION_REQUIRED, "Not signed in", {"elicitations": pages})
        case "dig":
            await ctx.session.report_progress(0, None, "Digging")
            try:
                await anyio.sleep_forever()
            finally:
                journal.append("call cancelled")
    return said(", ".join(journal))


async def tasks(ctx, call_next):
    """The SDK has none of its own."""
    if ctx.method == "tasks/get" or (ctx.method == "tools/call" and "task" in ctx.params):
        task = TASK | {"status": "working", "statusMessage": "Digging"}
        return task if ctx.method == "tasks/get" else {"task": task}
    if ctx.method == "tasks/result":
        await anyio.sleep_forever()
    if ctx.method == "tasks/cancel":
        journal.append(f"task {ctx.params['taskId']} cancelled")
        return TASK | {"status": "cancelled"}
    return await call_next(ctx)


async def list_resources(ctx, params):
    memo = types.Resource(name="Today", uri=MEMO, description="The memo of the day.")
    return types.ListResourcesResult(resources=[memo])


async def list_templates(ctx, params):
    towns = types.ResourceTemplate(
        name="Towns", uri_template="atlas://{country}/{town}", description="One place on the map."
    )
    return types.ListResourceTemplatesResult(resource_templates=[towns])


async def read_resource(ctx, params):
    if not params.uri.startswith(("memo:", "atlas:")):
        raise MCPError(types.INVALID_PARAMS, "No such resource")
    content = types.TextResourceContents(uri=params.uri, text=f"This is {params.uri}")
    return types.ReadResourceResult(contents=[content])


async def subscribe(ctx, params):
    subscribed.add(params.uri)
    return types.EmptyResult()


async def unsubscribe(ctx, params):
    subscribed.remove(params.uri)
    journal.append("unsubscribed")
    return types.EmptyResult()


async def list_prompts(ctx, params):
    arguments = [{"name": "country", "required": True}, {"name": "town"}]
    trip = {"name": "trip", "description": "Plans a journey.", "arguments": arguments}
    return types.ListPromptsResult.model_validate({"prompts": [trip]})


async def get_prompt(ctx, params):
    turns = {"user": f"Plan a trip to {', '.join(params.arguments.values())}", "assistant": "When?"}
    messages = [
        types.PromptMessage(role=role, content=types.TextContent(text=words))
        for role, words in turns.items()
    ]
    return types.GetPromptResult(messages=messages)


async def complete(ctx, params):
    others = (params.context and params.context.arguments) or {}
    known = TOWNS if params.argument.name == "country" else TOWNS.get(others.get("country"), [])
    values = [each for each in known if each.startswith(params.argument.value)]
    return types.CompleteResult(completion=types.Completion(values=values))


async def main():
    server = Server(
        "archive",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
        on_subscribe_resource=subscribe,
        on_unsubscribe_resource=unsubscribe,
        on_subscriptions_listen=ListenHandler(bus),
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_completion=complete,
    )
    server.middleware.append(tasks)
    print("Archive is ready", flush=True)
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main)

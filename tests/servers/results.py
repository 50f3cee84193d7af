"""Reading a server's answers."""


async def text(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert result.structured_content
    return result.content[0].text


async def failure(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


async def described_tools(client):
    """The tools by name, having checked that each explains itself in full."""
    tools = (await client.list_tools()).tools
    for tool in tools:
        hints = tool.annotations
        assert tool.description and tool.output_schema
        assert None not in (hints.read_only_hint, hints.destructive_hint, hints.idempotent_hint)
        for parameter in tool.input_schema["properties"].values():
            assert parameter["description"] and parameter["type"]
    return {tool.name: tool for tool in tools}

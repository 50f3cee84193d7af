"""The headers that Streamable HTTP wants on each message, which a stdio client knows nothing of."""

from collections.abc import Iterable
from typing import Any

from mcp.shared import inbound

from tray.protocol import eras, messages
from tray.protocol.messages import Message

_NAMED_BY = {
    **inbound.NAME_BEARING_METHODS,
    **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId"),
}


class Stamps:
    def __init__(self, tools: Iterable[Any]) -> None:
        """`tools`: as last listed, since a client may call one before it lists them again."""
        self._agreed: dict[str, str] = {}
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}
        self._learn_tools(tools)

    def for_message(self, message: Message) -> dict[str, str]:
        method = message.method
        if method == eras.INITIALIZE:
            return {}
        version = eras.params_of(message).meta.get(eras.VERSION_KEY)
        if not isinstance(version, str):
            return self._agreed
        params = messages.read(message.params, dict[str, Any]) or {}
        values = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
        if isinstance(name := params.get(_NAMED_BY.get(method, "")), str):
            values[inbound.MCP_NAME_HEADER] = name
        headers = {key: inbound.encode_header_value(value) for key, value in values.items()}
        arguments = params.get("arguments")
        if method == eras.CALL_TOOL and isinstance(name, str) and isinstance(arguments, dict):
            headers |= inbound.mcp_param_headers(self._mirrored.get(name, {}), arguments)
        return headers

    def learn(self, request: Message, answer: Message) -> None:
        if (method := request.method) not in (eras.INITIALIZE, eras.LIST_TOOLS):
            return
        result = messages.read(answer.result, dict[str, Any]) or {}
        if method == eras.INITIALIZE and isinstance(version := result.get("protocolVersion"), str):
            self._agreed = {
                inbound.MCP_PROTOCOL_VERSION_HEADER: inbound.encode_header_value(version)
            }
        elif method == eras.LIST_TOOLS and isinstance(tools := result.get("tools"), list):
            self._learn_tools(tools)

    def _learn_tools(self, tools: Iterable[Any]) -> None:
        for tool in tools:
            if isinstance(tool, dict) and isinstance(name := tool.get("name"), str):
                schema = tool.get("inputSchema")
                is_valid = inbound.find_invalid_x_mcp_header(schema) is None
                self._mirrored[name] = inbound.x_mcp_header_map(schema) if is_valid else {}

"""The `call` command."""

from argparse import ArgumentTypeError, Namespace
from typing import Any

import msgspec

from tray.cli.commands import Commands, ask, show
from tray.control.servers import CallTool
from tray.system.errors import Refusal
from tray.system.home import Home


def add_commands(commands: Commands) -> None:
    parser = commands.about_a_server("call", _call, "call a tool and print its result")
    parser.add_argument("tool", metavar="TOOL", help="as `tools NAME` names it")
    parser.add_argument(
        "arguments", metavar="JSON", nargs="?", type=_object, default="{}", help="its arguments"
    )


def _object(text: str) -> msgspec.Raw:
    try:
        msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError) as error:
        raise ArgumentTypeError(f"write a JSON object, such as '{{\"a\": 2}}' ({error})") from error
    return msgspec.Raw(msgspec.json.format(text.encode(), indent=-1))  # On one line.


class _Content(msgspec.Struct, rename="camel"):
    type: str
    text: str | None = None
    uri: str = ""
    mime_type: str = ""
    resource: dict[str, Any] = {}

    def __str__(self) -> str:
        text = self.resource.get("text", self.text)
        detail = self.uri or self.resource.get("uri") or self.mime_type
        return f"[{self.type}: {detail}]" if text is None else str(text)


class _ToolResult(msgspec.Struct, rename="camel"):
    content: list[_Content] = []
    structured_content: msgspec.Raw = msgspec.Raw()
    is_error: bool | None = False
    result_type: str = "complete"


def _call(home: Home, args: Namespace) -> None:
    raw = ask(home, CallTool(args.name, args.tool, args.arguments))
    try:
        result = msgspec.json.decode(raw, type=_ToolResult)
    except ValueError as error:
        raise Refusal(f"The server's answer is not a tool's result: {error}") from error
    if result.result_type != "complete":
        raise Refusal("This tool has questions of its own. Call it from the inspector.")
    text = "\n".join(map(str, result.content)) or bytes(result.structured_content).decode()
    if result.is_error:
        raise Refusal(text)
    show(text)

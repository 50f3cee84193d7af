"""The commands about servers."""

import contextlib
from argparse import ArgumentTypeError, Namespace
from typing import Any, TypeVar

import msgspec

from tray.cli.commands import Commands, Run, notice, show
from tray.control import servers as requests
from tray.control.calls import Request
from tray.control.client import Control, EngineGone
from tray.control.sign_in import SIGNING_IN, SignIn, SignOut
from tray.control.status import ServerStatus, Snapshot, State
from tray.link import engine_is_running
from tray.system.errors import Refusal
from tray.system.home import Home

T = TypeVar("T")


def add_commands(commands: Commands) -> None:
    def about_a_server(name: str, run: Run, description: str) -> Any:
        parser = commands.add(name, run, description)
        parser.add_argument("name", metavar="NAME")
        return parser

    listing = commands.add("list", _list, "show every server and its state")
    listing.add_argument("--json", action="store_true", help="for programs")
    about_a_server("on", _on, "switch a server on")
    about_a_server("off", _off, "switch a server off")
    about_a_server("restart", _restart, "restart a server; its clients stay connected")
    about_a_server("remove", _remove, "remove a server, from every client too")
    call = about_a_server("call", _call, "call a tool and print its result")
    call.add_argument("tool", metavar="TOOL")
    call.add_argument("arguments", metavar="JSON", nargs="?", type=_object, default="{}")
    about_a_server("doctor", _doctor, "start a server, and say why if it does not work")
    about_a_server("sign-in", _sign_in, "sign in to a server at a web address, in the browser")
    about_a_server("sign-out", _sign_out, "end that sign-in")
    commands.add("quit", _quit, "stop the window, the engine and every server")


def _ask(home: Home, request: Request[T]) -> T:
    with Control(home) as control:
        return control.ask(request)


def _object(text: str) -> msgspec.Raw:
    try:
        msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError) as error:
        raise ArgumentTypeError(f"write a JSON object, such as '{{\"a\": 2}}' ({error})") from error
    return msgspec.Raw(msgspec.json.format(text.encode(), indent=-1))  # On one line.


def _list(home: Home, args: Namespace) -> None:
    snapshot = _ask(home, requests.ListServers())
    if snapshot.is_paused:
        notice("All servers are paused. `mcp-tray resume` ends that.")
    for problem in snapshot.problems:
        notice(problem)
    if args.json:
        rows = msgspec.json.encode([_row(server) for server in snapshot.servers])
        show(msgspec.json.format(rows).decode())
        return
    width = max(len(server.name) for server in snapshot.servers)
    for server in snapshot.servers:
        why = f": {server.diagnosis.sentence}" if server.diagnosis else ""
        show(f"{server.name:{width}}  {server.summary}{why}")


def _row(server: ServerStatus) -> dict[str, object]:
    return {
        "name": server.name,
        "enabled": server.definition.enabled,
        "state": server.state,
        "pids": server.pids,
        "clients": [use.title for use in server.uses],
        "reopen": [use.title for use in server.uses if use.must_reopen],
        "restarts": server.restarts,
        "diagnosis": server.diagnosis.sentence if server.diagnosis else None,
    }


def _on(home: Home, args: Namespace) -> None:
    _ask(home, requests.SwitchServer(args.name, on=True))


def _off(home: Home, args: Namespace) -> None:
    _ask(home, requests.SwitchServer(args.name, on=False))


def _restart(home: Home, args: Namespace) -> None:
    with Control(home) as control:
        control.ask(requests.RestartServer(args.name))
        for server in control.ask(requests.ListServers()).servers:
            if server.name == args.name and server.diagnosis:
                notice(server.diagnosis.sentence)


def _remove(home: Home, args: Namespace) -> None:
    for sentence in _ask(home, requests.RemoveServer(args.name)):
        notice(sentence)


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
    raw = _ask(home, requests.CallTool(args.name, args.tool, args.arguments))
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


def _doctor(home: Home, args: Namespace) -> None:
    diagnosis = _ask(home, requests.CheckServer(args.name))
    if diagnosis is None:
        show(f"{args.name} works.")
        return
    show("\n    ".join([diagnosis.sentence, *diagnosis.evidence]))
    raise Refusal(f"{args.name} does not work.")


def _sign_in(home: Home, args: Namespace) -> None:
    def status_in(snapshot: Snapshot) -> ServerStatus | None:
        return next((it for it in snapshot.servers if it.name == args.name), None)

    with Control(home) as control:
        control.ask(SignIn(args.name))
        status = status_in(control.ask(requests.Watch()))
        if status and status.diagnosis and status.state is not State.FAILED:
            notice("\n    ".join([status.diagnosis.sentence, *status.diagnosis.evidence]))
        while status and status.diagnosis and status.diagnosis.kind == SIGNING_IN:
            if isinstance(event := control.receive(), requests.Changed):
                status = status_in(event.snapshot)
    if status and status.diagnosis:
        raise Refusal(status.diagnosis.sentence)
    if not (status and status.is_signed_in):
        raise Refusal("The sign-in was interrupted.")
    show(f"Signed in to {args.name}.")


def _sign_out(home: Home, args: Namespace) -> None:
    _ask(home, SignOut(args.name))


def _quit(home: Home, args: Namespace) -> None:
    if not engine_is_running(home):
        return
    with Control(home) as control, contextlib.suppress(EngineGone):
        control.ask(requests.StopEverything())
        while True:  # The link ends with the engine's process, after every server's.
            control.receive()

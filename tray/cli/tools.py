"""The commands about what each tool may do."""

from argparse import Namespace

from tray.cli.commands import Commands, ask, notice, show
from tray.control.client import Control
from tray.control.servers import ListServers
from tray.control.tools import (
    AllowOnlyReading,
    ApproveChanges,
    HoldChanges,
    ListTools,
    Mode,
    PauseAll,
    SetTool,
)
from tray.system.home import Home


def add_commands(commands: Commands) -> None:
    tool = commands.about_a_server(
        "tool", _tool, "allow a tool, have it ask first, or switch it off"
    )
    tool.add_argument("tool", metavar="TOOL", help="as `tools NAME` names it")
    tool.add_argument("mode", choices=[mode.value for mode in Mode])
    tools = commands.about_a_server(
        "tools", _tools, "list a server's tools, with their cost and changes"
    )
    tools.add_argument(
        "--read-only", action="store_true", help="allow only the tools that are marked read-only"
    )
    tools.add_argument("--hold", choices=["on", "off"], help="hold changes until they are approved")
    tools.add_argument("--approve", action="store_true", help="approve the changes that it shows")
    commands.add("pause", lambda home, _: _pause(home, True), "refuse every call to every server")
    commands.add("resume", lambda home, _: _pause(home, False), "end the pause")


def _tool(home: Home, args: Namespace) -> None:
    ask(home, SetTool(args.name, args.tool, Mode(args.mode)))
    if args.mode == Mode.ASK:
        notice("The question appears in the app. While that is closed, the call is refused.")


def _tools(home: Home, args: Namespace) -> None:
    with Control(home) as control:
        if args.read_only:
            control.ask(AllowOnlyReading(args.name))
        if args.hold:
            control.ask(HoldChanges(args.name, args.hold == "on"))
        revisions = {it.name: it.tools.revision for it in control.ask(ListServers()).servers}
        rows = control.ask(ListTools(args.name)).rows
        if args.approve:
            control.ask(
                ApproveChanges(args.name, tuple(row.name for row in rows), revisions[args.name])
            )
    if not rows:
        notice(f"It has not listed any tools yet. `mcp-tray doctor {args.name}` asks it.")
    width = max((len(row.name) for row in rows), default=0)
    for row in rows:
        mode = "held" if row.is_held and not args.approve else row.mode
        line = f"{row.name:{width}}  {mode:5}  about {row.tokens} tokens, calls: {row.calls}"
        show("\n    ".join([line, *row.difference]))


def _pause(home: Home, paused: bool) -> None:
    ask(home, PauseAll(paused))

"""Parsing the command line, and turning the outcome into an exit status."""

import argparse
import io
import os
import sys
from collections.abc import Callable

import tray
from tray.cli import (
    adding,
    address,
    calling,
    clients,
    importing,
    launcher,
    logs,
    servers,
    settings,
    sign_in,
    tools,
)
from tray.cli.commands import Commands, notice
from tray.system.errors import Refusal
from tray.system.home import Home

INTERRUPTED = 130
#: In the order of `--help`.
_GROUPS = (
    servers,
    adding,
    settings,
    logs,
    calling,
    tools,
    clients,
    importing,
    sign_in,
    address,
    launcher,
)


def run_command(
    arguments: list[str], open_window: Callable[[Home], int], connect: Callable[[Home, str], int]
) -> int:
    parser = argparse.ArgumentParser(
        prog="mcp-tray",
        description="Supervises local MCP servers. With no command, opens the window.",
    )
    parser.add_argument("--version", action="version", version=tray.__version__)
    parser.set_defaults(run=lambda home, _: open_window(home))
    commands = Commands(parser)
    for group in _GROUPS:
        group.add_commands(commands)
    commands.about_a_server(
        "connect", lambda home, args: connect(home, args.name), "what a client runs"
    )

    # All that follows the first `--` is a server's command line, whatever it looks like.
    split = arguments.index("--") if "--" in arguments and "add" in arguments else len(arguments)
    args, unknown = parser.parse_known_args(arguments[:split])
    if unknown:  # With the usage of the command that was meant.
        getattr(args, "parser", parser).error(f"unrecognized arguments: {' '.join(unknown)}")
    args.command = arguments[split + 1 :]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        return args.run(Home(getattr(args, "home", None)), args) or 0
    except UnicodeEncodeError:
        notice("An argument or a folder's name is not valid text, so it cannot be stored.")
    except Refusal as refusal:
        notice(str(refusal))
    except BrokenPipeError:  # As in `logs NAME | head`. Python would complain again on leaving.
        os._exit(0)
    except KeyboardInterrupt:
        return INTERRUPTED
    return 1

"""`launcher`: the entry in the system's menu."""

from argparse import Namespace

from tray.cli.commands import Commands, notice, show
from tray.system.home import Home
from tray.system.program import window_command


def add_commands(commands: Commands) -> None:
    parser = commands.add("launcher", _launcher, "add MCP Tray to the system's menu, or remove it")
    parser.add_argument("change", choices=["add", "remove"])


def _launcher(home: Home, args: Namespace) -> None:
    from resources import FOLDER
    from tray.system.launcher import add_launcher, remove_launcher

    if args.change == "add":
        show(f"Added {add_launcher(window_command(home), FOLDER / 'icons')}.")
    elif path := remove_launcher():
        show(f"Removed {path}.")
    else:
        notice("There is no launcher to remove.")

"""The command that gives a server an address."""

import json
from argparse import Namespace

from tray.cli.commands import Commands, show
from tray.control.address import CloseAddress, MoveAddresses, OpenAddress
from tray.control.client import Control
from tray.system.errors import Refusal
from tray.system.home import Home


def add_commands(commands: Commands) -> None:
    parser = commands.about_a_server("url", _url, "serve a server over HTTP, and print its address")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--renew", action="store_true", help="replace its token")
    choice.add_argument("--off", action="store_true", help="turn its address off")
    choice.add_argument(
        "--new-port", action="store_true", help="give every address a free port and a new token"
    )


def _url(home: Home, args: Namespace) -> None:
    with Control(home) as control:
        if args.off:
            control.ask(CloseAddress(args.name))
            return
        access = control.ask(OpenAddress(args.name, args.renew))
        if args.new_port:  # Second, so that a mistyped name moves nothing.
            control.ask(MoveAddresses())
            access = control.ask(OpenAddress(args.name))
    if access.trouble:
        raise Refusal(access.trouble)
    show(json.dumps(access.entry(), indent=2))

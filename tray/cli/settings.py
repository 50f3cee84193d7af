"""The command that changes a server's own settings."""

from argparse import Namespace

from tray.catalog.credentials import is_credential
from tray.catalog.settings import setting_values
from tray.cli.commands import Commands, ask, show
from tray.control.settings import SetSetting
from tray.system.home import Home


def add_commands(commands: Commands) -> None:
    parser = commands.about_a_server("set", _set, "change one of a server's own settings")
    parser.add_argument("key", metavar="KEY", help="the setting")
    parser.add_argument(
        "values", metavar="VALUE", nargs="+", help="replaces the whole value; '' clears it"
    )


def _set(home: Home, args: Namespace) -> None:
    stored = ask(home, SetSetting(args.name, args.key, tuple(args.values)))
    for text in setting_values(stored):
        if not is_credential(args.key, text):
            show(text)

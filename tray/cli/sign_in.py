"""Signing in to a server at a web address, and out."""

from argparse import Namespace

from tray.cli.commands import Commands, ask, notice, show, status_in, with_evidence
from tray.control.client import Control
from tray.control.servers import Changed, Watch
from tray.control.sign_in import SIGNING_IN, SignIn, SignOut
from tray.control.status import State
from tray.system.errors import Refusal
from tray.system.home import Home


def add_commands(commands: Commands) -> None:
    commands.about_a_server("sign-in", _sign_in, "sign in to a web server, in the browser")
    commands.about_a_server("sign-out", _sign_out, "sign out of a web server")


def _sign_in(home: Home, args: Namespace) -> None:
    with Control(home) as control:
        control.ask(SignIn(args.name))
        status = status_in(control.ask(Watch()), args.name)
        if status and status.diagnosis and status.state is not State.FAILED:
            notice(with_evidence(status.diagnosis))
        while status and status.diagnosis and status.diagnosis.kind == SIGNING_IN:
            if isinstance(event := control.receive(), Changed):
                status = status_in(event.snapshot, args.name)
    if status and status.diagnosis:
        raise Refusal(status.diagnosis.sentence)
    if not (status and status.is_signed_in):
        raise Refusal("The sign-in was interrupted.")
    show(f"Signed in to {args.name}.")


def _sign_out(home: Home, args: Namespace) -> None:
    ask(home, SignOut(args.name))

"""The commands that add a server to a client's config file, and take it out."""

import argparse

from tray.cli.commands import Commands, ask, notice, show
from tray.clients.table import CLIENTS, client_by_id
from tray.control.clients import Outcome, Place, Register, Unregister
from tray.system.errors import Refusal
from tray.system.home import Home


def add_commands(commands: Commands) -> None:
    parser = commands.about_a_server("register", _register, "add a server to an AI client")
    _add_place(parser)
    parser.add_argument(
        "--as", dest="entry", default="", metavar="ENTRY", help="its name in the client's file"
    )
    parser.add_argument(
        "--repair", action="store_true", help="also remove comments that the client cannot read"
    )
    _add_place(
        commands.about_a_server("unregister", _unregister, "take a server out of an AI client")
    )


def _add_place(parser: argparse.ArgumentParser) -> None:
    ids = [client.id for client in CLIENTS]
    parser.add_argument("--client", required=True, choices=ids, metavar="ID", help=", ".join(ids))
    parser.add_argument(
        "--project", metavar="DIR", type=project_folder, help="only for this project"
    )
    parser.add_argument(
        "--local",
        action="store_true",
        help="Claude Code: only for you, in that project or else in the current folder",
    )


def project_folder(text: str) -> str:
    if not text:  # An unset shell variable must not widen the change to all projects.
        raise argparse.ArgumentTypeError("the folder's name is empty")
    return text


def _register(home: Home, args: argparse.Namespace) -> None:
    outcome = ask(home, Register(args.name, _place(args), args.entry, args.repair))
    report_outcome(args, outcome, "Added {} to {}" if outcome.changed else "{} is already in {}")


def _unregister(home: Home, args: argparse.Namespace) -> None:
    outcome = ask(home, Unregister(args.name, _place(args)))
    nothing = "MCP Tray has no entry for {} in {}"
    report_outcome(args, outcome, "Removed {} from {}" if outcome.changed else nothing)


def _place(args: argparse.Namespace) -> Place:
    return Place(args.client, args.project or ("." if args.local else ""), args.local)


def report_outcome(args: argparse.Namespace, outcome: Outcome, result: str) -> None:
    if problem := outcome.refused:
        advice = "The file was left as it is."
        if problem.other_name:
            advice += f" To use another name, add: --as {problem.other_name}"
        elif problem.repairable:
            advice += " To remove its comments, with a backup, add: --repair"
        raise Refusal(f"{problem.sentence} {advice}")
    show(f"{result.format(args.name, client_by_id(args.client).title)} ({outcome.path}).")
    for sentence in outcome.sentences:
        notice(sentence)

"""The commands that take a client's servers under management, give them back, and share them."""

from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from tray.cli.clients import project_folder, report_outcome
from tray.cli.commands import Commands, mention_secrets_file, notice, show, stop_everything
from tray.clients.table import CLIENTS
from tray.control import importing as requests
from tray.control.client import Control
from tray.control.clients import Place
from tray.control.importing import Offer, Pick, Transfer
from tray.system.errors import Refusal
from tray.system.home import Home

_WAY_BACK = " To keep it there, register it again, and uninstall with: --with-secrets"
_RESTORED = "Restored {entry} in {title} ({path})."


def add_commands(commands: Commands) -> None:
    parser = commands.add("import", _import, "take an AI client's own servers under management")
    _add_place(parser, client=True)
    parser.add_argument(
        "--only", action="append", default=[], metavar="ENTRY", help="this entry; may be repeated"
    )
    parser.add_argument(
        "--remote", action="store_true", help="also the servers that are at a web address"
    )
    parser.add_argument("--preview", action="store_true", help="change nothing, and show the plan")

    parser = commands.add("restore", _restore, "turn our entries into ones that run without us")
    _add_place(parser)
    parser.add_argument("--all", action="store_true", help="every client, in place of --client")
    _add_with_secrets(parser)

    about = "leave no entry of ours in any client, and quit: the step before removing the program"
    _add_with_secrets(commands.add("uninstall", _uninstall, about))

    parser = commands.add("share", _share, "write a server's plain command into a project's file")
    parser.add_argument("name", metavar="NAME")
    _add_place(parser, client=True, project=True)
    parser.add_argument("--as", dest="entry", default="", metavar="ENTRY", help="its name there")
    parser.add_argument("--repair", action="store_true", help="as for register")

    parser = commands.add("undo-remove", _undo_remove, "bring back a server that was removed")
    parser.add_argument("name", metavar="NAME")


def _add_with_secrets(parser: ArgumentParser) -> None:
    about = "also write secrets into files that they did not come from"
    parser.add_argument("--with-secrets", action="store_true", help=about)


def _add_place(parser: ArgumentParser, *, client: bool = False, project: bool = False) -> None:
    """The flags say which of the two is required."""
    ids = [each.id for each in CLIENTS]
    parser.add_argument("--client", required=client, choices=ids, metavar="ID", help=", ".join(ids))
    parser.add_argument(
        "--project",
        required=project,
        metavar="DIR",
        type=project_folder,
        help="that project's file",
    )


def _import(home: Home, args: Namespace) -> int:
    with Control(home) as control:
        offers = control.ask(requests.PreviewImport(args.client, args.project or ""))
        problems = [offer.problem.sentence for offer in offers if offer.problem]
        if not problems:
            known = {candidate.entry for offer in offers for candidate in offer.candidates}
            problems = [
                f"There is no entry “{it}” to import." for it in args.only if it not in known
            ]
        for sentence in problems:
            notice(sentence)
        if not offers and not problems:
            notice("There is nothing to import.")
        offers = tuple(_asked_for(offer, args) for offer in offers)
        if args.preview:
            for offer in offers:
                _preview(offer)
            return bool(problems)
        picks = [pick for offer in offers if (pick := _pick(offer, bool(args.only))).entries]
        transfers = control.ask(requests.Import(tuple(picks)))
    failed = _tell(transfers, "Imported {entry} from {title} as {server} ({path}).")
    mention_secrets_file(
        home, (it.server for each in transfers for it in each.entries if it.server)
    )
    return failed or bool(problems)


def _asked_for(offer: Offer, args: Namespace) -> Offer:
    """To name a remote one with --only is to ask for it."""
    wanted = []
    for it in offer.candidates:
        if it.is_remote and not (args.remote or args.only):
            notice(
                f"Left {it.entry} as it is in {_title(offer)}. It is a remote server, which needs "
                "no program here. To import it too, add: --remote"
            )
        elif not args.only or it.entry in args.only:
            wanted.append(it)
    return replace(offer, candidates=tuple(wanted))


def _title(it: Offer | Transfer) -> str:
    """One client has many lists, and several of them may be in one file."""
    return f"{it.title} for {it.place.project}" if it.place.project else it.title


def _pick(offer: Offer, are_named: bool) -> Pick:
    names = [each.entry for each in offer.candidates]
    if (
        offer.team
        and not are_named
        and (ready := [it.entry for it in offer.candidates if it.server])
    ):
        notice(
            f"{offer.path} is in a git work tree, and an imported entry works on this machine "
            f"alone. Pick each that you want with --only: {', '.join(ready)}"
        )
        names = [name for name in names if name not in ready]
    return Pick(offer.place, tuple(names))


def _preview(offer: Offer) -> None:
    if offer.candidates:
        show(f"{_title(offer)} ({offer.path})")
    for each in offer.candidates:
        if not each.server:
            show(f"  {each.entry} is left alone. {each.reason}")
            continue
        verb, state = "joins" if each.merged else "becomes", "" if each.enabled else ", off"
        show(f"  {each.entry} {verb} {each.server}{state}: {each.command}")
        if each.secrets:
            show(f"    Secrets: {', '.join(each.secrets)}")


def _restore(home: Home, args: Namespace) -> int:
    if args.all == bool(args.client):
        args.parser.error("give either --client or --all")
    request = requests.Restore(args.client or "", args.project or "", args.with_secrets)
    with Control(home) as control:
        transfers = control.ask(request)
    if not transfers:
        notice("There is nothing to restore.")
    return _tell(transfers, _RESTORED)


def _uninstall(home: Home, args: Namespace) -> None:
    from tray.system.autostart import login_item
    from tray.system.launcher import remove_launcher

    with Control(home) as control:
        transfers = control.ask(requests.Restore(with_secrets=args.with_secrets, remove_rest=True))
        failed = _tell(transfers, _RESTORED)
        if failed or any(it.reason and not it.removed for each in transfers for it in each.entries):
            raise Refusal("Entries of MCP Tray may be left. Mend that, and uninstall again.")
        login_item(home).switch(False)
        try:
            remove_launcher()
        except Refusal as refusal:  # No reason to keep the program.
            notice(str(refusal))
        stop_everything(control)
    show(f"No client needs MCP Tray now, so remove the program. Your data stays in {home.path}.")


def _tell(transfers: tuple[Transfer, ...], done: str) -> bool:
    """Whether any file was refused."""
    afterwards = []
    changed = {it.outcome.path for it in transfers if it.outcome.changed}
    for transfer in transfers:
        outcome, title = transfer.outcome, _title(transfer)
        if outcome.refused:
            what = "That list" if outcome.path in changed else "The file"
            afterwards.append(f"{outcome.refused.sentence} {what} was left as it is.")
        for it in transfer.entries:
            if it.removed:
                advice = _WAY_BACK if it.needs_consent else ""
                show(f"Removed {it.entry} from {title} ({outcome.path}). {it.reason}{advice}")
            elif it.reason:
                advice = " To write it there, add: --with-secrets" if it.needs_consent else ""
                notice(f"Left {it.entry} as it is in {title}. {it.reason}{advice}")
            else:
                show(done.format(entry=it.entry, server=it.server, title=title, path=outcome.path))
        afterwards += outcome.sentences
    for sentence in dict.fromkeys(afterwards):
        notice(sentence)
    return any(transfer.outcome.refused for transfer in transfers)


def _share(home: Home, args: Namespace) -> None:
    place = Place(args.client, args.project)
    request = requests.RegisterForEveryone(args.name, place, args.entry, args.repair)
    with Control(home) as control:
        outcome = control.ask(request)
    report_outcome(args, outcome, "Added {} to {}" if outcome.changed else "{} is already in {}")


def _undo_remove(home: Home, args: Namespace) -> None:
    with Control(home) as control:
        notices = control.ask(requests.UndoRemove(args.name))
    show(f"{args.name} is back.")
    for sentence in notices:
        notice(sentence)

"""The `add` command."""

import getpass
import os
import shlex
import sys
from argparse import ArgumentTypeError, Namespace
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from tray.catalog.definition import Definition
from tray.cli.commands import Commands, ask, mention_secrets_file, notice, show
from tray.clients import remote
from tray.control import adding as requests
from tray.control.client import Control
from tray.control.servers import AddServer
from tray.sources.drafts import Answers, Draft, Field
from tray.system.errors import Refusal
from tray.system.home import Home

_TICKET = "add"
_PROGRAM_OPTIONS = ("cwd", "watch")


def add_commands(commands: Commands) -> None:
    add = commands.add("add", _add, "add a server and switch it on")
    add.usage = (
        "%(prog)s NAME [options] -- COMMAND [ARG ...]\n"
        "       %(prog)s NAME --url URL [--header K=V] [--secret K]\n"
        "       %(prog)s [NAME] --from FILE [--set KEY=VALUE] [options]"
    )
    add.add_argument("name", metavar="NAME", nargs="?", help="letters, digits, - and _")
    add.add_argument(
        "--from",
        dest="file",
        metavar="FILE",
        help="a snippet (- is stdin), a script, a program, a project or a .mcpb bundle",
    )
    add.add_argument(
        "--set",
        metavar="KEY=VALUE",
        type=_pair,
        action="append",
        default=[],
        help="a value that FILE asks for; repeat it for a list",
    )
    add.add_argument("--url", metavar="URL", help="the address of a Streamable HTTP server")
    add.add_argument(
        "--header",
        metavar="K=V",
        action="append",
        default=[],
        help="for --url, also as 'K: V'; its value goes to the keychain",
    )
    add.add_argument(
        "--env", metavar="K=V", type=_pair, action="append", default=[], help="a variable for it"
    )
    add.add_argument(
        "--secret",
        metavar="K",
        action="append",
        default=[],
        help="a variable for the keychain, or with --url a header; its value is a line of stdin, "
        "or is asked for",
    )
    add.add_argument(
        "--cwd", metavar="DIR", default="", help="its working folder (default: each client's own)"
    )
    add.add_argument(
        "--watch", metavar="PATH", action="append", default=[], help="restart when it changes"
    )
    add.add_argument("--shared", action="store_true", help="one process for all clients")
    add.add_argument("--keep-running", action="store_true", help="never put it to sleep")


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def _add(home: Home, args: Namespace) -> None:
    if (args.file is not None) + (args.url is not None) + bool(args.command) > 1:
        args.parser.error("give only one of --from, --url and a command")
    if args.header and args.url is None:
        args.parser.error("--header goes with --url")
    if args.file == "-" and args.secret and not sys.stdin.isatty():
        args.parser.error("--secret reads stdin, so give --from a file in place of -")
    if args.file is not None:
        _add_from(home, args)
        return
    if args.set:
        args.parser.error("--set goes with --from")
    if args.name is None or not (args.command or args.url):
        args.parser.error("give a NAME with --url or with a command after --, or use --from")
    if args.url:
        _add_address(home, args)
        return
    program, *arguments = args.command
    definition = _with_options(
        Definition(name=args.name, command=program, args=tuple(arguments)), args
    )
    secrets = {name: _read_secret(name) for name in args.secret}
    saved = ask(home, AddServer(definition, secrets))
    _report(home, saved, "Added", shlex.join([saved.command, *saved.args]))


def _add_address(home: Home, args: Namespace) -> None:
    definition = _with_options(Definition(name=args.name, url=args.url), args)
    headers = list(map(remote.header_in, args.header))
    remote.check_once([*(name for name, _ in headers), *args.secret])
    if empty := [name for name, value in headers if not value]:
        raise Refusal(f"No value was given for {empty[0]}.")
    headers += [(name, _read_secret(name)) for name in args.secret]
    saved = ask(home, AddServer(replace(definition, headers=dict(headers))))
    _report(home, saved, "Added", remote.shown_address(saved))


def _with_options(definition: Definition, args: Namespace) -> Definition:
    if definition.url and (given := [it for it in _PROGRAM_OPTIONS if getattr(args, it)]):
        raise Refusal(f"--{given[0]} is for a program, and this server is at a web address.")
    return replace(
        definition,
        name=definition.name if args.name is None else args.name,
        env=definition.env | dict(args.env),
        cwd=args.cwd or definition.cwd,
        watch=(*definition.watch, *args.watch),
        shared=args.shared or definition.shared,
        keep_running=args.keep_running or definition.keep_running,
    )


def _add_from(home: Home, args: Namespace) -> None:
    from tray.sources.answers import completed, shown_command

    with Control(home) as control:
        drafts = _usable(control.ask(_reading(args.file)))
        if args.name is not None and len(drafts) > 1:
            raise Refusal(f"It has {len(drafts)} servers, so they cannot all take one name.")
        keys = dict.fromkeys(field.key for draft in drafts for field in draft.fields)
        if unknown := [key for key, _ in args.set if key not in keys]:
            known = f"It has: {', '.join(keys)}." if keys else "It has none."
            raise Refusal(f"It has no value “{unknown[0]}” to set. {known}")
        secrets = {name: _read_secret(name) for name in args.secret}
        given = [*args.set, *secrets.items()]
        extra = {name: value for name, value in secrets.items() if name not in keys}
        ready = []
        for draft in drafts:  # All of them are checked before any is saved.
            definition = _with_options(draft.definition, args)
            if draft.replaces and definition.name != draft.definition.name:
                raise Refusal(f"It updates “{draft.definition.name}”, which keeps its name.")
            if definition.url and extra:
                raise Refusal(f"{definition.name} has no value “{next(iter(extra))}” to set.")
            draft = replace(draft, definition=definition, secrets=draft.secrets | extra)
            answers = _answers(draft, given)
            completed(draft, answers, os.getcwd(), os.path.expanduser("~"))
            ready.append((draft, answers))
        for draft, answers in ready:
            saved = control.ask(requests.SaveDraft(_TICKET, draft, answers))
            command = shown_command(draft, answers | saved.values)
            _report(home, saved, "Updated" if draft.replaces else "Added", command)
            for note in draft.notes:
                notice(note)
            if draft.missing:
                notice(f"It needs {draft.missing.product}. Get that from {draft.missing.page}")
        control.ask(requests.EndAdding(_TICKET))


def _reading(file: str) -> requests.ReadSnippet | requests.ReadPath:
    def read(stream: BinaryIO) -> requests.ReadSnippet:
        from tray.sources import snippet

        return requests.ReadSnippet(snippet.text_in(stream))

    if file == "-":
        return read(sys.stdin.buffer)
    if Path(file).is_fifo():  # As `<(…)` gives. The engine could not open it.
        with open(file, "rb") as stream:
            return read(stream)
    return requests.ReadPath(file)


def _usable(drafts: list[Draft]) -> list[Draft]:
    reasons = [f"{it.definition.name} is not added. {it.obstacle}" for it in drafts if it.obstacle]
    if len(reasons) == len(drafts):
        raise Refusal("\n".join(reasons))
    for reason in reasons:
        notice(reason)
    return [draft for draft in drafts if not draft.obstacle]


def _answers(draft: Draft, given: list[tuple[str, str]]) -> Answers:
    from tray.sources.answers import shown_command, unanswered

    answers: Answers = {}
    for field in draft.fields:
        if values := tuple(value for key, value in given if key == field.key):
            answers[field.key] = values if field.multiple else values[-1]
    if missing := unanswered(draft, answers):
        notice(f"{draft.definition.name}: {shown_command(draft, answers)}")
        if not sys.stdin.isatty():
            lines = (f"  {_option_for(it)}  {it.description}".rstrip() for it in missing)
            raise Refusal("\n".join(["Nothing was added. It needs these values:", *lines]))
    return answers | {field.key: _prompt(field) for field in missing}


def _option_for(field: Field) -> str:
    """`--set` would leave a secret in the shell's history."""
    return f"--secret {field.key}" if field.secret else f"--set {field.key}=…"


def _prompt(field: Field) -> str:
    notice(": ".join(filter(None, [field.title, field.description])))
    if field.secret:
        return _read_secret(field.key)
    print(f"{field.key}: ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def _read_secret(name: str) -> str:
    value = getpass.getpass(f"{name}: ") if sys.stdin.isatty() else sys.stdin.readline()
    if not (value := value.rstrip("\r\n")):
        raise Refusal(f"No value was given for {name}.")
    return value


def _report(home: Home, saved: Definition, verb: str, command: str) -> None:
    show(f"{verb} {saved.name}: {command}")
    if saved.url:
        notice(remote.whereabouts(command))
    mention_secrets_file(home, [saved.name])

"""The commands about servers."""

from argparse import Namespace

import msgspec

from tray.cli.commands import Commands, ask, notice, show, status_in, stop_everything, with_evidence
from tray.control import servers as requests
from tray.control.client import Control
from tray.control.status import ServerStatus, Snapshot, State
from tray.link import engine_is_running
from tray.system.errors import Refusal
from tray.system.home import Home


def add_commands(commands: Commands) -> None:
    listing = commands.add("list", _list, "show every server and its state")
    listing.add_argument("--json", action="store_true", help="for programs")
    commands.about_a_server("on", _on, "switch a server on")
    commands.about_a_server("off", _off, "switch a server off")
    commands.about_a_server("restart", _restart, "restart a server; its clients stay connected")
    commands.about_a_server("remove", _remove, "remove a server, from every client too")
    commands.about_a_server("doctor", _doctor, "start a server, and say why if it does not work")
    commands.add("quit", _quit, "stop the window, the engine and every server")


def _list(home: Home, args: Namespace) -> None:
    snapshot = ask(home, requests.ListServers())
    _mention_pause(snapshot)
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
    ask(home, requests.SwitchServer(args.name, on=True))


def _off(home: Home, args: Namespace) -> None:
    ask(home, requests.SwitchServer(args.name, on=False))


def _restart(home: Home, args: Namespace) -> None:
    ask(home, requests.RestartServer(args.name))
    server = status_in(ask(home, requests.ListServers()), args.name)
    if server and server.diagnosis:
        if server.state is State.FAILED:
            raise Refusal(with_evidence(server.diagnosis))
        notice(with_evidence(server.diagnosis))


def _remove(home: Home, args: Namespace) -> None:
    for sentence in ask(home, requests.RemoveServer(args.name)):
        notice(sentence)


def _doctor(home: Home, args: Namespace) -> int:
    diagnosis = ask(home, requests.CheckServer(args.name))
    show(with_evidence(diagnosis) if diagnosis else f"{args.name} works.")
    snapshot = ask(home, requests.ListServers())
    _mention_pause(snapshot)
    if (server := status_in(snapshot, args.name)) and not server.definition.enabled:
        notice(f"It is switched off, so no client can use it. `mcp-tray on {args.name}` ends that.")
    return 1 if diagnosis else 0


def _mention_pause(snapshot: Snapshot) -> None:
    if snapshot.is_paused:
        notice("All servers are paused. `mcp-tray resume` ends that.")


def _quit(home: Home, args: Namespace) -> None:
    if not engine_is_running(home):
        return
    with Control(home) as control:
        stop_everything(control)

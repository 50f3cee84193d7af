"""Bringing a client's own entries under management: what each becomes, and the edit itself."""

import contextlib
import os
import shlex
from collections.abc import Collection, Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from tray.catalog.credentials import MASK
from tray.catalog.definition import Definition
from tray.catalog.placeholders import filled
from tray.clients.config import Config, problem
from tray.clients.entries import our_entry, our_servers
from tray.clients.foreign import LeftAlone, Reading, read_entry, server_name
from tray.clients.likeness import Lookalikes, ReadSecrets
from tray.clients.locations import Target, by_file
from tray.clients.receipts import Receipt, Receipts
from tray.clients.registry import Contents, Registry
from tray.clients.remote import shown_address
from tray.clients.reports import Candidate, FileRefusal, Moved, Offer, Outcome, Problem
from tray.clients.rewriting import patch_for, rewritten
from tray.clients.writing import edit_lists
from tray.system.errors import Refusal


class Arrival(msgspec.Struct, frozen=True):
    #: The entry as it was read.
    entry: Any
    #: It has the name and the secrets of the server that the entry becomes.
    reading: Reading
    merged: bool


class Plan(msgspec.Struct, frozen=True):
    """For one place. Both tables are by the entries' names."""

    target: Target
    arrivals: dict[str, Arrival] = {}
    reasons: dict[str, str] = {}
    problem: Problem | None = None

    def moves(self) -> tuple[Moved, ...]:
        done = (Moved(name, it.reading.definition.name) for name, it in self.arrivals.items())
        return (*done, *(Moved(name, reason=reason) for name, reason in self.reasons.items()))


class Importer:
    """Each plan counts on the servers of the plans before it."""

    def __init__(
        self, registry: Registry, servers: Iterable[Definition], secrets: ReadSecrets
    ) -> None:
        self._registry = registry
        self._names: set[str] = set()
        self._known = Lookalikes(registry.user_folder, secrets)
        for server in servers:
            self._know(server)

    def preview(self, client: str, project: str) -> tuple[Offer, ...]:
        found = self._registry.read(self._registry.lists(client, project))
        # A file at a time, as they are imported, so that the servers get the same names.
        targets = (target for lists in by_file(found) for target in lists)
        plans = (self._plan(it, found[it], found[it].entries) for it in targets)
        return tuple(_offer(plan) for plan in plans if plan.moves() or plan.problem)

    def plans(self, picks: dict[Target, list[str]]) -> list[Plan]:
        found = self._registry.read(list(picks))
        return [self._plan(target, found[target], names) for target, names in picks.items()]

    def _plan(self, target: Target, contents: Contents, names: Collection[str]) -> Plan:
        unconsented = (problem(target, f.cause, f.line) for f in contents.flaws if f.needs_consent)
        if trouble := contents.fault or next(unconsented, None):
            return Plan(target, problem=trouble)
        ours = our_servers(contents.entries, self._registry.home)
        readings, reasons = {}, {}
        for name in names:
            try:
                if name not in contents.entries:
                    raise LeftAlone("There is no such entry.")
                if name not in ours:
                    readings[name] = read_entry(target.client, name, contents.entries[name])
            except LeftAlone as reason:
                reasons[name.encode(errors="replace").decode()] = str(reason)
        # An entry that is off can join a server that is on, and not the other way round.
        order = sorted(readings, key=lambda name: not readings[name].definition.enabled)
        arrivals = {name: self._settle(contents.entries[name], readings[name]) for name in order}
        return Plan(target, arrivals, reasons)

    def _settle(self, entry: Any, reading: Reading) -> Arrival:
        wanted = reading.definition
        for twin, secrets in self._known.of(wanted, reading.secrets):
            if _may_join(wanted, twin):
                joined = replace(
                    reading, definition=replace(wanted, name=twin.name), secrets=secrets
                )
                return Arrival(entry, joined, merged=True)
        definition = replace(wanted, name=server_name(wanted.name, self._names))
        self._know(definition, reading.secrets)
        return Arrival(entry, replace(reading, definition=definition), merged=False)

    def _know(self, server: Definition, secrets: dict[str, str] | None = None) -> None:
        self._names.add(server.name.lower())
        if server.source != "bundled":
            self._known.add(server, secrets)


def _may_join(wanted: Definition, server: Definition) -> bool:
    # One that was added here searches the PATH in another order, and may find another `python`.
    # Under its own name, though, the entry is that server's: a restore has written it.
    finds_the_same = server.source == "imported" or server.url or os.path.isabs(server.command)
    return bool(finds_the_same or server.name == wanted.name) and server.enabled >= wanted.enabled


def carry_out(registry: Registry, plans: list[Plan]) -> Outcome:
    """Point the entries of one file's lists at their servers, which must exist by now."""
    home, arrivals = registry.home, {plan.target: plan.arrivals for plan in plans}
    receipts: dict[tuple[Target, str], Receipt] = {}

    def change(config: Config) -> bytes:
        target, entries = config.target, {}
        for name, arrival in arrivals[target].items():
            if config.entries.get(name) != arrival.entry:
                raise FileRefusal(problem(target, f"“{name}” has just changed, so try again"))
            reading, server = arrival.reading, arrival.reading.definition.name
            entries[name] = our_entry(target.client, home, server, reading.rest)
            patch = patch_for(config, name, entries[name])
            receipts[target, name] = Receipt.of(target, name, server, reading.secrets, patch)
        return rewritten(config, entries)

    def keep_receipts() -> None:
        Receipts(home).add(receipts.values())

    step = plans[0].target.next_step
    outcome = edit_lists(home, list(arrivals), change, "import", step, before_writing=keep_receipts)
    if outcome.changed:
        # A refusal would delete the servers that are in use now.
        with contextlib.suppress(Refusal):
            registry.remember(it.place.project for it in arrivals if it.place.project)
    return outcome


def _offer(plan: Plan) -> Offer:
    target = plan.target
    candidates = [_candidate(name, arrival) for name, arrival in plan.arrivals.items()]
    candidates += [Candidate(name, reason=reason) for name, reason in plan.reasons.items()]
    title = target.client.title
    return Offer(target.place, title, target.path, tuple(candidates), target.is_teams, plan.problem)


def _candidate(name: str, arrival: Arrival) -> Candidate:
    server = arrival.reading.definition
    candidate = Candidate(name, server.name, "", server.secrets, arrival.merged, server.enabled)
    if server.url:
        return replace(candidate, command=shown_address(server), is_remote=True)
    shown = server.left_to_client.get("env", {}) | dict.fromkeys(server.secrets, MASK)
    slots = {f"slot.{slot}": shown[slot] for slot in server.slots}
    command = shlex.join(filled(word, slots) for word in (server.command, *server.args))
    return replace(candidate, command=command)

"""All the lists of servers that one user has: finding and reading them. Every method may block."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from tray.catalog.stored import StoredFile
from tray.clients.backups import Backups, Change
from tray.clients.config import Config, Flaw, faults_refused
from tray.clients.locations import Surroundings, Target, locate, project_places
from tray.clients.receipts import Receipt, Receipts
from tray.clients.reports import FileRefusal, Place, Problem
from tray.clients.syntax import Fault
from tray.clients.table import CLIENTS
from tray.clients.writing import read_file
from tray.system.errors import Refusal
from tray.system.home import Home

PROJECTS_FORMAT = 1
#: The most recently used are kept. Each listing reads the files of them all.
MAX_PROJECTS = 100


class Contents(msgspec.Struct, frozen=True):
    """Of one list."""

    entries: dict[str, Any] = {}
    flaws: tuple[Flaw, ...] = ()
    #: Why we cannot read it.
    fault: Problem | None = None


class Registry:
    def __init__(self, home: Home, surroundings: Surroundings) -> None:
        self.home = home
        self.surroundings = surroundings
        self.desktop = locate(Place("claude-desktop"), surroundings)
        self._projects = StoredFile(Path(home / "projects.json"), list[str], PROJECTS_FORMAT)

    def add_project(self, typed: str) -> None:
        self.remember([self._existing(typed)])

    def remember(self, projects: Iterable[str]) -> None:
        """Those that are still there: Claude Code keeps the lists of folders that are gone."""
        if new := [self._folder(it) for it in projects if os.path.isdir(it)]:
            known = dict.fromkeys([*new, *(self._projects.load() or [])])
            self._projects.save(list(known)[:MAX_PROJECTS])

    def forget_project(self, typed: str) -> None:
        folder = self._folder(typed)
        self._projects.save([each for each in self._projects.load() or [] if each != folder])

    def _existing(self, typed: str) -> str:
        if not os.path.isdir(folder := self._folder(typed)):
            raise Refusal(f"There is no folder {folder}.")
        return folder

    def _folder(self, typed: str) -> str:
        return os.path.realpath(self.surroundings.path(typed))

    def locate(self, place: Place) -> Target:
        if place.project:
            place = msgspec.structs.replace(place, project=self._folder(place.project))
        return locate(place, self.surroundings)

    def targets(self) -> list[Target]:
        places = [Place(client.id) for client in CLIENTS]
        for folder in sorted(filter(os.path.isdir, self._projects.load() or [])):
            places += [place for client in CLIENTS for place in project_places(client, folder)]
        return [locate(place, self.surroundings) for place in places]

    def lists(self, client: str = "", project: str = "") -> list[Target]:
        """A client's own file with all the lists in it, a project's lists, or both for all."""
        if project:
            folder = self._existing(project)
            places = [place for each in CLIENTS for place in project_places(each, folder)]
            return [self.locate(it) for it in ([Place(client, folder)] if client else places)]
        return _with_local_lists([self.locate(Place(client))] if client else self.targets())

    def every_list(self) -> list[Target]:
        """Our records also know forgotten projects, and files of another caller's environment."""
        records: list[Change | Receipt] = [
            *Backups(self.home).changes(),
            *Receipts(self.home).all(),
        ]
        used = [each for it in records for each in (it.target, it.target.whole_file)]
        return _with_local_lists([*used, *self.targets()])

    def find(self, places: list[Place]) -> list[Target]:
        """A local list is taken by its key as it stands, which may be no repository's root."""
        clients = {place.client for place in places if place.local}
        known = {it.place: it for client in clients for it in self.lists(client)}
        return [known.get(place) or self.locate(place) for place in places]

    @property
    def user_folder(self) -> str:
        return str(self.surroundings.spell_out(["{home}"])[0])

    def read(self, targets: list[Target]) -> dict[Target, Contents]:
        """A file that holds many lists is parsed once."""
        found: dict[Target, Contents] = {}
        config = None
        for target in sorted(set(targets), key=lambda each: (each.path, each.client.id, each.keys)):
            try:
                with faults_refused(target):
                    if not (config and config.shares_file_with(target)):
                        config = Config(target, read_file(target.path))
                    found[target] = Contents(config.entries_at(target.keys), tuple(config.flaws))
            except FileRefusal as refusal:
                found[target] = Contents(fault=refusal.problem)
        return {target: found[target] for target in targets}


def may_hold_ours(target: Target) -> bool:
    """Of a file that cannot be parsed. One that we have no part in must not stop an uninstall."""
    try:
        return b"--home" in (read_file(target.path) or b"").replace(b"\0", b"")
    except Fault:
        return True


def _with_local_lists(targets: list[Target]) -> list[Target]:
    own_files = dict.fromkeys(target for target in targets if not target.place.project)
    found = [*targets, *(local for own in own_files for local in _local_lists(own))]
    # By list: a remembered folder inside a repository leads to the list of its root.
    return list({(it.path, it.keys): it for it in found}.values())


def _local_lists(own: Target) -> list[Target]:
    """The lists for single projects that the user's own file holds."""
    client = own.client
    try:
        content = read_file(own.path) if client.local_key else None
        folders = Config(own, content).local_lists()
    except Fault:
        return []  # Reading `own` reports it.
    return [
        Target(
            Place(client.id, folder, local=True), own.path, (client.local_key, folder, client.key)
        )
        for folder in folders
    ]

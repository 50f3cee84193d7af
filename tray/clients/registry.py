"""All the places that one user has, and what we do to them. Every method may block on files."""

import os
from pathlib import Path
from typing import Any

import msgspec

from tray.catalog.definition import check_name
from tray.catalog.stored import StoredFile
from tray.clients import registration
from tray.clients.backups import Backups
from tray.clients.config import Config, Flaw, faults_refused, problem
from tray.clients.entries import our_servers
from tray.clients.locations import Surroundings, Target, is_installed, locate, project_places
from tray.clients.reports import FileRefusal, Listing, Outcome, Place, Problem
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
        self._home = home
        self._surroundings = surroundings
        self._projects = StoredFile(Path(home / "projects.json"), list[str], PROJECTS_FORMAT)

    def listings(self) -> tuple[Listing, ...]:
        installed = {client.id for client in CLIENTS if is_installed(client, self._surroundings)}
        targets = self.targets()
        contents = self._survey(targets)
        return tuple(
            Listing(
                each.place,
                each.client.title,
                each.path,
                each.client.id in installed,
                *contents[each],
            )
            for each in targets
        )

    def register(self, server: str, place: Place, entry: str, *, repair: bool) -> Outcome:
        check_name(entry or server)
        target = self._locate(place)
        if folder := target.place.project:
            self.add_project(folder)
        return registration.register(self._home, target, server, entry or server, repair=repair)

    def unregister(self, server: str, place: Place) -> Outcome:
        return registration.unregister(self._home, self._locate(place), server)

    def unregister_everywhere(self, server: str) -> list[str]:
        """Returns sentences for the user. A file that is refused does not stop the rest."""
        changes = Backups(self._home).changes()
        used = [
            it.target for it in changes if server in our_servers(it.written, self._home).values()
        ]
        notices = []
        for target, (servers, trouble) in self._survey(self.every_list()).items():
            title = target.client.title
            if server in servers:
                outcome = registration.unregister(self._home, target, server)
                trouble = outcome.refused
                if outcome.changed:
                    removed = f"Removed {server} from {title} ({target.path})."
                    notices.append(" ".join([removed, *outcome.mended, outcome.next_step]).strip())
            elif target not in used or (trouble and trouble.repairable):
                continue
            if trouble:
                notices.append(f"{server} may still be listed in {title}. {trouble.sentence}")
        return notices

    def add_project(self, typed: str) -> None:
        if not os.path.isdir(folder := self._folder(typed)):
            raise Refusal(f"There is no folder {folder}.")
        self._projects.save([folder, *self._projects_without(folder)][:MAX_PROJECTS])

    def forget_project(self, folder: str) -> None:
        self._projects.save(self._projects_without(self._folder(folder)))

    def _projects_without(self, folder: str) -> list[str]:
        return [each for each in self._projects.load() or [] if each != folder]

    def _folder(self, typed: str) -> str:
        return os.path.realpath(self._surroundings.path(typed))

    def _locate(self, place: Place) -> Target:
        if place.project:
            place = msgspec.structs.replace(place, project=self._folder(place.project))
        return locate(place, self._surroundings)

    def targets(self) -> list[Target]:
        places = [Place(client.id) for client in CLIENTS]
        for folder in sorted(filter(os.path.isdir, self._projects.load() or [])):
            places += [place for client in CLIENTS for place in project_places(client, folder)]
        return [locate(place, self._surroundings) for place in places]

    def lists(self, client: str = "", project: str = "") -> list[Target]:
        """A client's own file with all the lists in it, a project's lists, or both for all."""
        if project:
            if not os.path.isdir(folder := self._folder(project)):
                raise Refusal(f"There is no folder {folder}.")
            places = [place for each in CLIENTS for place in project_places(each, folder)]
            return [self._locate(it) for it in ([Place(client, folder)] if client else places)]
        targets = [self._locate(Place(client))] if client else self.targets()
        own_files = [target for target in targets if not target.place.project]
        # By list: a remembered folder inside a repository leads to the list of its root.
        found = [*targets, *(local for own in own_files for local in _local_lists(own))]
        return list({(it.path, it.keys): it for it in found}.values())

    def every_list(self) -> list[Target]:
        """The history also knows files that were found through another caller's environment."""
        used = [change.target for change in Backups(self._home).changes()]
        return list({(it.path, it.keys): it for it in [*used, *self.lists()]}.values())

    def find(self, place: Place) -> Target:
        """A local list is taken by its key as it stands, which may be no repository's root."""
        lists = self.lists(place.client) if place.local else []
        return next((it for it in lists if it.place == place), None) or self._locate(place)

    @property
    def user_folder(self) -> str:
        return str(self._surroundings.spell_out(["{home}"])[0])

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

    def _survey(self, targets: list[Target]) -> dict[Target, tuple[dict[str, str], Problem | None]]:
        """Our servers in each, and its problem."""
        found = {}
        for target, it in self.read(targets).items():
            servers = {server: name for name, server in our_servers(it.entries, self._home).items()}
            flaws = (problem(target, f.cause, f.line, repairable=True) for f in it.flaws)
            found[target] = servers, it.fault or next(flaws, None)
        return found


def _local_lists(own: Target) -> list[Target]:
    """The lists for single projects that the user's own file holds."""
    client = own.client
    try:
        content = read_file(own.path) if client.local_key else None
        sections = Config(own, content).entries_at((client.local_key,))
    except Fault:
        return []  # Reading `own` reports it.
    return [
        Target(
            Place(client.id, folder, local=True), own.path, (client.local_key, folder, client.key)
        )
        for folder, section in sections.items()
        if isinstance(section, dict) and section.get(client.key)
    ]

"""Where a client's list of servers is.

The paths that it may have follow from a platform and an environment alone, and never from this
process's own. The disk only chooses among them.
"""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

import msgspec

from tray.clients.reports import Place
from tray.clients.syntax import Keys
from tray.clients.table import Client, Lock, client_by_id
from tray.system.errors import Refusal


class Surroundings(msgspec.Struct, frozen=True):
    """Of the program that asks."""

    #: As in `sys.platform`.
    platform: str
    env: Mapping[str, str]
    cwd: str = ""

    def path(self, text: str) -> PurePath:
        return (PureWindowsPath if self.platform == "win32" else PurePosixPath)(self.cwd, text)

    def spell_out(self, templates: Iterable[str]) -> list[PurePath]:
        """The paths of the table that exist for these surroundings."""
        names = self._names()
        paths = []
        for template in templates:
            with contextlib.suppress(KeyError):
                paths.append(self.path(template.format_map(names)))
        return paths

    def _names(self) -> dict[str, str]:
        windows = self.platform == "win32"
        env = {key.upper() if windows else key: value for key, value in self.env.items()}
        env = {key: value for key, value in env.items() if value and key.isupper()}
        variable = "USERPROFILE" if windows else "HOME"
        if not (home := env.get(variable)):
            raise Refusal(f"Your clients' files cannot be found, because {variable} is not set.")
        if windows:
            roaming = env.get("APPDATA", f"{home}/AppData/Roaming")
            local = env.get("LOCALAPPDATA", f"{home}/AppData/Local")
            return env | {"home": home, "app": roaming, "roaming": roaming, "local": local}
        xdg = f"{home}/.config"
        if self.platform == "darwin":
            return env | {"home": home, "app": f"{home}/Library/Application Support", "xdg": xdg}
        if env.get("XDG_CONFIG_HOME", "").startswith("/"):
            xdg = env["XDG_CONFIG_HOME"]
        return env | {"home": home, "app": xdg, "xdg": xdg}


class Target(msgspec.Struct, frozen=True):
    """A place, found."""

    place: Place
    path: str
    #: The way to the list of servers inside the file.
    keys: Keys

    @property
    def client(self) -> Client:
        return client_by_id(self.place.client)

    @property
    def in_project(self) -> bool:
        return bool(self.place.project) and not self.place.local

    @property
    def lock(self) -> Lock:
        return Lock.NONE if self.in_project else self.client.lock

    @property
    def whole_file(self) -> "Target":
        """For a private list of a project: the user's own, which is in the same file."""
        own = Target(Place(self.place.client), self.path, (self.client.key,))
        return own if self.place.local else self

    @property
    def is_teams(self) -> bool:
        """Whether it is a project's file inside a git work tree."""
        folders = Path(self.path).parents if self.in_project else ()
        return any(os.path.exists(folder / ".git") for folder in folders)

    @property
    def next_step(self) -> str:
        """After an entry of ours has been written."""
        step = (self.in_project and self.client.approval) or self.client.reload
        if self.is_teams:
            return f"The entry works on this machine alone, so do not commit it. {step}".strip()
        return step

    def keys_of(self, entries: Iterable[str]) -> tuple[Keys, ...]:
        return tuple((*self.keys, name) for name in entries)


def by_file(lists: Iterable[Target]) -> list[list[Target]]:
    files: dict[Target, list[Target]] = {}
    for target in lists:
        files.setdefault(target.whole_file, []).append(target)
    return list(files.values())


def candidates(client: Client, surroundings: Surroundings) -> list[PurePath]:
    return surroundings.spell_out(client.overrides)[:1] or surroundings.spell_out(client.files)


def project_places(client: Client, folder: str) -> list[Place]:
    scopes = ((client.project_file, False), (client.local_key, True))
    return [Place(client.id, folder, local) for present, local in scopes if present]


def locate(place: Place, surroundings: Surroundings) -> Target:
    client = client_by_id(place.client)
    keys: Keys = (client.key,)
    if place.local:
        if not client.local_key:
            raise Refusal(f"{client.title} has no private list of servers for a project.")
        if not place.project:
            raise Refusal("A private list of servers belongs to a project. Name its folder.")
        keys = (client.local_key, _project_key(Path(place.project)), client.key)
    elif place.project:
        if not client.project_file:
            raise Refusal(f"{client.title} has no list of servers for a single project.")
        return Target(place, str(Path(place.project, client.project_file)), keys)
    return Target(place, str(_user_file(client, surroundings)), keys)


def is_installed(client: Client, surroundings: Surroundings) -> bool:
    file = _user_file(client, surroundings)
    folders = [] if [file.parent] == surroundings.spell_out(["{home}"]) else [file.parent]
    return any(map(os.path.exists, [file, *folders, *surroundings.spell_out(client.signs)]))


def _user_file(client: Client, surroundings: Surroundings) -> PurePath:
    files = candidates(client, surroundings)
    if client.pointer and not surroundings.spell_out(client.overrides):
        with contextlib.suppress(OSError, UnicodeError):
            pointer = Path(surroundings.spell_out([client.pointer])[0])
            if folder := pointer.read_text("utf-8").strip():
                return surroundings.path(folder) / files[-1].name
    existing = [file for file in files if client.prefers_existing and os.path.exists(file)]
    return (existing or [file for file in files if os.path.isdir(file.parent)] or files[-1:])[0]


def _project_key(folder: Path) -> str:
    """Claude Code files a project under its repository's root, with forward slashes everywhere."""
    roots = (each for each in (folder, *folder.parents) if os.path.exists(each / ".git"))
    return next(roots, folder).as_posix()

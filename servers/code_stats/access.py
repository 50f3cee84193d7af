"""The folder limit. Every path from a client passes through `Access` before anything is read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

HOW_TO_ALLOW = "To allow a folder, open MCP Tray, choose Code Stats and add it to Allowed folders."

# A Windows client with no project open starts its servers in the system's folder or its own.
_PROGRAM_FOLDERS = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_DRIVE_SHELVES = ("/Volumes/", "/media/", "/mnt/", "/run/media/")


class StatsError(Exception):
    """Its text is a sentence for the user."""


def printable(name: object) -> str:
    """A file's name may hold bytes that are not text, which JSON cannot carry."""
    return str(name).encode(errors="replace").decode()


@dataclass(frozen=True)
class Access:
    #: Resolved. Relative paths start at the first, which is the project if there is one.
    roots: tuple[Path, ...]

    @classmethod
    def of(cls, env: Mapping[str, str]) -> "Access":
        chosen = map(os.path.expanduser, env.get("CODE_STATS_FOLDERS", "").split(os.pathsep))
        # A relative entry would mean another folder for each client.
        roots = [_resolved(folder) for folder in chosen if os.path.isabs(folder)]
        start = env.get("CLAUDE_PROJECT_DIR") or os.curdir
        try:
            project = _resolved(start)
            if _is_project(project, env):
                roots.insert(0, project)
        except OSError:
            pass  # The folder is gone, so there is no project.
        return cls(tuple(roots))

    def root_of(self, resolved: Path) -> Path | None:
        """The outermost allowed folder that holds a path."""
        return min((root for root in self.roots if resolved.is_relative_to(root)), default=None)

    def resolve(self, path: str) -> Path:
        """Where a path really leads. A refusal says nothing about what is there."""
        if self.roots and "\0" not in path:
            wanted = self.roots[0] / os.path.expanduser(path)
            # Resolving \\host\share would already send the user's Windows login to that host.
            drives = {root.drive.lower() for root in self.roots}
            if not wanted.drive.startswith("\\\\") or wanted.drive.lower() in drives:
                resolved = _resolved(wanted)
                if self.root_of(resolved):
                    # realpath gives up at a link loop and only tidies the rest, so it turns
                    # `loop/../link` into `link`, unfollowed, which may lead anywhere.
                    if any(map(os.path.islink, (resolved, *resolved.parents))):
                        raise StatsError(f"'{path}' goes through a loop of links. Give a folder.")
                    return resolved
        allowed = ", ".join(map(str, self.roots)) or "none yet"
        raise StatsError(
            printable(
                f"'{path}' is outside the folders that Code Stats may read ({allowed}). "
                + HOW_TO_ALLOW
            )
        )

    def folder(self, path: str) -> Path:
        resolved = self.resolve(path)
        try:
            os.scandir(resolved).close()
        except OSError as error:
            problem = {
                FileNotFoundError: "does not exist",
                NotADirectoryError: "is not a folder",
            }.get(type(error), f"cannot be read ({error.strerror})")
            raise StatsError(
                f"'{path}' {problem}. Give a folder, such as '{printable(self.roots[0])}'."
            ) from error
        return resolved


def _resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _is_project(folder: Path, env: Mapping[str, str]) -> bool:
    home = _resolved(Path.home())
    if any(above.exists() and folder.samefile(above) for above in (home, *home.parents)):
        return False
    if folder == folder.parent or (
        str(folder).startswith(_DRIVE_SHELVES) and os.path.ismount(folder)
    ):
        return False
    programs = (_resolved(env[name]) for name in _PROGRAM_FOLDERS if env.get(name))
    return not any(
        folder.is_relative_to(place) and not folder.is_relative_to(place / "Temp")
        for place in programs
    )

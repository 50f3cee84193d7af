"""The one way in which a client's file is read and written.

Under the client's lock: read, plan, back up, check that the file is still what was read, and swap.
"""

import os
import stat
from collections.abc import Callable
from pathlib import Path

import msgspec

from tray.clients.backups import Action, Backups, Intent
from tray.clients.config import Config, faults_refused
from tray.clients.locations import Target
from tray.clients.locks import locked
from tray.clients.reports import FileRefusal, Outcome
from tray.clients.syntax import Fault
from tray.system.files import remove, write_atomically
from tray.system.home import Home

MAX_BYTES = 64 * 2**20
#: How often an edit starts over because another program wrote the file meanwhile.
TRIES = 3


class Edit(msgspec.Struct, frozen=True):
    intent: Intent
    #: None: the file goes.
    content: bytes | None
    mended: tuple[str, ...]


#: From the file's content, or None if there is no file. None: there is nothing to do.
Plan = Callable[[bytes | None], Edit | None]


class _ChangedMeanwhile(Exception):
    pass


def read_file(path: str) -> bytes | None:
    """None only if there is no such file."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise Fault("it is not an ordinary file")
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Fault(f"it cannot be read ({error.strerror})") from error
    if len(content) > MAX_BYTES:
        raise _too_large()
    return content


def edit_file(home: Home, target: Target, plan: Plan, next_step: str) -> Outcome:
    """A fault of the file is part of the outcome."""
    try:
        with faults_refused(target):
            edit = _carry_out(target, Backups(home), plan)
    except FileRefusal as refusal:
        return Outcome(target.path, refused=refusal.problem)
    return Outcome(target.path, True, edit.mended, next_step) if edit else Outcome(target.path)


def edit_lists(
    home: Home,
    lists: list[Target],
    change: Callable[[Config], bytes],
    action: Action,
    next_step: str,
    server: str = "",
    before_writing: Callable[[], None] = lambda: None,
) -> Outcome:
    """Make `change` to each of one file's lists, with one write and one backup."""
    target = lists[0] if len(lists) == 1 else lists[0].whole_file

    def plan(content: bytes | None) -> Edit | None:
        config = Config(target, content, keep_comments=True)
        after, touched = config.with_lists(lists, change)
        if not touched:
            return None
        before_writing()
        return Edit(Intent(action, server, touched), after, config.mends)

    return edit_file(home, target, plan, next_step)


def _carry_out(target: Target, backups: Backups, plan: Plan) -> Edit | None:
    try:
        with locked(target.path, target.lock):
            for _ in range(TRIES):
                before = read_file(target.path)
                edit = plan(before)
                if edit is None or edit.content == before:
                    return None
                if target.in_project and not os.path.isdir(target.place.project):
                    raise Fault("the project's folder is gone")
                try:
                    with backups.recording(target, edit.intent, edit.mended, before, edit.content):
                        _swap(target.path, before, edit.content)
                except _ChangedMeanwhile:
                    continue
                return edit
    except OSError as error:
        raise Fault(f"it cannot be written ({error.strerror})") from error
    raise Fault("another program keeps changing it, so try again in a moment")


def _swap(path: str, before: bytes | None, after: bytes | None) -> None:
    def check_unchanged() -> None:
        if read_file(path) != before:
            raise _ChangedMeanwhile

    check_unchanged()
    # A swap needs only the folder's permission, and would pass over the file's own.
    if before is not None and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise Fault("it is read-only")
    if after is None:
        remove(Path(os.path.realpath(path)), last_check=check_unchanged)
    elif len(after) > MAX_BYTES:
        raise _too_large()
    else:
        write_atomically(Path(path), after, last_check=check_unchanged)


def _too_large() -> Fault:
    return Fault(f"it is past the limit of {MAX_BYTES // 2**20} MiB")

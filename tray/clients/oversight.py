"""Looking over all of one user's config files. Every method may block."""

import contextlib
from typing import TYPE_CHECKING

import msgspec

from tray.clients.approval import unapproved
from tray.clients.backups import Backups, Change
from tray.clients.guard import Guard
from tray.clients.history import History
from tray.clients.locations import Surroundings, Target, locate
from tray.clients.moving import mend_entries
from tray.clients.registry import Registry
from tray.clients.reports import Listing, Place
from tray.system.errors import Refusal
from tray.system.home import Home

if TYPE_CHECKING:
    import psutil


class Oversight:
    def __init__(self, home: Home, surroundings: Surroundings) -> None:
        self._home = home
        self._surroundings = surroundings
        self.registry = Registry(home, surroundings)
        self.history = History(home)
        self.desktop = locate(Place("claude-desktop"), surroundings)

    def files(self) -> list[Target]:
        """A target for each file. Claude Code's private lists are inside its own."""
        return [target for target in self.registry.targets() if not target.place.local]

    def guard(self, place: Place) -> Guard:
        whole_file = Place(place.client) if place.local else place
        return Guard(self._home, locate(whole_file, self._surroundings))

    def review(self, target: Target, unread: list[Change], has_quit: bool = False) -> str:
        """A file that we cannot keep a copy of must not stop the others from being looked at."""
        with contextlib.suppress(OSError, Refusal):
            return Guard(self._home, target).review(unread, has_quit)
        return ""

    def running_desktop(self) -> "psutil.Process | None":
        """None too if we have never changed its file, since then it is of no concern."""
        if not any(it.target == self.desktop for it in Backups(self._home).changes()):
            return None
        from tray.clients.running import running_desktop

        return running_desktop(self.desktop.path)

    def changes_since(self, desktop: "psutil.Process | None") -> list[Change]:
        """Our changes to Claude Desktop's file since that process read it, newest first."""
        changes = Backups(self._home).changes() if desktop else []
        began = desktop.create_time() if desktop else 0
        return [it for it in changes if it.target == self.desktop and it.time > began]

    def listings(self) -> tuple[Listing, ...]:
        return tuple(map(self._completed, self.registry.listings()))

    def mend_moved_entries(self) -> list[str]:
        """Returns sentences for the user."""
        outcomes = ((it, mend_entries(self._home, it)) for it in self.registry.targets())
        return [
            f"MCP Tray has moved, so its entries in {target.client.title} were updated. "
            f"{outcome.next_step}".strip()
            for target, outcome in outcomes
            if outcome.changed
        ]

    def _completed(self, listing: Listing) -> Listing:
        target = locate(listing.place, self._surroundings)
        asking = unapproved(target, list(listing.servers.values()), self._surroundings)
        waiting = {
            server: "Approve it in Claude Code"
            for server, entry in listing.servers.items()
            if entry in asking
        }
        if target == self.desktop:
            for change in self.changes_since(self.running_desktop()):
                touched = [it for it, entry in listing.servers.items() if entry in change.written]
                for server in filter(None, [*touched, change.intent.server]):
                    waiting[server] = "Reopen Claude Desktop to finish"
        loss = None if target.place.local else Guard(self._home, target).loss
        return msgspec.structs.replace(listing, loss=loss, waiting=waiting)

"""Named calls, in one file for all servers. These block, so they run in the background."""

from pathlib import Path
from typing import Any

import msgspec

from tray.catalog.stored import StoredFile
from tray.system.home import Home
from tray.ui.inspector.offers import Kind

FORMAT = 1


class Saved(msgspec.Struct, frozen=True):
    kind: Kind
    target: str
    arguments: dict[str, Any]


class SavedCalls:
    def __init__(self, home: Home) -> None:
        self._file = StoredFile(
            Path(home / "saved-calls.json"), dict[str, dict[str, Saved]], FORMAT
        )

    def change(self, server: str, changes: dict[str, Saved | None]) -> dict[str, Saved]:
        """None deletes a name. Gives all of the server's calls."""
        stored = self._file.load() or {}
        merged = {**stored.get(server, {}), **changes}
        stored[server] = {name: call for name, call in merged.items() if call}
        if changes:
            self._file.save(stored)
        return stored[server]

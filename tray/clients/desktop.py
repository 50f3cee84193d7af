"""A running Claude Desktop, which holds its config in memory and writes it out whole."""

import contextlib
import os
import re
from typing import TYPE_CHECKING

from tray.clients.backups import Backups, Change
from tray.clients.registry import Registry

if TYPE_CHECKING:
    import psutil

# By the program's path, since Claude Code is called `claude` too.
_PROGRAM = re.compile(
    r"/Claude\.app/Contents/MacOS/Claude$"
    r"|\\(AnthropicClaude|WindowsApps\\Claude_[^\\]+)\\(app[^\\]*\\)?claude\.exe$"
    r"|/claude-desktop(/.*)?$",
    re.IGNORECASE,
)


def running(registry: Registry) -> "psutil.Process | None":
    """Its oldest process. None too if we have never changed its file: then it is of no concern."""
    if not any(it.target == registry.desktop for it in Backups(registry.home).changes()):
        return None
    import psutil

    found = []
    for process in psutil.process_iter():
        # For some processes on Windows, psutil passes on the system's own error.
        with contextlib.suppress(psutil.Error, OSError):
            if _PROGRAM.search(process.exe()) and _may_read(process, registry.desktop.path):
                found.append((process.create_time(), process.pid, process))
    return min(found)[2] if found else None


def changes_since(registry: Registry, process: "psutil.Process | None") -> list[Change]:
    """Our changes to its file since that process read it, newest first."""
    if not process:
        return []
    changes, began = Backups(registry.home).changes(), process.create_time()
    return [it for it in changes if it.target == registry.desktop and it.time > began]


def _may_read(process: "psutil.Process", path: str) -> bool:
    """Not another account's: that one's environment is closed to us, or names another home."""
    env = process.environ()
    folders = filter(None, map(env.get, ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "APPDATA")))
    # Chromium overwrites its environment with its title, which leaves none to go by.
    homes = [os.path.join(folder, "") for folder in folders]
    return not homes or path.startswith(tuple(homes))

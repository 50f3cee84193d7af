"""Finding a running Claude Desktop, which holds its config in memory and writes it out whole."""

import contextlib
import os
import re

import psutil

# By the program's path, since Claude Code is called `claude` too.
_PROGRAM = re.compile(
    r"/Claude\.app/Contents/MacOS/Claude$"
    r"|\\(AnthropicClaude|WindowsApps\\Claude_[^\\]+)\\(app[^\\]*\\)?claude\.exe$"
    r"|/claude-desktop(/.*)?$",
    re.IGNORECASE,
)


def running_desktop(path: str) -> psutil.Process | None:
    """The oldest process of the Claude Desktop that reads the config at `path`."""
    found = []
    for process in psutil.process_iter():
        # For some processes on Windows, psutil passes on the system's own error.
        with contextlib.suppress(psutil.Error, OSError):
            if _PROGRAM.search(process.exe()) and _may_read(process, path):
                found.append((process.create_time(), process.pid, process))
    return min(found)[2] if found else None


def _may_read(process: psutil.Process, path: str) -> bool:
    """Not another account's: that one's environment is closed to us, or names another home."""
    env = process.environ()
    folders = filter(None, map(env.get, ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "APPDATA")))
    # Chromium overwrites its environment with its title, which leaves none to go by.
    homes = [os.path.join(folder, "") for folder in folders]
    return not homes or path.startswith(tuple(homes))

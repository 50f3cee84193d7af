"""Where a server's recordings are kept, and which one belongs to a connection."""

import asyncio
import collections
import contextlib
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import tray
from tray.catalog.definition import Definition
from tray.catalog.stored import StoredFile
from tray.engine.launch import Origin
from tray.protocol.messages import Message
from tray.protocol.recording import Recording, client_of, digest
from tray.system.errors import Refusal
from tray.system.files import signature
from tray.system.home import Home

FORMAT = 1
#: For each server. There is one for each client and project.
KEPT = 32
#: An opening brings several answers, which then share one write.
SAVE_SECONDS = 0.2

# Variables that differ at each launch of a client, and say nothing about what a server should do.
_VOLATILE = """
    _ OLDPWD SHLVL CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SSE_PORT CLAUDE_PID
    CLAUDE_CODE_CHILD_NOTES_DIR CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS
    TERM_SESSION_ID ITERM_SESSION_ID WT_SESSION WINDOWID TMUX TMUX_PANE GNOME_TERMINAL_SCREEN
    VSCODE_PID VSCODE_IPC_HOOK VSCODE_IPC_HOOK_CLI VSCODE_GIT_IPC_HANDLE CURSOR_TRACE_ID
    SSH_CLIENT SSH_CONNECTION SSH_TTY SECURITYSESSIONID XPC_SERVICE_NAME
    INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID GIO_LAUNCHED_DESKTOP_FILE_PID
    DESKTOP_STARTUP_ID XDG_ACTIVATION_TOKEN
"""
VOLATILE = frozenset(_VOLATILE.split())


def signatures(paths: Iterable[str]) -> dict[str, tuple[int, ...]]:
    return {path: signature(path) for path in paths}


class Recordings:
    def __init__(self, home: Home, server: str) -> None:
        self._folder = Path(home / "recordings", server)
        self._secrets = home.secrets(server)
        self._loaded: collections.OrderedDict[str, Recording] = collections.OrderedDict()
        self._unsaved: set[str] = set()

    def key_for(self, definition: Definition, origin: Origin, first_request: Message) -> str:
        """From all that can change a server's answers, but for its files: those are inside."""
        env = {name: value for name, value in origin.env.items() if name not in VOLATILE}
        # Storing a secret rewrites that file, so its signature stands for them all.
        surroundings = ascii([sorted(env.items()), origin.cwd, signature(self._secrets)])
        ours = [tray.__version__, ascii(sys.executable)]
        return digest(definition, surroundings, ours, client_of(first_request))

    def get(self, key: str) -> Recording:
        """An empty one if there is none, or if the server's files have changed since."""
        recording = self._loaded.pop(key, None)
        with contextlib.suppress(Refusal):
            recording = recording or self._file(key).load()
        if not recording or recording.files != signatures(recording.files):
            recording = Recording()
        self._loaded[key] = recording
        if len(self._loaded) > KEPT:
            self._loaded.popitem(last=False)
        return recording

    def save_soon(self, key: str) -> None:
        if not self._unsaved:
            asyncio.get_running_loop().call_later(SAVE_SECONDS, self.save)
        self._unsaved.add(key)

    def save(self) -> None:
        unsaved, self._unsaved = self._unsaved, set()
        with contextlib.suppress(Refusal, OSError, UnicodeError):  # The server can be asked again.
            for key in unsaved & self._loaded.keys():
                self._file(key).save(self._loaded[key])
            if unsaved:
                for path in sorted(self._folder.iterdir(), key=os.path.getmtime)[:-KEPT]:
                    path.unlink()

    def forget(self) -> None:
        self._loaded.clear()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _file(self, key: str) -> StoredFile[Recording]:
        return StoredFile(self._folder / f"{key}.json", Recording, FORMAT, durable=False)

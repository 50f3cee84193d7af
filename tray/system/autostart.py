"""Starting at login. The system's own entry is the only record of whether that is on."""

import abc
import contextlib
import os
import plistlib
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.parsers.expat import ExpatError

from tray.system.errors import Refusal
from tray.system.files import write_atomically
from tray.system.home import Home
from tray.system.launcher import APP_NAME, BUNDLE_ID, desktop_entry
from tray.system.program import window_command

LAUNCHCTL_SECONDS = 5
#: Windows does not run a longer command from the Run key.
RUN_CHARACTERS = 260


class LoginItem(abc.ABC):
    """Every call may wait for the disk, and may raise a `Refusal`."""

    def __init__(self, command: list[str]) -> None:
        self.command = command

    def is_on(self) -> bool:
        with _explained():
            return self._is_ours(self._stored()) and not self._is_barred()

    def switch(self, on: bool) -> None:
        with _explained():
            if on:
                self._store()
                self._unbar()
            elif self._is_ours(self._stored()):
                self._remove()

    def mend(self) -> None:
        """Follow a program that has moved. One that is still there is another installation."""
        with _explained():
            stored = self._stored()
            if self._is_ours(stored) and not os.path.exists(stored[0]) and not self._is_barred():
                self._store()

    def _is_ours(self, stored: list[str]) -> bool:
        """The command ends in `--home DIR --login`, and another home is another app."""
        return stored[-3:] == self.command[-3:]

    @abc.abstractmethod
    def _stored(self) -> list[str]:
        """The entry's command. Empty: there is none that we can read."""

    @abc.abstractmethod
    def _store(self) -> None: ...

    @abc.abstractmethod
    def _remove(self) -> None: ...

    @abc.abstractmethod
    def _is_barred(self) -> bool:
        """The user has switched it off in the system's settings, which leave the entry there."""

    @abc.abstractmethod
    def _unbar(self) -> None: ...


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, subprocess.SubprocessError) as error:
        raise Refusal(f"The entry that starts MCP Tray at login cannot be used: {error}") from error


class AutostartFile(LoginItem):
    """Linux, by the freedesktop.org autostart specification."""

    _BARS = (("Hidden", "true"), ("X-GNOME-Autostart-enabled", "false"))
    _ESCAPES = {"\\\\": "\\", r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\s": " ", "%%": "%"}

    @property
    def path(self) -> Path:
        config = os.environ.get("XDG_CONFIG_HOME", "")
        folder = Path(config) if os.path.isabs(config) else Path.home() / ".config"
        return folder / "autostart" / "mcp-tray.desktop"

    def _keys(self) -> dict[str, str]:
        try:
            text = self.path.read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return {}
        return dict(re.findall(r"^([\w-]+) *= *(.*?) *$", text, re.MULTILINE))

    def _stored(self) -> list[str]:
        line = self._keys().get("Exec", "")
        line = re.sub(r"\\[\\nrts]|%%", lambda it: self._ESCAPES[it[0]], line)
        found = re.findall(r'"((?:\\.|[^"\\])*)"|([^ ]+)', line)
        words = [bare or re.sub(r"\\(.)", r"\1", quoted) for quoted, bare in found]
        # `desktop_entry` starts a program with an awkward path through the shell.
        return words[3:] if words[:2] == ["/bin/sh", "-c"] else words

    def _store(self) -> None:
        write_atomically(self.path, desktop_entry(self.command).encode())

    def _remove(self) -> None:
        self.path.unlink()

    def _is_barred(self) -> bool:
        return not self._keys().items().isdisjoint(self._BARS)

    def _unbar(self) -> None:
        """The bar was a line of the file that has just been replaced."""


class LaunchAgent(LoginItem):
    """macOS."""

    @property
    def path(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{BUNDLE_ID}.plist"

    def _stored(self) -> list[str]:
        try:
            return list(plistlib.loads(self.path.read_bytes())["ProgramArguments"])
        except (FileNotFoundError, ValueError, ExpatError, LookupError, TypeError):
            return []

    def _store(self) -> None:
        agent = {
            "Label": BUNDLE_ID,
            "ProgramArguments": self.command,
            "RunAtLoad": True,
            # Otherwise launchd throttles it, and with it the engine and every server.
            "ProcessType": "Interactive",
            # Servers in use outlive the window.
            "AbandonProcessGroup": True,
            "AssociatedBundleIdentifiers": [BUNDLE_ID],
        }
        write_atomically(self.path, plistlib.dumps(agent))

    def _remove(self) -> None:
        self.path.unlink()

    def _is_barred(self) -> bool:
        barred = rf'"{re.escape(BUNDLE_ID)}" => (disabled|true)'
        return bool(re.search(barred, self._launchctl("print-disabled")))

    def _unbar(self) -> None:
        self._launchctl("enable", f"/{BUNDLE_ID}")

    def _launchctl(self, verb: str, service: str = "") -> str:
        if sys.platform == "win32":
            raise NotImplementedError
        command = ["launchctl", verb, f"gui/{os.getuid()}{service}"]
        done = subprocess.run(command, capture_output=True, timeout=LAUNCHCTL_SECONDS)
        return done.stdout.decode(errors="replace")


if sys.platform == "win32":
    import winreg

    class RunValue(LoginItem):
        """Windows."""

        base = r"Software\Microsoft\Windows\CurrentVersion"
        _RUN, _APPROVED = "Run", r"Explorer\StartupApproved\Run"

        def _read(self, name: str) -> object:
            try:
                with winreg.OpenKey(winreg.HKEY_CURRENT_USER, rf"{self.base}\{name}") as key:
                    return winreg.QueryValueEx(key, APP_NAME)[0]
            except FileNotFoundError:
                return None

        def _open(self, name: str) -> winreg.HKEYType:
            return winreg.CreateKey(winreg.HKEY_CURRENT_USER, rf"{self.base}\{name}")

        def _delete(self, name: str) -> None:
            if self._read(name) is not None:
                with self._open(name) as key:
                    winreg.DeleteValue(key, APP_NAME)

        def _stored(self) -> list[str]:
            # No path holds a quotation mark.
            found = re.findall(r'"([^"]*)"|([^ ]+)', str(self._read(self._RUN) or ""))
            return [quoted or bare for quoted, bare in found]

        def _store(self) -> None:
            line = f'"{self.command[0]}" {subprocess.list2cmdline(self.command[1:])}'
            if len(line) > RUN_CHARACTERS:
                raise Refusal("MCP Tray's path is too long for Windows to start it at login.")
            with self._open(self._RUN) as key:
                winreg.SetValueEx(key, APP_NAME, 0, winreg.REG_SZ, line)

        def _remove(self) -> None:
            self._delete(self._RUN)

        def _is_barred(self) -> bool:
            # Task Manager's mark.
            mark = self._read(self._APPROVED)
            return isinstance(mark, bytes) and bool(mark and mark[0] % 2)

        def _unbar(self) -> None:
            self._delete(self._APPROVED)


def login_item(home: Home) -> LoginItem:
    command = [*window_command(home), "--login"]
    if sys.platform == "win32":
        return RunValue(command)
    return LaunchAgent(command) if sys.platform == "darwin" else AutostartFile(command)

"""The system's keychain. Every call may block, even on a dialog: use a thread.

On Linux it is reached through the desktop session's bus, whose address a client may have stripped
from the environment that the engine was started in. So each call says which bus to use.
"""

import contextlib
import itertools
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from tray.system.errors import Refusal

SERVICE = "MCP Tray"
_BUS = "DBUS_SESSION_BUS_ADDRESS"

_one_at_a_time = threading.Lock()


class KeychainRefusal(Refusal):
    """It is locked, or out of reach."""


class NoKeychain(KeychainRefusal):
    def __init__(self) -> None:
        super().__init__("The keychain cannot be reached. Open MCP Tray, and try again.")


class InPieces:
    """A keychain that takes long values, over Windows's, which takes 1,280 UTF-16 units."""

    #: A character is at most two units. The last piece is shorter, even if that makes it empty.
    CHARACTERS = 640

    def __init__(self, keyring: Any) -> None:
        self._keyring = keyring

    def get_password(self, service: str, account: str) -> str | None:
        pieces = list(self._stored(service, account).values())
        return "".join(pieces) if pieces and len(pieces[-1]) < self.CHARACTERS else None

    def set_password(self, service: str, account: str, value: str) -> None:
        starts = range(0, len(value) + 1, self.CHARACTERS)
        for name, start in zip(self._names(account), starts, strict=False):
            self._keyring.set_password(service, name, value[start : start + self.CHARACTERS])

    def delete_password(self, service: str, account: str) -> None:
        for name in self._stored(service, account):
            self._keyring.delete_password(service, name)

    def _stored(self, service: str, account: str) -> dict[str, str]:
        pieces = {}
        for name in self._names(account):
            if (piece := self._keyring.get_password(service, name)) is None:
                break
            pieces[name] = piece
            if len(piece) < self.CHARACTERS:
                break
        return pieces

    def _names(self, account: str) -> Iterator[str]:
        yield account
        yield from (f"{account} part {number}" for number in itertools.count(2))


def session_bus(env: Mapping[str, str]) -> str:
    """Empty if that environment shows none."""
    socket = os.path.join(env.get("XDG_RUNTIME_DIR", ""), "bus")
    has_socket = os.path.isabs(socket) and os.path.exists(socket)
    return env.get(_BUS) or (f"unix:path={socket}" if has_socket else "")


def usual_bus() -> str:
    """Where systemd puts it."""
    if sys.platform != "linux":
        return ""
    return session_bus({"XDG_RUNTIME_DIR": f"/run/user/{os.getuid()}"})


def fetch(bus: str, account: str) -> str | None:
    with _keychain(bus) as keyring:
        value: str | None = keyring.get_password(SERVICE, account)
    return value


def deposit(bus: str, account: str, value: str) -> None:
    with _keychain(bus) as keyring:
        keyring.set_password(SERVICE, account, value)


def discard(bus: str, account: str) -> None:
    with _keychain(bus) as keyring:
        keyring.delete_password(SERVICE, account)


@contextlib.contextmanager
def _keychain(bus: str) -> Iterator[Any]:
    import keyring.core  # Slow and large, and most servers have no secrets.
    import keyring.errors

    with _one_at_a_time:
        os.environ.pop(_BUS, None)
        if bus:
            os.environ[_BUS] = bus
        try:
            keyring.core.init_backend()  # Which one works depends on the bus.
            yield InPieces(keyring) if sys.platform == "win32" else keyring
        except keyring.errors.NoKeyringError as error:
            raise NoKeychain from error
        except Exception as error:  # Each system's back end raises its own kinds.
            raise KeychainRefusal(
                "The keychain is locked, or refused MCP Tray. Unlock it, and try again."
            ) from error

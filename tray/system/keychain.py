"""The system's keychain. Every call may block, even on a dialog: use a thread.

On Linux it is reached through the desktop session's bus, whose address a client may have stripped
from the environment that the engine was started in. So each call says which bus to use.
"""

import contextlib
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
            yield keyring
        except keyring.errors.NoKeyringError as error:
            raise NoKeychain from error
        except Exception as error:  # Each system's back end raises its own kinds.
            raise KeychainRefusal(
                "The keychain is locked, or refused MCP Tray. Unlock it, and try again."
            ) from error

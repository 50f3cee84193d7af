"""Servers' secrets: in the system's keychain or, where there is none, in a private file.

The file says where each secret went. So a keychain that is locked or out of reach is an error,
and is never mistaken for one that has no such secret. Every call may block: use a thread.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec

from tray.catalog.stored import StoredFile
from tray.system.errors import Refusal
from tray.system.home import Home

FORMAT = 1
SERVICE = "MCP Tray"


class _Place(msgspec.Struct, frozen=True, omit_defaults=True):
    #: The keychain's name for it, or else its value.
    account: str = ""
    value: str = ""


_Places = dict[str, _Place]


class Secrets:
    def __init__(self, home: Home) -> None:
        self._folder = Path(home / "secrets")
        self._lock = threading.Lock()

    def read(self, server: str, names: Collection[str]) -> dict[str, str]:
        """Those that have a value."""
        places = self._file(server).load() or {}
        values = {name: _fetch(places[name]) for name in names if name in places}
        return {name: value for name, value in values.items() if value is not None}

    def store(self, server: str, values: dict[str, str]) -> None:
        new = {name: _deposit(f"{server} {name}", value) for name, value in values.items()}
        self._change(server, lambda places: places | new)

    def keep_only(self, server: str, names: Collection[str]) -> None:
        self._change(server, lambda places: {it: places[it] for it in names if it in places})

    def _change(self, server: str, change: Callable[[_Places], _Places]) -> None:
        with self._lock:
            file = self._file(server)
            old = file.load() or {}
            if (new := change(old)) != old:
                file.save(new)
        for place in set(old.values()) - set(new.values()):
            if place.account:
                with contextlib.suppress(Refusal), _keychain() as keychain:
                    keychain.delete_password(SERVICE, place.account)

    def _file(self, server: str) -> StoredFile[_Places]:
        return StoredFile(self._folder / f"{server}.json", _Places, FORMAT)


def _fetch(place: _Place) -> str | None:
    if not place.account:
        return place.value
    with _keychain() as keychain:
        value: str | None = keychain.get_password(SERVICE, place.account)
    return value


def _deposit(label: str, value: str) -> _Place:
    from keyring.errors import NoKeyringError

    # A new name each time, so that the old value stands until the file points away from it.
    account = f"{label} {os.urandom(4).hex()}"
    with _keychain() as keychain:
        try:
            keychain.set_password(SERVICE, account, value)
        except NoKeyringError:
            return _Place(value=value)
    return _Place(account=account)


@contextlib.contextmanager
def _keychain() -> Iterator[Any]:
    import keyring  # Slow and large, and most servers have no secrets.

    try:
        yield keyring
    except Exception as error:  # Each system's back end raises its own kinds.
        raise Refusal(
            "The keychain is locked or cannot be reached. Unlock it, and try again."
        ) from error

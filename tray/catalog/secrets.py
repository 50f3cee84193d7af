"""Servers' secrets: in the system's keychain or, where there is none, in a private file.

The file says where each secret went. So a keychain that is locked or out of reach is an error,
and is never mistaken for one that has no such secret. Use a thread for all but `are_in_file`.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

import msgspec

from tray.catalog.stored import StoredFile
from tray.system import keychain
from tray.system.errors import Refusal
from tray.system.home import Home

FORMAT = 1


class _Place(msgspec.Struct, frozen=True, omit_defaults=True):
    #: The keychain's name for it, and on Linux the bus that led there; or else its value.
    account: str = ""
    bus: str = ""
    value: str = ""


_Places = dict[str, _Place]


class Secrets:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._bus = keychain.session_bus(os.environ)

    def notice(self, env: Mapping[str, str]) -> None:
        """Learn the way to the keychain from the environment of a window or a command."""
        self._bus = keychain.session_bus(env) or self._bus

    def read(self, server: str, names: Collection[str]) -> dict[str, str]:
        """Those that have a value."""
        places = self._file(server).load() or {}
        values = {name: self._fetch(places[name]) for name in names if name in places}
        return {name: value for name, value in values.items() if value is not None}

    def are_in_file(self, server: str) -> bool:
        with contextlib.suppress(Refusal):
            return any(not place.account for place in (self._file(server).load() or {}).values())
        return False

    def store(self, server: str, values: dict[str, str]) -> None:
        new = {name: self._deposit(f"{server} {name}", value) for name, value in values.items()}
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
                with contextlib.suppress(Refusal):
                    keychain.discard(self._bus or place.bus, place.account)

    def _fetch(self, place: _Place) -> str | None:
        if not place.account:
            return place.value
        for bus in self._ways_to(place):
            with contextlib.suppress(keychain.NoKeychain):
                return keychain.fetch(bus, place.account)
        raise keychain.NoKeychain

    def _ways_to(self, place: _Place) -> Iterator[str]:
        """Any of them may be of a desktop session that has ended."""
        buses = filter(None, [self._bus, place.bus, keychain.usual_bus()])
        return iter(dict.fromkeys(buses) or [""])

    def _deposit(self, label: str, value: str) -> _Place:
        # A new name each time, so that the old value stands until the file points away from it.
        place = _Place(account=f"{label} {os.urandom(4).hex()}", bus=self._bus)
        try:
            keychain.deposit(place.bus, place.account, value)
        except keychain.NoKeychain:
            return _Place(value=value)
        return place

    def _file(self, server: str) -> StoredFile[_Places]:
        return StoredFile(Path(self._home.secrets(server)), _Places, FORMAT)

import os
from pathlib import Path

import pytest

from tray.clients.listings import listings
from tray.clients.locations import Surroundings, locate
from tray.clients.registration import register, unregister
from tray.clients.registry import Registry
from tray.clients.reports import Place
from tray.system.home import Home

CONFIGS = Path(__file__).with_name("configs")


class Desk:
    """One user's clients, without an engine."""

    def __init__(self, folder, **env):
        self.home = Home(str(folder / ".mcp-tray"))
        platform, variable = ("win32", "USERPROFILE") if os.name == "nt" else ("linux", "HOME")
        self.surroundings = Surroundings(platform, {variable: str(folder), **env}, str(folder))
        self.registry = Registry(self.home, self.surroundings)

    def file(self, client, content=None):
        """The client's file, with these bytes or those of the sample of this name."""
        path = Path(locate(Place(client), self.surroundings).path)
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            is_name = isinstance(content, str)
            path.write_bytes((CONFIGS / content).read_bytes() if is_name else content)
        return path

    def register(self, client, server="notes", *, entry="", repair=False, **place):
        return register(self.registry, server, Place(client, **place), entry, repair=repair)

    def unregister(self, client, server="notes", **place):
        return unregister(self.home, self.registry.locate(Place(client, **place)), server)

    def listings(self):
        return listings(self.registry)

    def listing(self, client, **place):
        return next(e for e in self.listings() if e.place == Place(client, **place))


@pytest.fixture
def desk(user_home):
    return Desk(user_home)

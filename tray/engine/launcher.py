"""Gathering what a launch depends on: secrets, the login shell's PATH, a folder for data."""

import asyncio
import os

from msgspec.structs import replace

from tray.catalog.definition import Definition
from tray.catalog.secrets import Secrets
from tray.engine.launch import Launch, Origin, plan_launch
from tray.system.errors import Refusal
from tray.system.home import Home
from tray.system.login_shell import login_path


class MissingSecret(Refusal):
    def __init__(self, name: str) -> None:
        super().__init__(f"The secret {name} has no value yet.")
        self.name = name


class Launcher:
    def __init__(self, home: Home, unsaved: dict[str, str] | None = None) -> None:
        """`unsaved` holds the secrets of a server that is only being tried."""
        self._home = home
        self._unsaved = unsaved or {}
        self.secrets = Secrets(home)
        #: Of the latest window or command. A client's may lack the way to the screen.
        self.desktop: dict[str, str] = {}
        self._login_path: asyncio.Task[list[str]] | None = None

    def notice(self, front_end: Origin) -> None:
        self.secrets.notice(front_end.env)
        self.desktop = front_end.env

    def forget_login_path(self) -> None:
        """The user may have installed something since the shell was asked."""
        if self._login_path and self._login_path.done():
            self._login_path = None

    async def locate(self, definition: Definition, origin: Origin) -> Launch:
        """Of its command alone, so that no secret is read and no slot needs filling."""
        bare = replace(definition, args=(), secrets=(), slots=(), cwd="")
        return await self.prepare(bare, origin)

    async def prepare(self, definition: Definition, origin: Origin) -> Launch:
        name = definition.name
        secrets = dict(self._unsaved)
        if saved := [variable for variable in definition.secrets if variable not in secrets]:
            secrets |= await asyncio.to_thread(self.secrets.read, name, saved)
        for variable in definition.secrets:
            if variable not in secrets:
                raise MissingSecret(variable)
        folders = []
        if definition.source == "bundled":
            os.makedirs(self._home.data(name), exist_ok=True)
        elif not definition.url:
            # From the system's own PATH, or it would hand one client's folders on to the others.
            env = {**os.environ, "PATH": os.defpath}
            self._login_path = self._login_path or asyncio.create_task(login_path(env))
            folders = await asyncio.shield(self._login_path)
        return plan_launch(definition, origin, secrets, folders, self._home.data(name))

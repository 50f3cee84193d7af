"""Which servers have an address, on which port and with which tokens; and keeping them served.

A token is a secret like any other. Requests are checked against its digest, which is stored beside
the port, so an address works while the keychain is locked.
"""

import asyncio
import hashlib
import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import msgspec

from tray.catalog import web
from tray.catalog.stored import StoredFile
from tray.control.address import Access
from tray.engine.address.port import HOST, free_port, listen_on
from tray.engine.server import Server
from tray.system.errors import Refusal

if TYPE_CHECKING:
    from tray.engine.address.front import Front
    from tray.engine.core import Engine

FORMAT = 1
TOKEN_BYTES = 32
#: Between tries at a port that is taken.
RETRY_SECONDS = 5.0
_TOKEN = "token"


class _Stored(msgspec.Struct, frozen=True):
    #: It stays while every address is off, so that one comes back where it was.
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] = 0
    #: Of each token, by the server's name.
    digests: dict[str, str] = {}


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def path_of(name: str) -> str:
    return f"/{name}/mcp"


class Addresses:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._vault = engine.launcher.secrets
        self._file = StoredFile(Path(engine.home / "addresses.json"), _Stored, FORMAT)
        self._stored = _Stored()
        self._front: Front | None = None
        self._settling = asyncio.Lock()
        self._retry: asyncio.TimerHandle | None = None
        #: Why nothing answers at the addresses that are on.
        self.trouble = ""

    @property
    def urls(self) -> dict[str, str]:
        port = self._stored.port
        return {name: f"http://{HOST}:{port}{path_of(name)}" for name in self._stored.digests}

    def leads_to(self, server: Server, url: str) -> bool:
        """Whether `url` is that server's own address, or comes to it by way of other servers'."""
        for _ in self._stored.digests:
            is_ours = web.is_loopback(url) and web.host_of(url).endswith(f":{self._stored.port}")
            paths = {path_of(name): name for name in self._stored.digests}
            if not (is_ours and (name := paths.get(urlsplit(url).path))):
                return False
            if name == server.name:
                return True
            url = self._engine.server(name).definition.url
        return False

    def start(self) -> None:
        """Serve what the last engine did."""
        try:
            stored = self._file.load() or self._stored
            # A server whose file has gone must not leave its token to the next of that name.
            digests = {k: v for k, v in stored.digests.items() if k in self._engine.servers}
            self._stored = _Stored(stored.port, digests)
            if self._stored != stored:
                self._file.save(self._stored)
        except Refusal as refusal:
            self._engine.report("addresses", str(refusal))
        if self._stored.digests:
            self._settle_soon()

    async def stop(self) -> None:
        """Take no more connections, and wait for the last answers to leave."""
        if front := self._front:
            self._front = None
            await front.stop()

    # Hold `engine.editing` for these.

    async def open(self, server: Server, renew: bool) -> Access:
        name = server.name
        if renew or name not in self._stored.digests:
            token = await self._issue(server)
        else:
            found = await asyncio.to_thread(self._vault.read, _vault_name(name), [_TOKEN])
            token = found.get(_TOKEN, "")
            if digest_of(token) != self._stored.digests[name]:
                raise Refusal(f"The token of “{server.label}” has gone from its store. Renew it.")
        await self._settle()
        return Access(self.urls[name], token, self.trouble)

    async def close(self, server: Server) -> None:
        if server.name in self._stored.digests:
            digests = {k: v for k, v in self._stored.digests.items() if k != server.name}
            await self._save(_Stored(self._stored.port, digests))
            server.journal.note("Turned its address off.")
            await self._settle()
            await asyncio.to_thread(self._vault.keep_only, _vault_name(server.name), ())

    async def move(self) -> None:
        """Clients have been sending their tokens to whatever took the old port."""
        for name in self._stored.digests:
            await self._issue(self._engine.server(name))
        await self._save(_Stored(free_port(), self._stored.digests))
        await self._settle()

    # Inside.

    async def _issue(self, server: Server) -> str:
        stored, token = self._stored, os.urandom(TOKEN_BYTES).hex()
        port = stored.port or free_port()
        await asyncio.to_thread(self._vault.store, _vault_name(server.name), {_TOKEN: token})
        await self._save(_Stored(port, stored.digests | {server.name: digest_of(token)}))
        was_on = server.name in stored.digests
        server.journal.note("Renewed its address's token." if was_on else "Turned its address on.")
        return token

    async def _save(self, stored: _Stored) -> None:
        await asyncio.to_thread(self._file.save, stored)
        self._stored = stored
        self._admit()
        self._engine.report("addresses", "")
        self._engine.changed()

    def _admit(self) -> None:
        if self._front:
            self._front.admit(self._stored.digests)

    def _settle_soon(self) -> None:
        self._engine.hold_for(self._settle())

    async def _settle(self) -> None:
        """Listen if any address is on, and otherwise not."""
        async with self._settling:
            if self._retry:
                self._retry.cancel()
            is_wanted = bool(self._stored.digests) and not self._engine.ending.is_set()
            if self._front and not (is_wanted and self._front.port == self._stored.port):
                await self.stop()
            self.trouble = await self._listen() if is_wanted and not self._front else ""
            self._engine.report("port", self.trouble)
            (self._engine.hold if is_wanted else self._engine.release)(self)

    async def _listen(self) -> str:
        port = self._stored.port
        try:
            listener = listen_on(port)  # First: clients that come during the import then wait.
        except OSError as error:
            self._retry = asyncio.get_running_loop().call_later(RETRY_SECONDS, self._settle_soon)
            return (
                f"Servers' addresses do not answer, because MCP Tray cannot have port {port} "
                f"({error.strerror}). It keeps trying. Close the program that has the port, or "
                "choose “Use another port” on the server's Overview (mcp-tray url NAME --new-port)."
            )
        # The SDK takes a second. Its top comes first, to wait for any thread that has begun on it.
        await asyncio.to_thread(importlib.import_module, "mcp")
        front = await asyncio.to_thread(importlib.import_module, "tray.engine.address.front")
        self._front = front.Front(self._engine, listener)
        self._admit()
        return ""


def _vault_name(name: str) -> str:
    """No server's name has a dot."""
    return f"{name}.address"

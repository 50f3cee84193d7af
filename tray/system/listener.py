"""The engine's end of the private socket. Only the holder of the engine's lock may listen."""

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from tray.system import channel
from tray.system.home import Home

Factory = Callable[[], asyncio.Protocol]

if sys.platform == "win32":
    from typing import cast

    from tray.system.files import remove, write_atomically

    class _Door(asyncio.Protocol):
        """Other accounts may open a pipe to read it. They hear nothing, and never become a peer."""

        def __init__(self, word: bytes, reply: bytes, factory: Factory) -> None:
            self._word = word
            self._reply = reply
            self._factory = factory

        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            self._transport = cast(asyncio.Transport, transport)

        def data_received(self, data: bytes) -> None:
            if data != self._word:  # The pipe is in message mode, so it comes in one piece.
                self._transport.close()
                return
            self._transport.write(self._reply)
            protocol = self._factory()
            self._transport.set_protocol(protocol)
            protocol.connection_made(self._transport)

    @contextlib.asynccontextmanager
    async def listening(home: Home, factory: Factory) -> AsyncIterator[None]:
        name = rf"\\.\pipe\mcp-tray-{os.urandom(16).hex()}"
        loop = asyncio.get_running_loop()
        word, reply = (os.urandom(16).hex().encode() for _ in range(2))
        [server] = await loop.start_serving_pipe(  # type: ignore[attr-defined]
            lambda: _Door(word, reply, factory), name
        )
        address = Path(channel.address_file(home))
        write_atomically(address, b" ".join([name.encode(), word, reply]))
        try:
            yield
        finally:
            server.close()
            with contextlib.suppress(OSError):
                remove(address)

else:
    import tempfile

    #: macOS allows the fewest.
    _ADDRESS_BYTES = 103
    _BACKLOG = 1024

    @contextlib.asynccontextmanager
    async def listening(home: Home, factory: Factory) -> AsyncIterator[None]:
        path = address = Path(channel.socket_path(home))
        path.unlink(missing_ok=True)
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(path.unlink, missing_ok=True)
            if len(os.fsencode(path)) > _ADDRESS_BYTES:
                folder = tempfile.TemporaryDirectory(prefix="mcp-tray-", dir="/tmp")
                address = Path(cleanup.enter_context(folder), path.name)
                path.symlink_to(address)
            loop = asyncio.get_running_loop()
            server = await loop.create_unix_server(factory, address, backlog=_BACKLOG)
            cleanup.callback(server.close)
            address.chmod(0o600)
            yield

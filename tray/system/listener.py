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
    from tray.system.files import write_atomically

    @contextlib.asynccontextmanager
    async def listening(home: Home, factory: Factory) -> AsyncIterator[None]:
        # Other accounts may open a pipe for reading only, and the engine never speaks first.
        name = rf"\\.\pipe\mcp-tray-{os.urandom(16).hex()}"
        loop = asyncio.get_running_loop()
        [server] = await loop.start_serving_pipe(factory, name)  # type: ignore[attr-defined]
        address = Path(channel.address_file(home))
        write_atomically(address, name.encode())
        try:
            yield
        finally:
            server.close()
            with contextlib.suppress(OSError):
                address.unlink()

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

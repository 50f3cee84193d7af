"""The engine's life: take the lock, listen, and leave nothing behind."""

import asyncio
import contextlib
import importlib
import logging
import os
import signal
import sys

from tray.control.servers import Stopping
from tray.engine import additions
from tray.engine.core import Engine, Farewell
from tray.engine.peers import Peer
from tray.link import engine_lock
from tray.protocol import frames
from tray.system.daemon import report_ready
from tray.system.home import Home
from tray.system.listener import listening
from tray.system.tree import keep_files_private

#: For the engine before us to stop its servers.
LOCK_SECONDS = 15.0
#: For calls in flight, before we give way to a newer engine.
FINISH_SECONDS = 8.0
#: For our last words to reach a peer.
FLUSH_SECONDS = 1.0
LOG_BYTES = 1 << 20
#: Each connection takes five descriptors, and macOS starts a program with 256.
DESCRIPTORS = 8192

_OPERATIONS = (
    "servers",
    "tools",
    "adding",
    "settings",
    "inspector",
    "clients",
    "importing",
    "sign_in",
    "address",
)


def serve(home: Home) -> int:
    keep_files_private()
    home.create()
    lock = engine_lock(home)
    if not lock.acquire(wait=LOCK_SECONDS):
        print("Another engine is running, and does not answer.", file=sys.stderr)
        return 1
    with contextlib.suppress(OSError):
        lock.sign()
    with contextlib.suppress(OSError):
        if os.path.getsize(home / "engine.log") > LOG_BYTES:
            os.replace(home / "engine.log", home / "engine.old.log")
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s")
    for module in _OPERATIONS:
        importlib.import_module(f"tray.engine.operations.{module}")
    with asyncio.Runner() as runner:
        runner.run(_serve(home))
        os._exit(0)  # A thread that waits on the keychain must not keep the lock held.


async def _serve(home: Home) -> None:
    engine = Engine(home)
    peers: set[Peer] = set()
    engine.hold_for(additions.delete(additions.leftovers(home)))
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(DESCRIPTORS, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, engine.ending.set)
    engine.addresses.start()
    async with listening(home, lambda: Peer(engine, peers)):
        report_ready(home / "engine.log")
        await engine.ending.wait()
    await _leave(engine, peers)


async def _leave(engine: Engine, peers: set[Peer]) -> None:
    why = "MCP Tray's engine is ending"
    if engine.farewell is Farewell.STOP:
        why = "MCP Tray was stopped"
        engine.broadcast(Stopping())
        for peer in peers:
            if peer.connection:
                peer.send(frames.STOPPED)
    elif engine.farewell is Farewell.GIVE_WAY:
        why = "a newer MCP Tray is taking over"
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(FINISH_SECONDS):
                await asyncio.gather(*(it.calls_finished() for it in engine.servers.values()))
    await asyncio.gather(*(server.close(why) for server in engine.servers.values()))
    await engine.addresses.stop()
    await additions.end_all()
    for peer in list(peers):
        if peer.connection:  # Those of removed servers are still here.
            peer.close()
    # Front ends are left to see the process end, which is how `quit` knows that all is over.
    if closing := [peer.closed for peer in peers if peer.connection]:
        await asyncio.wait(closing, timeout=FLUSH_SECONDS)

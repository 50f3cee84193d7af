"""The one loopback port that all addresses share."""

import contextlib
import random
import socket
import sys

from tray.system.errors import Refusal

HOST = "127.0.0.1"
#: Below the ports that Linux (from 32768), macOS and Windows (from 49152) lend to connections.
PORTS = range(20000, 30000)
TRIES = 50


def listen_on(port: int) -> socket.socket:
    # Unless the protocol is named, asyncio leaves Nagle's algorithm on: 40 ms for each call.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if sys.platform == "win32":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        else:  # The last engine's connections linger for a minute.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((HOST, port))
        listener.listen()
    except OSError:
        listener.close()
        raise
    return listener


def free_port() -> int:
    """At random, so that two users of one computer are unlikely to store the same."""
    for port in random.sample(PORTS, TRIES):
        with contextlib.suppress(OSError), listen_on(port):
            return port
    raise Refusal("MCP Tray found no port that it may listen on. A firewall may be preventing it.")

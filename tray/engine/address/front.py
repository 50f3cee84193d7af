"""The HTTP server: who may come in, and to which server and era a request belongs."""

import asyncio
import contextlib
import hmac
import logging
import socket
from collections.abc import Iterator

import uvicorn
from mcp.server.transport_security import (
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tray.engine.address import legacy, modern
from tray.engine.address.book import digest_of, path_of
from tray.engine.address.door import Door, Turned
from tray.engine.address.port import HOST
from tray.engine.core import Engine
from tray.protocol import eras
from tray.protocol.lines import MESSAGE_BYTES

#: Connections at once. One more is answered with 503.
CONNECTIONS = 1024
#: Longer than clients keep an unused connection, so that they never write to one that we close.
KEEP_ALIVE_SECONDS = 120
#: Of a request's line and headers, give or take one read.
HEAD_BYTES = 1 << 20
#: For the last answers to leave.
FLUSH_SECONDS = 2.0

_HOSTS = [f"{HOST}:*", "localhost:*"]
_SECURITY = TransportSecurityMiddleware(
    TransportSecuritySettings(
        allowed_hosts=_HOSTS, allowed_origins=[f"http://{host}" for host in _HOSTS]
    )
)


class _Http(HttpToolsProtocol):
    """The quick parser sets no bound on a head, which is read before any token is checked."""

    #: None while a body is being read.
    _head_bytes: int | None = 0

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > HEAD_BYTES:
                self.transport.abort()
                return
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()


class _Uvicorn(uvicorn.Server):
    """Leaves the signals to the engine, and does not wake ten times a second."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.leaving = asyncio.Event()

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await self.leaving.wait()


class Front:
    def __init__(self, engine: Engine, listener: socket.socket) -> None:
        self._engine = engine
        self.port: int = listener.getsockname()[1]
        #: By path.
        self._doors: dict[str, Door] = {}
        # They warn of each bad request, so any web page could fill the engine's log.
        for name in ("uvicorn.error", "mcp.server.transport_security"):
            logging.getLogger(name).setLevel(logging.ERROR)
        config = uvicorn.Config(
            self._serve,
            interface="asgi3",
            http=_Http,
            ws="none",
            lifespan="off",
            workers=1,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            limit_concurrency=CONNECTIONS,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
        )
        self._uvicorn = _Uvicorn(config)
        self._serving = asyncio.create_task(self._uvicorn.serve([listener]))

    def admit(self, digests: dict[str, str]) -> None:
        """From now on only these tokens, by server. Whoever came with another is sent away."""
        for path, door in list(self._doors.items()):
            if (digest := digests.get(door.server.name)) != door.digest:
                del self._doors[path]
                door.close("its token was renewed" if digest else "its address was turned off")
        for name, digest in digests.items():
            self._doors.setdefault(path_of(name), Door(self._engine.server(name), digest))

    async def stop(self) -> None:
        self.admit({})
        self._uvicorn.leaving.set()
        await asyncio.wait([self._serving], timeout=FLUSH_SECONDS)
        for connection in list(self._uvicorn.server_state.connections):
            connection.transport.abort()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        app: ASGIApp | None = await _SECURITY.validate_request(request, request.method == "POST")
        try:
            app = app or RequestBodyLimitMiddleware(self._app_behind(request), MESSAGE_BYTES)
            await app(scope, receive, send)
        except Turned as turned:
            await turned.response(scope, receive, send)
        except ClientDisconnect:
            pass

    def _app_behind(self, request: Request) -> ASGIApp:
        if not (door := self._doors.get(request.scope["path"])):
            raise Turned(404, "MCP Tray has no server at this address. It may be turned off.")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(digest_of(token.strip()).encode(), door.digest.encode())
        if not (is_right and scheme.lower() == "bearer"):
            sentence = "This address needs its present token. Copy it from MCP Tray."
            raise Turned(401, sentence, headers={"WWW-Authenticate": "Bearer"})
        version = request.headers.get(MCP_PROTOCOL_VERSION_HEADER)
        era = legacy if version is None or version in eras.LEGACY_VERSIONS else modern

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            # Only now, since reading the body may have taken any time.
            if door.is_closed or self._engine.ending.is_set():
                raise Turned(503, "This address has just been closed.")
            await era.serve(door, Request(scope, receive), send)

        return app

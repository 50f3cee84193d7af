"""The way to a host: through which proxy, and trusting which certificates.

The variables are those that a process of that server would have had, never the engine's own.
"""

import contextlib
import functools
import socket
import ssl
import urllib.request
from collections.abc import Mapping

import httpx2

from tray.catalog import web

#: Servers commonly close an idle connection at 5 s, and a call sent just then would be lost.
IDLE_SECONDS = 4.0
#: A call may be silent for hours, so only these probes show that the other end has gone.
_PROBES = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}
#: Added to the system's own. Node's is here because most READMEs name that one.
_CERTIFICATE_FILES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")


class Route(httpx2.AsyncBaseTransport):
    """Chooses for each origin, since signing in involves other hosts than the server's."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._by_origin: dict[tuple[str, bytes], httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        origin = (request.url.scheme, request.url.netloc)
        if origin not in self._by_origin:
            self._by_origin[origin] = self._transport(request.url)
        return await self._by_origin[origin].handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._by_origin.values():
            await transport.aclose()

    def _transport(self, url: httpx2.URL) -> httpx2.AsyncHTTPTransport:
        files = tuple(filter(None, map(self._env.get, _CERTIFICATE_FILES)))
        try:
            return httpx2.AsyncHTTPTransport(
                verify=_trust(files if url.scheme == "https" else ()),
                proxy=proxy_for(url, self._env),
                limits=httpx2.Limits(max_connections=None, keepalive_expiry=IDLE_SECONDS),
                socket_options=_socket_options(),
            )
        except OSError as error:
            raise BadSetting(f"its certificates in {' or '.join(files)} cannot be read") from error
        except (ValueError, ImportError, httpx2.InvalidURL) as error:
            raise BadSetting("its proxy is not an http:// or https:// address") from error


class BadSetting(httpx2.ConnectError):
    pass


def proxy_for(url: httpx2.URL, env: Mapping[str, str]) -> str | None:
    """Never for loopback, whose plain HTTP would show its credentials to the proxy."""
    if web.is_loopback(str(url)):
        return None
    named = {
        name.lower().removesuffix("_proxy"): value
        for name, value in sorted(env.items())  # Lower case comes last, and wins.
        if name.lower().endswith("_proxy") and value
    }
    host = url.netloc.decode()
    if urllib.request.proxy_bypass_environment(host, named):  # type: ignore[attr-defined]
        return None
    proxy = named.get(url.scheme) or named.get("all")
    if not proxy and (system := urllib.request.getproxies().get(url.scheme)):
        proxy = None if urllib.request.proxy_bypass(host) else system
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")


@functools.cache
def _socket_options() -> list[tuple[int, int, int]]:
    """Those that this system takes: one that it refuses would fail every connection."""
    options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]
    with socket.socket() as sample:
        for name, value in _PROBES.items():
            with contextlib.suppress(AttributeError, OSError):
                sample.setsockopt(*(option := (socket.IPPROTO_TCP, getattr(socket, name), value)))
                options.append(option)
    return options


@functools.lru_cache(maxsize=8)
def _trust(files: tuple[str, ...]) -> ssl.SSLContext:
    context = httpx2.create_ssl_context(trust_env=False)
    for file in files:
        context.load_verify_locations(file)
    return context

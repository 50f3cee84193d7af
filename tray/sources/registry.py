"""The official MCP registry, and the downloads that it points to. Nothing else uses the network."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

import tray
from tray.sources.drafts import Page
from tray.sources.listings import Package, listing_of
from tray.sources.unpacking import MAX_BYTES
from tray.system.errors import Refusal

if TYPE_CHECKING:
    import httpx2

ADDRESS = "https://registry.modelcontextprotocol.io"
PAGE_SIZE = 30
MAX_PAGE_BYTES = 16 << 20
#: For a connection, and for each piece of an answer.
SILENT_SECONDS = 20
SEARCH_SECONDS = 60

_OFFICIAL = "io.modelcontextprotocol.registry/official"


class _Standing(msgspec.Struct):
    status: str = "active"


class _Meta(msgspec.Struct):
    official: _Standing = msgspec.field(default_factory=_Standing, name=_OFFICIAL)


class _Item(msgspec.Struct):
    server: msgspec.Raw
    meta: _Meta = msgspec.field(default_factory=_Meta, name="_meta")


class _Paging(msgspec.Struct, rename="camel"):
    next_cursor: str | None = None


class _Reply(msgspec.Struct):
    servers: list[_Item] | None
    metadata: _Paging = msgspec.field(default_factory=_Paging)


async def search(query: str, cursor: str, address: str) -> Page:
    params = {"search": query.strip(), "cursor": cursor, "version": "latest", "limit": PAGE_SIZE}
    wanted = {name: str(value) for name, value in params.items() if value}
    content = bytearray()
    try:
        async with (
            asyncio.timeout(SEARCH_SECONDS),
            _get("The registry", f"{address or ADDRESS}/v0.1/servers", wanted) as response,
        ):
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_PAGE_BYTES:
                    raise Refusal("The registry's answer is too large.")
        reply = msgspec.json.decode(content, type=_Reply)
    except Refusal as refusal:
        return Page(trouble=str(refusal))
    except TimeoutError:
        return Page(trouble="The registry is too slow to answer. Try again later.")
    except (ValueError, RecursionError):
        return Page(
            trouble="The answer was not the registry's. This network may want you to sign in first."
        )
    listings = []
    for item in reply.servers or []:
        if (status := item.meta.official.status) != "deleted":
            with contextlib.suppress(ValueError, RecursionError):  # One entry costs no other.
                listings.append(listing_of(bytes(item.server), is_deprecated=status != "active"))
    return Page(tuple(listings), reply.metadata.next_cursor or "")


async def download(package: Package, path: Path, report: Callable[[float | None], None]) -> None:
    """The file is left only if it has the hash that the registry lists."""
    if not package.file_sha256:
        raise Refusal("The registry lists no hash for the bundle, so it cannot be checked.")
    digest, done = hashlib.sha256(), 0
    try:
        async with _get("The bundle's site", package.identifier, None) as response:
            size = int(response.headers.get("Content-Length", 0))
            with path.open("wb") as file:
                async for chunk in response.aiter_bytes():
                    digest.update(chunk)
                    done += file.write(chunk)
                    if max(size, done) > MAX_BYTES:
                        raise Refusal(f"The bundle is larger than {MAX_BYTES >> 30} GiB.")
                    report(min(done / size, 1) if size else None)
        if digest.hexdigest() != package.file_sha256.lower():
            raise Refusal("The download is not the file that the registry lists: its hash differs.")
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise Refusal(f"The bundle cannot be saved: {error.strerror}.") from error
        raise


@contextlib.asynccontextmanager
async def _get(
    who: str, url: str, params: dict[str, str] | None
) -> AsyncIterator["httpx2.Response"]:
    client = await asyncio.to_thread(_client)  # The import and the certificates take a while.
    import httpx2

    try:
        async with client, client.stream("GET", url, params=params) as response:
            if not response.is_success:
                raise Refusal(f"{who} answered with error {response.status_code}. Try again later.")
            yield response
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol) as error:
        raise Refusal(f"{who} has no valid web address.") from error
    except httpx2.HTTPError as error:
        raise Refusal(f"{who} cannot be reached. Check your connection, and try again.") from error


def _client() -> "httpx2.AsyncClient":
    import httpx2

    headers = {"User-Agent": f"mcp-tray/{tray.__version__}"}
    return httpx2.AsyncClient(headers=headers, timeout=SILENT_SECONDS, follow_redirects=True)

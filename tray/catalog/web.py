"""What a server's web address and its headers must be, and where credentials may travel."""

import ipaddress
import re
from urllib.parse import urlsplit

from tray.system.errors import Refusal

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")
#: The transport's own. Another value would break the connection, or send it elsewhere.
_RESERVED = re.compile(
    r"host|connection|content-length|transfer-encoding|mcp-session-id", re.IGNORECASE
)
#: The "@" is in the query. What is before it looks like a password, and is the real host.
FALSE_HOST = re.compile(r"\w++://[^/?#]*+[?#][^/@]*+@")
_SSE_PATH = re.compile(r"(?<!/)(?:/mcp)?/sse/?(?=$|[?#])")


def host_of(url: str) -> str:
    """With its port, and without a user or a password."""
    return urlsplit(url).netloc.rpartition("@")[2]


def is_loopback(url: str) -> bool:
    """Of names only `localhost` counts: any other may resolve to anything."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def may_carry_credentials(url: str) -> bool:
    return urlsplit(url).scheme == "https" or is_loopback(url)


def looks_old(url: str) -> bool:
    """As an address of the retired HTTP+SSE transport does."""
    return bool(_SSE_PATH.search(url))


def newer_address(url: str) -> str:
    return _SSE_PATH.sub("/mcp", url)


def check_host_shows(url: str) -> None:
    if FALSE_HOST.match(url):
        raise Refusal("Its address does not make plain which host it is. Put “/” after the host.")


def check_url(url: str, has_credentials: bool) -> None:
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web or re.search(r"[\s\0-\x1f\x7f]", url):
        raise Refusal("That is not a web address. One looks like https://example.com/mcp.")
    if (has_credentials or "@" in parts.netloc) and not may_carry_credentials(url):
        raise Refusal(
            f"Anyone on the way to {host_of(url)} could read its keys and headers, since its "
            "address begins with http://. Use its https:// address."
        )


def check_header(name: str, value: str) -> None:
    """The value is a secret, and stays out of the sentence."""
    if not _HEADER_NAME.fullmatch(name):
        raise Refusal("A header's name has only letters, digits and “-”, such as Authorization.")
    if _RESERVED.fullmatch(name):
        raise Refusal(f"MCP Tray sets the header {name} itself. Leave it out.")
    if not _HEADER_VALUE.fullmatch(value):
        raise Refusal(
            f"The header {name} has a line break or a special character in it, which cannot be "
            "sent. Copy its value again."
        )

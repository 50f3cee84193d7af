"""Requests about a server's own address, for clients that connect over HTTP."""

import msgspec

from tray.control.calls import Request


class Access(msgspec.Struct, frozen=True):
    url: str
    token: str
    #: Why nothing answers there for now.
    trouble: str = ""

    def entry(self) -> dict[str, object]:
        """As clients' config files have it."""
        return {"url": self.url, "headers": {"Authorization": f"Bearer {self.token}"}}


class OpenAddress(Request[Access], frozen=True):
    """Turn it on, unless it is."""

    name: str
    #: Make a new token, and disconnect whoever has the old one.
    renew: bool = False


class CloseAddress(Request[None], frozen=True):
    name: str


class MoveAddresses(Request[None], frozen=True):
    """All of them, to a free port and with new tokens."""

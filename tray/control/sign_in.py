"""Requests about signing in to a server at a web address."""

from tray.control.calls import Request


class SignIn(Request[None], frozen=True):
    """Start afresh, with leave to open the browser. The server's state tells the rest."""

    name: str


class SignOut(Request[None], frozen=True):
    """Revoke and delete the tokens."""

    name: str

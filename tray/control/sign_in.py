"""Requests about signing in to a server at a web address."""

from tray.control.calls import Request

#: The kind of a server's diagnosis while the browser is open for it.
SIGNING_IN = "signing-in"


class SignIn(Request[None], frozen=True):
    """Open the browser. The server's diagnosis tells the rest."""

    name: str


class SignOut(Request[None], frozen=True):
    """Revoke and delete the tokens."""

    name: str

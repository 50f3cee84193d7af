"""One message on its way to a server, and how its POST went."""

import contextvars

import anyio
import httpx2
import msgspec

from tray.protocol.messages import Message


class Attempt(msgspec.Struct, eq=False):
    """The SDK's transport hides all of this behind a general error."""

    message: Message
    #: Where its line ends, of all that the relay has written. Also its id for the transport.
    end: int
    began: float = 0.0
    error: Exception | None = None
    response: httpx2.Response | None = None
    #: Its stream ended before the answer.
    is_cut: bool = False
    is_cancelled: bool = False
    #: Around whatever it is waiting for.
    scope: anyio.CancelScope | None = None

    @property
    def is_request(self) -> bool:
        return bool(self.message.method) and self.message.key is not None

    def cancel(self) -> None:
        """If it has not been sent, as during a sign-in, it now never will be."""
        self.is_cancelled = True
        if self.scope:
            self.scope.cancel()

    def waiting(self) -> anyio.CancelScope:
        self.scope = anyio.CancelScope()
        if self.is_cancelled:
            self.scope.cancel()
        return self.scope


#: The transport makes each HTTP request in the context of whoever sent the message behind it.
CURRENT = contextvars.ContextVar[Attempt | None]("attempt", default=None)

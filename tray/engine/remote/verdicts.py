"""What the outcome of one HTTP request means. Each `Trouble.kind` is a rule of diagnoses.toml."""

import socket
import ssl
from collections.abc import Iterator
from http import HTTPStatus

import httpx2
import msgspec
from mcp.client import oauth

from tray.catalog import web
from tray.engine.instance import Trouble
from tray.engine.remote.route import BadSetting
from tray.protocol import eras, messages
from tray.system.errors import Refusal
from tray.timeline.writer import MASK

EVIDENCE_BYTES = 600
_BUSY = (408, 429, 502, 503, 504)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_NO_OAUTH = ("metadata_not_found", "registration_refused")


class Attempt(msgspec.Struct):
    """One request's POST. The SDK's transport hides all of this behind a general error."""

    method: str
    #: Where its line ends, of all that the relay has written.
    end: int
    error: Exception | None = None
    response: httpx2.Response | None = None
    #: Its stream ended before the answer.
    is_cut: bool = False


class Verdict(msgspec.Struct, frozen=True):
    trouble: Trouble
    #: The server cannot have acted on the request, so it may be sent again.
    is_unread: bool = True
    #: Only this request has failed, if the server has been answering others.
    is_alone: bool = False


def verdict_on(attempt: Attempt, url: str) -> Verdict | None:
    """Of a request that got an error. None: the error is the server's own answer."""
    if attempt.error:
        is_unread = isinstance(attempt.error, (*_NEVER_SENT, oauth.OAuthError))
        is_alone = isinstance(attempt.error, httpx2.DecodingError)
        return Verdict(trouble_of(attempt.error), is_unread, is_alone)
    if attempt.is_cut or attempt.response is None:
        return Verdict(Trouble("url-dropped", may_pass=True), is_unread=False)
    response = attempt.response
    status = response.status_code
    kind = response.headers.get("content-type", "").lower()
    if response.is_success:
        if kind.startswith(("application/json", "text/event-stream")):
            return None
        return Verdict(Trouble("url-not-mcp", evidence=(kind,)), is_unread=False, is_alone=True)
    evidence = _evidence(response)
    if response.next_request:
        place = response.next_request.url.copy_with(userinfo=b"", query=None, fragment=None)
        return Verdict(Trouble("url-redirect", {"place": str(place)}))
    if status == HTTPStatus.UNAUTHORIZED:
        is_safe = web.may_carry_credentials(url)
        return Verdict(Trouble("url-key" if is_safe else "url-plain", evidence=evidence))
    if has_lost_session(response):
        return Verdict(Trouble("url-session", evidence=evidence, may_pass=True))
    if status == HTTPStatus.FORBIDDEN:
        return Verdict(Trouble("url-forbidden", evidence=evidence), is_alone=True)
    is_old = web.looks_old(url)
    if status not in _BUSY and not is_old and _is_answer(attempt, response):
        return None
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED) or (is_old and status < 500):
        return Verdict(Trouble("url-old" if is_old else "url-not-found", evidence=evidence))
    trouble = Trouble("url-error", {"status": evidence[0]}, evidence[1:], may_pass=status in _BUSY)
    return Verdict(trouble, is_unread=False, is_alone=True)


def _is_answer(attempt: Attempt, response: httpx2.Response) -> bool:
    """A server of the old era refuses the probe in any way that it likes, and the client goes on
    to `initialize`. One of the new era refuses that with a 400 or a 404 that says why."""
    if attempt.method == eras.DISCOVER:
        return True
    answer = messages.parse(response.content)
    return bool(answer and messages.failure_of(answer).code in _MEANT)


_MEANT = (*eras.WRONG_ERA, -32020, -32021, -32603)


def has_lost_session(response: httpx2.Response) -> bool:
    """The specification says 404. Servers built on the TypeScript SDK's examples say 400."""
    if "mcp-session-id" not in response.request.headers:
        return False
    if response.status_code != HTTPStatus.BAD_REQUEST:
        return response.status_code == HTTPStatus.NOT_FOUND
    words = response.content[:EVIDENCE_BYTES].lower()
    return b"session" in words or b"not initialized" in words


def trouble_of(error: Exception) -> Trouble:
    causes = list(_chain(error))
    if refusal := next((it for it in causes if isinstance(it, Refusal)), None):
        return Trouble("cannot-prepare", {"reason": str(refusal)})
    for cause in causes:
        if isinstance(cause, BadSetting):
            return Trouble("url-setting", {"reason": str(cause)})
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = getattr(cause, "verify_message", None) or str(cause)
            return Trouble("url-certificate", evidence=(reason,))
    if isinstance(error, oauth.OAuthError):
        return _trouble_signing_in(error)
    if isinstance(error, httpx2.DecodingError):
        return Trouble("url-error", {"status": str(error)})
    if not isinstance(error, _NEVER_SENT):
        return Trouble("url-dropped", may_pass=True)
    if isinstance(error, httpx2.ProxyError):
        return Trouble("url-proxy", evidence=(str(error),), may_pass=True)
    for cause in causes:
        if isinstance(cause, ssl.SSLError) and cause.reason:
            return Trouble("url-not-secure", evidence=(cause.reason,))
        if isinstance(cause, socket.gaierror):
            return Trouble("url-no-such-host", may_pass=True)
        if isinstance(cause, ConnectionRefusedError):
            return Trouble("url-refused", may_pass=True)
    return Trouble("url-unreachable", may_pass=True)


def _trouble_signing_in(error: oauth.OAuthError) -> Trouble:
    evidence = tuple(filter(None, [str(error), error.description]))
    if isinstance(error, oauth.OAuthUnavailableError):
        return Trouble("sign-in-unavailable", evidence=evidence, may_pass=True)
    if isinstance(error, oauth.PreRegistrationRequiredError) or error.reason in _NO_OAUTH:
        return Trouble("url-key", evidence=("401 Unauthorized",))
    if isinstance(error, oauth.AuthorizationRequiredError):
        return Trouble("sign-in" if error.reason == "no_tokens" else "sign-in-again")
    if error.reason == "expired":
        return Trouble("sign-in")
    return Trouble("sign-in-failed", evidence=evidence)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """With a group for each address that was tried."""
    while error:
        yield error
        if isinstance(error, BaseExceptionGroup):
            yield from (each for member in error.exceptions for each in _chain(member))
        error = error.__cause__ or error.__context__


def _evidence(response: httpx2.Response) -> tuple[str, ...]:
    """A web page's markup would explain nothing."""
    status = f"{response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}"
    words = response.content.strip()
    if token := response.request.headers.get("authorization", "").rpartition(" ")[2]:
        words = words.replace(token.encode(), MASK)  # The diagnosis knows no sign-in's tokens.
    # Whole or not at all: a cut could leave part of a secret that masking would not know.
    is_worth_showing = 0 < len(words) <= EVIDENCE_BYTES and not words.startswith(b"<")
    return (status.strip(), *([words.decode(errors="replace")] if is_worth_showing else []))

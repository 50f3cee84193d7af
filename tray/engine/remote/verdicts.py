"""What the outcome of one HTTP request means. Each `Trouble.kind` is a rule of diagnoses.toml."""

import re
import socket
import ssl
from collections.abc import Iterator
from http import HTTPStatus

import httpx2
import msgspec
from mcp.client import oauth

from tray.catalog import web
from tray.engine.instance import Trouble
from tray.engine.remote.attempt import Attempt
from tray.engine.remote.client import OPEN_SECONDS
from tray.engine.remote.route import BadSetting
from tray.protocol import eras, messages
from tray.system.errors import Refusal

EVIDENCE_BYTES = 600
_BUSY = (408, 429, 502, 503, 504)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_OF_A_HANDLER = (messages.INVALID_PARAMS, -32603)
#: With the codes for a header that does not match, and for a capability that is missing.
_MEANT = (*eras.WRONG_ERA, *_OF_A_HANDLER, -32020, -32021)
_NO_SESSION = re.compile(
    rb"session[ _-]?id|session (?:not found|expired)|(?:valid|unknown) session|not initialized",
    re.I,
)
_MORE_SCOPE = "needs more permissions for this. Choose “Sign in again” in MCP Tray."
_REQUIRED = {"no_tokens": "sign-in", "insufficient_scope": "sign-in-more"}
_NO_OAUTH = ("metadata_not_found", "registration_refused")


class Verdict(msgspec.Struct, frozen=True):
    trouble: Trouble
    #: The server cannot have acted on the request, so it may be sent again.
    is_unread: bool = True
    #: For where only this request has failed, and the server has been answering others.
    sentence: str = ""


def _alone(trouble: Trouble, cause: str, is_unread: bool = False) -> Verdict:
    return Verdict(trouble, is_unread, f"failed this request: {cause}")


def verdict_on(attempt: Attempt, url: str) -> Verdict | None:
    """Of a request that got an error. None: the error is the server's own answer."""
    if attempt.error:
        trouble = trouble_of(attempt.error)
        if isinstance(attempt.error, httpx2.DecodingError):
            return _alone(trouble, str(attempt.error))
        sentence = _MORE_SCOPE if trouble.kind == "sign-in-more" else ""
        is_unread = isinstance(attempt.error, (*_NEVER_SENT, oauth.OAuthError))
        return Verdict(trouble, is_unread, sentence)
    if attempt.is_cut or attempt.response is None:
        return Verdict(Trouble("url-dropped", may_pass=True), is_unread=False)
    response = attempt.response
    status = response.status_code
    kind = response.headers.get("content-type", "").lower()
    if response.is_success:
        if kind.startswith(("application/json", "text/event-stream")):
            return None
        return _alone(Trouble("url-not-mcp", evidence=(kind,)), f"it answered with {kind}")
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
        return _alone(Trouble("url-forbidden", evidence=evidence), evidence[0], is_unread=True)
    is_old = web.looks_old(url)
    if status not in _BUSY and not is_old and _is_answer(attempt, response):
        return None
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED) or (is_old and status < 500):
        return Verdict(Trouble("url-old" if is_old else "url-not-found", evidence=evidence))
    return _alone(_http_error(response), evidence[0])


def loss_in(
    attempt: Attempt, request: httpx2.Request, outcome: httpx2.Response | Exception
) -> Trouble | None:
    """Of a notification, an answer or the standalone stream: why the session cannot go on."""
    if isinstance(outcome, Exception):
        return trouble_of(outcome)
    if has_lost_session(outcome):
        return Trouble("url-session", may_pass=True)
    # The server would wait for ever for these, and the transport soon gives its stream up.
    is_awaited = attempt.message.method in ("", eras.INITIALIZED)
    is_unread = outcome.is_server_error or outcome.status_code in (401, 403, *_BUSY)
    if outcome.is_error and (request.method == "GET" or (is_awaited and is_unread)):
        return msgspec.structs.replace(_http_error(outcome), may_pass=True)
    return None


def _http_error(response: httpx2.Response) -> Trouble:
    status, *words = _evidence(response)
    may_pass = response.is_server_error or response.status_code in _BUSY
    return Trouble("url-error", {"status": status}, tuple(words), may_pass)


def _is_answer(attempt: Attempt, response: httpx2.Response) -> bool:
    """A server of the old era refuses the probe in any way that it likes, and the client goes on
    to `initialize`. One of the new era refuses that with a 400 or a 404 that says why."""
    if attempt.message.method == eras.DISCOVER:
        return True
    answer = messages.parse(response.content)
    return bool(answer and messages.failure_of(answer).code in _MEANT)


def has_lost_session(response: httpx2.Response) -> bool:
    """The specification says 404. Servers built on the TypeScript SDK's examples say 400."""
    if "mcp-session-id" not in response.request.headers:
        return False
    if response.status_code != HTTPStatus.BAD_REQUEST:
        return response.status_code == HTTPStatus.NOT_FOUND
    answer = messages.parse(response.content)
    is_a_tools = answer and messages.failure_of(answer).code in _OF_A_HANDLER
    return not is_a_tools and bool(_NO_SESSION.search(response.content[:EVIDENCE_BYTES]))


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
    if isinstance(error, httpx2.ReadTimeout):
        return Trouble("url-silent", {"seconds": str(OPEN_SECONDS)}, may_pass=True)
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
        return Trouble(_REQUIRED.get(error.reason, "sign-in-again"))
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
    # Whole or not at all: a cut could leave part of a secret that masking would not know.
    is_worth_showing = 0 < len(words) <= EVIDENCE_BYTES and not words.startswith(b"<")
    return (status.strip(), *([words.decode(errors="replace")] if is_worth_showing else []))

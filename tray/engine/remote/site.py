"""What all sessions with one server share: its sign-in.

The browser opens unasked only the first time that a server wants to know who we are. After that
it takes the user's word, so that no client can fill the screen with tabs.
"""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

import httpx2
from mcp.client import oauth

from tray.catalog import web
from tray.control.sign_in import SIGNING_IN
from tray.control.status import Diagnosis
from tray.engine.diagnosis.explain import explain
from tray.engine.instance import Exit, Reader, Trouble
from tray.engine.journal import Output
from tray.engine.launch import Launch
from tray.engine.remote import vault_name
from tray.engine.remote.route import Route
from tray.engine.remote.session import Session
from tray.engine.remote.stamps import Stamps
from tray.engine.remote.tokens import Tokens
from tray.engine.remote.verdicts import trouble_of
from tray.protocol import eras
from tray.system.browser import open_page
from tray.system.errors import Refusal

if TYPE_CHECKING:
    from tray.engine.server import Server

#: For the user to finish in the browser.
SIGN_IN_SECONDS = 300


class Site:
    #: Of the latest session.
    _launch: Launch

    def __init__(self, server: "Server") -> None:
        self._server = server
        store: oauth.OAuthStore = oauth.InMemoryOAuthStore()
        if not server.is_trial:
            store = Tokens(server.launcher.secrets, vault_name(server.name), self._noticed)
        self._app = oauth.OAuthApp(
            "MCP Tray",
            store=store,
            authorization_handler=self._challenged,
            http_client_factory=lambda: httpx2.AsyncClient(transport=Route(self._launch.env)),
        )
        self._flow: asyncio.Task[None] | None = None
        #: The last demand that waits for the user's word. It may name more permissions.
        self._challenge: oauth.Challenge | None = None
        #: While the browser is open: what to show the user meanwhile.
        self.waiting: Diagnosis | None = None
        #: The server works, and has refused a call for want of permissions.
        self.offer: Diagnosis | None = None
        #: All that it has had, for masking.
        self.tokens: set[str] = set()

    def session(
        self, launch: Launch, reader: Reader, output: Output, ended: Callable[[Exit], None]
    ) -> Session:
        stamps = Stamps(self._server.known.lists.get(eras.LIST_TOOLS, []))
        return Session(reader, output, ended, stamps, self._auth(launch))

    async def sign_in(self, launch: Launch) -> None:
        """Returns when the browser has been opened, or there is a diagnosis of why it has not."""
        if not (auth := self._auth(launch)):
            raise Refusal(
                f"“{self._server.label}” does not sign in: it has a key of its own, or its address "
                "is not https://."
            )
        self.cancel()
        flow = self._begin(auth, self._challenge)
        await self._server.until(lambda: bool(self.waiting) or flow.done())

    async def sign_out(self, launch: Launch) -> None:
        self.cancel()
        self._challenge = self.offer = None
        try:
            if auth := self._auth(launch):
                await auth.delete_tokens()
        except oauth.OAuthError as error:
            raise Refusal((await self._diagnosis(trouble_of(error))).sentence) from error

    def cancel(self) -> None:
        if self._flow:
            self._flow.cancel()
        self._flow = self.waiting = None

    def _auth(self, launch: Launch) -> oauth.UserAuth | None:
        self._launch = launch
        has_own = "authorization" in map(str.lower, launch.headers)
        if has_own or httpx2.URL(launch.url).userinfo or not web.may_carry_credentials(launch.url):
            return None
        return self._app.auth(launch.url, user_id="local")

    async def _challenged(self, auth: oauth.UserAuth, challenge: oauth.Challenge | None) -> None:
        """The flow outlives the session that needed it: the user may be in the middle of it."""
        if not self._flow and (standing := self._server.seen.sign_in):
            self._challenge = challenge
            reason = "no_tokens" if standing == "offered" else "lapsed"
            if challenge and challenge.insufficient_scope:
                reason = "insufficient_scope"
                self.offer = await self._diagnosis(Trouble("sign-in-more"))
                self._server.changed()
            raise oauth.AuthorizationRequiredError(reason=reason)
        flow = self._flow or self._begin(auth, challenge)
        await asyncio.wait([flow])
        if flow.cancelled():
            raise oauth.AuthorizationRequiredError(reason="no_tokens")
        flow.result()

    def _begin(self, auth: oauth.UserAuth, challenge: oauth.Challenge | None) -> asyncio.Task[None]:
        self._flow = flow = self._server.hold_for(self._in_browser(auth, challenge))
        flow.add_done_callback(self._flow_ended)
        return flow

    async def _in_browser(self, auth: oauth.UserAuth, challenge: oauth.Challenge | None) -> None:
        try:
            await self._keep_key_from_others(auth)
            await oauth.authorize_in_browser(
                auth, challenge, open_url=self._show, timeout=SIGN_IN_SECONDS
            )
        except oauth.OAuthError as error:
            self._server.seen.failure = await self._diagnosis(trouble_of(error))
            raise
        self._challenge = self.offer = None
        self._server.journal.note("Signed in.")

    async def _keep_key_from_others(self, auth: oauth.UserAuth) -> None:
        """A server that publishes no name for itself is named by its whole address."""
        if keys := [it for it in self._launch.hidden if it in self._launch.url]:
            found = await auth.discover()
            service = found.authorization_server
            places = (service.token_endpoint, service.authorization_endpoint or "")
            is_elsewhere = set(map(web.host_of, places)) != {web.host_of(self._launch.url)}
            if is_elsewhere and any(key in (found.resource or "") for key in keys):
                raise oauth.OAuthError(reason="metadata_not_found")

    def _flow_ended(self, flow: asyncio.Task[None]) -> None:
        has_succeeded = not flow.cancelled() and not flow.exception()
        if flow is self._flow:
            self._flow = self.waiting = None
            if has_succeeded:
                self._server.recover("you have signed in")
        self._server.changed()

    async def _show(self, page: str) -> None:
        server = self._server
        if server.is_trial:  # Nothing of a trial is kept, so the user would sign in twice.
            raise oauth.AuthorizationRequiredError(reason="no_tokens")
        server.seen.sign_in = server.seen.sign_in or "offered"
        self.waiting = await self._diagnosis(Trouble(SIGNING_IN, {"page": page}, (page,)))
        server.changed()
        if await asyncio.to_thread(open_page, page, server.launcher.desktop or self._launch.env):
            server.journal.note("Opened the browser for you to sign in.")

    async def _diagnosis(self, trouble: Trouble) -> Diagnosis:
        facts = self._server.facts(self._launch, trouble=trouble)
        return await asyncio.to_thread(explain, facts)

    def _noticed(self, tokens: list[str]) -> None:
        self.tokens.update(tokens)
        self._server.journal.writer.hide(tokens)
        self._server.seen.sign_in = "held" if tokens else "offered"

"""A server on the SDK's own HTTP, for both eras: `web_server.py PORT [json] [legacy] [oauth]`.

With `oauth` it is also its own authorization server, whose user consents at once.
"""

# ruff: noqa: E402
import collections
import os
import secrets
import socket
import sys
from typing import Annotated

# Before the slow imports, so that a restart leaves no gap in which connections are refused.
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
ORIGIN = f"http://127.0.0.1:{listener.getsockname()[1]}"
print(ORIGIN, flush=True)

import anyio
import uvicorn
from mcp.server.auth import provider
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.shared.auth import OAuthToken
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response

counts = collections.Counter()
seen = []
#: What a test has asked for, by `/set`.
settings = {}


class Authority:
    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        counts["authorize"] += 1
        if settings.get("deny"):
            raise provider.AuthorizeError("access_denied", "The user said no")
        code = secrets.token_hex()
        fields = params.model_dump(exclude={"state", "scopes"})
        self.codes[code] = provider.AuthorizationCode(
            code=code,
            scopes=params.scopes or [],
            expires_at=2**32,
            client_id=client.client_id,
            **fields,
        )
        return provider.construct_redirect_uri(
            str(params.redirect_uri), code=code, state=params.state
        )

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return self._issue(client, code.scopes)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)  # Each works once.

    async def exchange_refresh_token(self, client, token, scopes):
        counts["refresh"] += 1
        return self._issue(client, scopes)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        counts["revoke"] += 1
        self.access.clear()
        self.refresh.clear()

    def _issue(self, client, scopes):
        access, refresh = (f"{kind}-{secrets.token_hex()}" for kind in ("access", "refresh"))
        owner = {"client_id": client.client_id, "scopes": scopes}
        self.access[access] = provider.AccessToken(token=access, **owner)
        self.refresh[refresh] = provider.RefreshToken(token=refresh, **owner)
        return OAuthToken(
            access_token=access, refresh_token=refresh, expires_in=3600, scope=" ".join(scopes)
        )


authority = Authority()
options = {}
if "oauth" in sys.argv:
    options["auth_server_provider"] = authority
    options["auth"] = AuthSettings(
        issuer_url=ORIGIN,
        resource_server_url=f"{ORIGIN}/mcp",
        validate_token_resource=False,
        scopes_supported=["read"],
        client_registration_options=ClientRegistrationOptions(enabled=True),
        revocation_options=RevocationOptions(enabled=True),
    )
server = MCPServer("web", log_level="CRITICAL", **options)


class Person(BaseModel):
    name: str


@server.tool(structured_output=False)
def echo(text: str = "") -> str:
    return text


@server.tool(structured_output=False)
def big(size: int) -> str:
    return "x" * size


@server.tool()
def region(name: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return name


@server.tool()
def greet(person: Annotated[Person, Resolve(lambda: Elicit("Who are you?", Person))]) -> str:
    return f"Hello, {person.name}"


@server.tool()
async def toil(ctx: Context) -> str:
    mine = counts  # A later test has its own.
    mine["toil"] += 1
    await ctx.report_progress(1, 2)
    try:
        await anyio.sleep_forever()
    finally:
        mine["cancelled"] += 1


@server.tool()
async def blab(ctx: Context) -> str:
    await ctx.info(f"They sent {seen[-1].get('authorization')}")
    return ""


@server.tool()
def die() -> str:
    os._exit(1)


inner = server.streamable_http_app(json_response="json" in sys.argv, max_request_body_size=1 << 27)


async def app(scope, receive, send):
    if scope["type"] != "http":
        return await inner(scope, receive, send)
    headers = {name.decode(): value.decode() for name, value in scope["headers"]}
    answer = _control(scope) or _refusal(scope, headers) or inner
    return await answer(scope, receive, send)


def _control(scope):
    global counts
    name, _, value = scope["query_string"].decode().partition("=")
    match scope["path"]:
        case "/set":
            settings[name] = value
        case "/expire":
            getattr(authority, name).clear()
        case "/reset":
            counts = collections.Counter()
            settings.clear()
            seen.clear()
        case "/facts":
            pass
        case _:
            return None
    return JSONResponse({"counts": counts, "seen": seen})


def _refusal(scope, headers):
    if scope["path"] != "/mcp":
        return None
    counts[scope["method"]] += 1
    seen[:] = [*seen[-9:], headers | {"from": scope["client"][1]}]
    if (key := settings.get("key")) and headers.get("authorization") != f"Bearer {key}":
        return Response(f"Not this: {headers.get('authorization')}", 401)
    if "legacy" in sys.argv and "mcp-method" in headers:
        error = {"code": -32000, "message": "Bad Request: No valid session ID provided"}
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 400)
    if settings.get("broken"):
        return Response(f"Failed with {headers.get('authorization')}", 500)
    if scope["method"] == "POST" and (status := settings.pop("fail_once", None)):
        return Response("<html>Oh dear</html>", int(status))
    token = authority.access.get(headers.get("authorization", "").removeprefix("Bearer "))
    if token and (needed := settings.get("scope")) and needed not in token.scopes:
        demand = f'Bearer error="insufficient_scope", scope="{needed}"'
        return Response("", 403, {"www-authenticate": demand})
    return None


uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])

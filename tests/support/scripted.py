"""A small HTTP server for one test to make misbehave, as real servers and their gateways do."""

import copy
import http.server
import json
import os
import socket
import threading
from urllib.parse import parse_qsl, urlsplit

from tests.support.web import Loopback

CAPABILITIES = {"capabilities": {"tools": {"listChanged": True}}}
DONE = {"content": [{"type": "text", "text": "done"}]}


class Exchange(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.message = json.loads(self.body) if self.body.startswith(b"{") else {}
        self.method = self.message.get("method")
        self.is_answered = False
        self.server.exchanges.append(copy.copy(self))  # One handler serves a whole connection.
        self.server.script(self)
        if not self.is_answered:
            self._behave()

    do_POST = do_DELETE = do_GET

    def respond(self, status, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._begin(status, "application/json", content_length=len(body), **headers)
        self.wfile.write(body)

    def result(self, result, **headers):
        self.respond(200, {"jsonrpc": "2.0", "id": self.message["id"], "result": result}, **headers)

    def error(self, status, code, text):
        failure = {"code": code, "message": text}
        self.respond(status, {"jsonrpc": "2.0", "id": self.message["id"], "error": failure})

    def stream(self, text=": open\n\n"):
        if not self.is_answered:
            self._begin(200, "text/event-stream", transfer_encoding="chunked")
        self.wfile.write(b"%x\r\n%b\r\n" % (len(text.encode()), text.encode()))

    def event(self, **members):
        self.stream(f"data: {json.dumps({'jsonrpc': '2.0', **members})}\n\n")

    def cut(self):
        self.is_answered = self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)

    def hold(self):
        """Until the other end hangs up."""
        self.is_answered = self.close_connection = True
        self.rfile.read(1)
        self.server.hung_up.set()

    def act_as_authority(self, place):
        """With its endpoints at `place`, and no name published for the server itself."""
        url = urlsplit(self.path)
        if url.path == "/.well-known/oauth-authorization-server":
            names = {"authorization": "authorize", "token": "token", "registration": "register"}
            found = {f"{name}_endpoint": f"{place}/{path}" for name, path in names.items()}
            found |= {"issuer": self.server.origin, "response_types_supported": ["code"]}
            self.respond(200, found | {"code_challenge_methods_supported": ["S256"]})
        elif url.path.startswith("/.well-known"):
            self.respond(404)
        elif url.path == "/register":
            self.respond(201, self.message | {"client_id": "tray"})
        elif url.path == "/authorize":
            asked = dict(parse_qsl(url.query))
            self.respond(302, location=f"{asked['redirect_uri']}?code=1&state={asked['state']}")
        elif url.path == "/token":
            self.respond(200, {"access_token": "granted-5d4c3b2a", "token_type": "Bearer"})

    def _begin(self, status, kind, **headers):
        self.is_answered = True
        self.send_response(status)
        for name, value in {"content_type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def _behave(self):
        if self.command != "POST":
            self.respond(405)
        elif not self.method or "id" not in self.message:
            self.respond(202)
        elif self.method == "initialize":
            names = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "s", "version": "1"}}
            session = {"mcp_session_id": os.urandom(4).hex()} if self.server.has_sessions else {}
            self.result(names | CAPABILITIES, **session)
        elif self.method == "server/discover":
            self.result({"supportedVersions": ["2026-07-28"]} | CAPABILITIES)
        elif self.method == "tools/list":
            self.result({"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]})
        else:
            self.result(DONE)

    def log_message(self, *_):
        pass


class Scripted(Loopback):
    """`script` sees each exchange first. What it leaves unanswered gets a good answer."""

    def __init__(self, script, has_sessions=True):
        super().__init__(Exchange)
        self.script = script
        self.has_sessions = has_sessions
        self.exchanges = []
        self.hung_up = threading.Event()

    def asked(self, method):
        return [it for it in self.exchanges if it.method == method]

"""A client on raw HTTP, in either era: as little as one can be, so that it hides nothing."""

import http.client
import itertools
import json
from urllib.parse import urlsplit

from tests.support.wire import PATIENCE, is_failure, text_of

MODERN = "2026-07-28"


def messages_in(response):
    """Each as it arrives, whether the response is plain JSON or a stream."""
    if not response.getheader("content-type").startswith("text/event-stream"):
        yield json.loads(response.read())
        return
    pending = []
    while chunk := response.read1(1 << 20):
        pending.append(chunk)
        if b"\n" in chunk:
            *lines, rest = b"".join(pending).split(b"\n")
            pending = [rest]
            yield from (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))


class HttpWire:
    def __init__(self, entry, era="legacy", client="wire"):
        """`entry` is what `mcp-tray url` prints."""
        self.url = urlsplit(entry["url"])
        self.era = era
        self.info = {"name": client, "version": "1"}
        self.headers = entry["headers"] | {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        self._ids = itertools.count(1)
        self._connections = []
        self.kept = self.connect()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()

    def hang_up(self):
        for connection in self._connections:
            connection.close()

    def connect(self):
        connection = http.client.HTTPConnection(self.url.hostname, self.url.port, timeout=PATIENCE)
        self._connections.append(connection)
        return connection

    def http(self, method, body=None, headers=None, connection=None):
        """On a new connection, unless one is given. A header that is None is left out."""
        connection = connection or self.connect()
        headers = {k: v for k, v in (self.headers | (headers or {})).items() if v is not None}
        connection.request(method, self.url.path, body, headers)
        return connection.getresponse()

    def post(self, headers=None, connection=None, **members):
        body = json.dumps({"jsonrpc": "2.0", **members}).encode()
        return self.http("POST", body, headers, connection)

    def send(self, method, params=None, key=None, headers=None, connection=None):
        """The HTTP response to a request."""
        params, routing = dict(params or {}), {}
        if self.era == "modern":
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": self.info,
            } | params.get("_meta", {})
            routing = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
            routing["Mcp-Name"] = params.get("name")
        key = next(self._ids) if key is None else key
        return self.post(
            routing | (headers or {}), connection, id=key, method=method, params=params
        )

    def send_opening(self, headers=None):
        if self.era == "modern":
            return self.send("server/discover", headers=headers)
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": self.info}
        return self.send("initialize", params, headers=headers)

    def open(self):
        response = self.send_opening()
        assert "result" in list(messages_in(response))[-1]
        if self.era == "legacy":
            self.headers["Mcp-Session-Id"] = response.getheader("mcp-session-id")
            self.headers["MCP-Protocol-Version"] = "2025-11-25"
            assert self.post(method="notifications/initialized").status == 202
        return self

    def begin(self, tool, key=None, meta=None, **arguments):
        """The messages of a call, as they arrive."""
        params = {"name": tool, "arguments": arguments, "_meta": meta or {}}
        return messages_in(self.send("tools/call", params, key))

    def changes(self):
        """The stream on which a change of tools is told."""
        if self.era == "legacy":
            return messages_in(self.http("GET"))
        wanted = {"notifications": {"toolsListChanged": True}}
        stream = messages_in(self.send("subscriptions/listen", wanted, "listen"))
        assert next(stream)["method"] == "notifications/subscriptions/acknowledged"
        return stream

    def request(self, method, **params):
        """Its answer, over a connection that is kept alive."""
        return list(messages_in(self.send(method, params, connection=self.kept)))[-1]

    def call(self, tool, **arguments):
        answer = self.request("tools/call", name=tool, arguments=arguments)
        assert not is_failure(answer), answer
        return text_of(answer)

    def refusal(self, tool="echo", **arguments):
        answer = self.request("tools/call", name=tool, arguments=arguments)
        assert is_failure(answer), answer
        return text_of(answer)

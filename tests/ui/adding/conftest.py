import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tray.ui.adding.browse import REGISTRY_VARIABLE

PAGE = 2


class Registry(ThreadingHTTPServer):
    """On loopback, with the official registry's search and paging."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.servers = []
        self.queries = []
        self.is_down = False
        self.may_answer = threading.Event()
        self.may_answer.set()

    def handle_error(self, request, client_address):
        """A search that was stopped has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry = self.server
        registry.queries.append(query := dict(parse_qsl(urlsplit(self.path).query)))
        registry.may_answer.wait()
        if registry.is_down:
            return
        found = [it for it in registry.servers if query.get("search", "") in it["name"]]
        start = int(query.get("cursor", 0))
        page = [{"server": it, "_meta": {}} for it in found[start : start + PAGE]]
        more = {"nextCursor": str(start + PAGE)} if found[start + PAGE :] else {}
        body = json.dumps({"servers": page, "metadata": {"count": len(page), **more}}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    """For every test here, so that none can reach the real one."""
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv(REGISTRY_VARIABLE, f"http://127.0.0.1:{server.server_port}")
        yield server
        server.may_answer.set()
        server.shutdown()

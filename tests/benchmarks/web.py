"""A server at a web address, through a connector and through mcp-proxy, beside plain HTTP.

    python -m tests.benchmarks.web [--mcp-proxy PROGRAM]

Install mcp-proxy in an environment of its own. The server does as little as a server can.
"""

import argparse
import contextlib
import http.client
import http.server
import json
import subprocess
import sys
import time

import psutil

from tests.benchmarks.scratch import scratch_app
from tests.benchmarks.speed import Client, in_turns, medians, pss
from tests.support.web import add_url
from tray.system.program import connector_command

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("echo", "big")]


class Handler(http.server.BaseHTTPRequestHandler):
    """At /json it answers with JSON, and at /stream with a stream of one event."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "id" not in request:
            self.wfile.write(b"HTTP/1.1 202 Accepted\r\ncontent-length: 0\r\n\r\n")
            return
        body = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result(request)})
        if self.path == "/json":
            head = f"content-type: application/json\r\ncontent-length: {len(body)}"
        else:
            head = "content-type: text/event-stream\r\ntransfer-encoding: chunked"
            event = f"event: message\r\ndata: {body}\r\n\r\n"
            body = f"{len(event):x}\r\n{event}\r\n0\r\n\r\n"
        self.wfile.write(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}".encode())

    def log_message(self, *_):
        pass


def result(request):
    params = request.get("params", {})
    if request["method"] == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "bare", "version": "1"},
        }
    if request["method"] == "tools/list":
        return {"tools": TOOLS}
    arguments = params["arguments"]
    return {"content": [{"type": "text", "text": arguments.get("text") or "x" * arguments["size"]}]}


def serve():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None
    print(server.server_port, flush=True)
    server.serve_forever()


class Direct:
    def __init__(self, port, path):
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self._path = path

    def timed(self, tool, **arguments):
        began = time.perf_counter()
        params = {"name": tool, "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        self._connection.request("POST", self._path, body.encode())
        answer = self._connection.getresponse().read()
        assert json.loads(answer[answer.index(b"{") :])["result"]
        return (time.perf_counter() - began) * 1000


def compare(app, port, form, proxy):
    url = f"http://127.0.0.1:{port}/{form}"
    add_url(app, url, form)
    commands = {"ours": connector_command(app.home, form)}
    if proxy:
        commands["mcp-proxy"] = [proxy, "--transport", "streamablehttp", url]
    with contextlib.ExitStack() as stack:
        clients = {name: stack.enter_context(Client(it)) for name, it in commands.items()}
        clients["direct"] = Direct(port, f"/{form}")
        for title, rounds, each, tool, arguments in [
            ("small call", 20, 100, "echo", {"text": "x" * 100}),
            ("10 MB result", 7, 1, "big", {"size": 10**7}),
        ]:
            jobs = {
                name: lambda it=it, tool=tool, arguments=arguments: it.timed(tool, **arguments)
                for name, it in clients.items()
            }
            ms = medians(in_turns(jobs, rounds, each))
            added = ", ".join(f"{name} adds {ms[name] - ms['direct']:.2f}" for name in commands)
            print(f"{title}, as {form}: direct {ms['direct']:.2f} ms, {added}")


def memory(app, port, proxy):
    """Each client has made a call, so that every session is open."""
    url = f"http://127.0.0.1:{port}/json"
    for number in range(5):
        add_url(app, url, f"web{number}")
    commands = {"ours": [connector_command(app.home, f"web{it % 5}") for it in range(15)]}
    if proxy:
        commands["mcp-proxy"] = [[proxy, "--transport", "streamablehttp", url]] * 15
    for name, lines in commands.items():
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(Client(line)) for line in lines]
            for client in clients:
                client.timed("echo", text="x")
            processes = [psutil.Process(it.process.pid) for it in clients]
            size = pss([*processes, *([app.engine()] if name == "ours" else [])])
            print(f"3 clients x 5 addresses, {name}: {size:.0f} MiB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mcp-proxy", metavar="PROGRAM")
    proxy = parser.parse_args().mcp_proxy
    command = [sys.executable, "-c", f"import {__spec__.name} as it; it.serve()"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            port = int(server.stdout.readline())
            with scratch_app() as app:
                for form in ("json", "stream"):
                    compare(app, port, form, proxy)
            with scratch_app() as app:
                memory(app, port, proxy)
        finally:
            server.kill()


if __name__ == "__main__":
    main()

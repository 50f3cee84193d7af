"""The time that a server's address adds to a call, beside mcp-proxy's.

    python -m tests.benchmarks.address [--mcp-proxy PROGRAM]

Install mcp-proxy in an environment of its own. Version 0.13 has only the legacy era, so both of
ours are set against that. The contenders take turns: only the ratios from one run mean anything.
"""

import argparse
import contextlib
import json
import socket
import statistics
import time

import httptools

from tests.benchmarks.scratch import scratch_app
from tests.benchmarks.speed import Client, in_turns, medians
from tests.support.app import PUPPET
from tests.support.http_wire import HttpWire
from tests.support.listening import serving
from tests.support.wire import ERAS
from tray.engine.address.port import HOST, free_port

PEER = "mcp-proxy"


class LightConnection:
    """As much of `http.client` as a call needs. That takes 0.25 ms, which would count as added."""

    def __init__(self, url):
        self._socket = socket.create_connection((url.hostname, url.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._host = url.netloc

    def request(self, method, path, body, headers):
        headers = headers | {"Host": self._host, "Content-Length": len(body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._socket.sendall(f"{method} {path} HTTP/1.1\r\n{head}\r\n".encode() + body)

    def getresponse(self):
        self._headers, self._parts, self._is_complete = {}, [], False
        parser = httptools.HttpResponseParser(self)
        while not self._is_complete:
            data = self._socket.recv(1 << 18)
            assert data
            parser.feed_data(data)
        return self

    def on_header(self, name, value):
        self._headers[name.lower()] = value

    def on_body(self, part):
        self._parts.append(part)

    def on_message_complete(self):
        self._is_complete = True

    def getheader(self, name):
        return self._headers[name.encode()].decode()

    def read(self, size=None):
        parts, self._parts = self._parts, []
        return b"".join(parts)

    read1 = read


class TimedWire(HttpWire):
    def open(self):
        super().open()
        self.kept = LightConnection(self.url)
        return self

    def timed(self, tool, **arguments):
        began = time.perf_counter()
        self.call(tool, **arguments)
        return (time.perf_counter() - began) * 1000


def compare(title, times):
    middle = medians(times)
    direct = middle.pop("direct")
    print(f"{title}, direct on stdio: {direct:.2f} ms")
    for name, ms in middle.items():
        line = f"{title}, {name}: {ms - direct:.2f} ms added"
        if len(times[name]) >= 1000:
            line += f", p99 {statistics.quantiles(times[name], n=100)[98]:.2f} ms"
        if PEER in middle and name != PEER:
            line += f", {(ms - direct) / (middle[PEER] - direct):.2f} of {PEER}'s"
        print(line)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mcp-proxy", metavar="PROGRAM")
    args = parser.parse_args()
    with scratch_app() as app, contextlib.ExitStack() as stack:
        app.add("puppet")
        entry = json.loads(app.run("url", "puppet").stdout)
        wires = {f"ours, {era}": TimedWire(entry, era) for era in ERAS}
        if args.mcp_proxy:
            port = free_port()
            options = ["--host", HOST, "--port", str(port), "--log-level", "WARNING"]
            stack.enter_context(serving([args.mcp_proxy, *options, "--", *PUPPET], port))
            wires[PEER] = TimedWire({"url": f"http://{HOST}:{port}/mcp", "headers": {}})
        clients = {name: stack.enter_context(wire).open() for name, wire in wires.items()}
        clients["direct"] = stack.enter_context(Client(PUPPET))
        jobs = {
            name: lambda it=it: it.timed("echo", text="x" * 100) for name, it in clients.items()
        }
        compare("small call", in_turns(jobs, rounds=20, each=100))
        jobs = {name: lambda it=it: it.timed("big", size=10**7) for name, it in clients.items()}
        compare("10 MB result", in_turns(jobs, rounds=9))


if __name__ == "__main__":
    main()

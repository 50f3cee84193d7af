"""Servers at loopback addresses, and a browser that signs in to them."""

import collections
import contextlib
import datetime
import http.server
import ipaddress
import json
import socket
import ssl
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.app import eventually
from tests.support.wire import PATIENCE
from tray.catalog.definition import Definition
from tray.control.servers import AddServer


def visit(url):
    """As a browser would: to the end of the redirects."""
    with urllib.request.urlopen(url, timeout=PATIENCE) as response:
        return response.read()


def add_url(app, url, name="web", **fields):
    """Returns its status once the engine's own check is over, or waits for a sign-in."""
    app.ask(AddServer(Definition(name=name, url=url, **fields)))
    return settled(app, name)


def settled(app, name="web"):
    def status():
        it = app.status(name)
        is_waiting = it.diagnosis and it.diagnosis.kind in ("signing-in", "url-silent")
        return (it.state != "starting" or is_waiting) and it

    return eventually(status)


class WebServer:
    """web_server.py, as a process. It has the same address when it is started again."""

    def __init__(self, *flags):
        self._flags = flags
        self.origin = "http://127.0.0.1:0"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        script = Path(__file__).with_name("web_server.py")
        command = [sys.executable, "-I", script, self.origin.rpartition(":")[2], *self._flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        with self.process.stdout as output:
            self.origin = output.readline().strip()
        self.url = f"{self.origin}/mcp"
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def reset(self):
        """For the next test: starting one takes longer than most tests do."""
        if self.process.poll() is not None:
            self.start()
        visit(f"{self.origin}/reset")
        return self

    def set(self, name, value):
        visit(f"{self.origin}/set?{name}={value}")

    def expire(self, *kinds):
        """Of tokens: "access", "refresh"."""
        for kind in kinds:
            visit(f"{self.origin}/expire?{kind}")

    @property
    def counts(self):
        return collections.Counter(json.loads(visit(f"{self.origin}/facts"))["counts"])

    @property
    def seen(self):
        """The headers of its latest requests."""
        return json.loads(visit(f"{self.origin}/facts"))["seen"]


class Loopback(http.server.ThreadingHTTPServer):
    def __init__(self, handler, certificate=None):
        super().__init__(("127.0.0.1", 0), handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"

    def server_bind(self):
        """Without looking up this machine's name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, *_):
        """A client that hangs up is part of the test."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Plain(Loopback):
    """Answers every request alike, and keeps each one's request line and headers."""

    def __init__(self, status=200, headers=(), body=b"", certificate=None):
        requests = self.requests = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append((self.requestline, self.headers))
                self.rfile.read(int(self.headers.get("content-length", 0)))
                self.send_response(status)
                for pair in {**dict(headers), "content-length": len(body)}.items():
                    self.send_header(*pair)
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_CONNECT = do_GET

            def log_message(self, *_):
                pass

        super().__init__(Handler, certificate)


@contextlib.contextmanager
def closed_port():
    """One that is ours, and at which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def self_signed(path):
    """Writes a certificate for 127.0.0.1, with its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256())
    pem, clear = serialization.Encoding.PEM, serialization.NoEncryption()
    path.write_bytes(
        certificate.public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, clear)
    )
    return path


class Browser:
    """A program for BROWSER, which only notes each page. `consent` is the user's click."""

    def __init__(self, folder):
        self._log = folder / "pages"
        self._log.touch()
        if sys.platform == "win32":
            self.program = folder / "browser.cmd"
            self.program.write_text(f'@echo %1>>"{self._log}"\n')
        else:
            self.program = folder / "browser"
            self.program.write_text(f'#!/bin/sh\necho "$1" >> "{self._log}"\n')
            self.program.chmod(0o700)

    @property
    def pages(self):
        return self._log.read_text().split()

    def consent(self, number=1):
        eventually(lambda: len(self.pages) >= number)
        visit(self.pages[number - 1])

"""Against a loopback server that answers as the registry's OpenAPI description says."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.bundles import pack
from tray.control import adding
from tray.control.client import Answer, Control
from tray.engine.launch import Origin, plan_launch
from tray.sources.answers import completed
from tray.sources.listings import listing_of, reference_servers, ways_of
from tray.system.errors import Refusal


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        url, site = urlsplit(self.path), self.server
        query = dict(parse_qsl(url.query))
        site.asked.append(query)
        if url.path == "/v0.1/servers":
            found = [it for it in site.servers if query["search"] in it["server"]["name"]]
            start = int(query.get("cursor", 0))
            page = found[start : (end := start + int(query["limit"]))]
            paging = {"count": len(page)} | ({"nextCursor": str(end)} if found[end:] else {})
            body = json.dumps({"servers": page, "metadata": paging}).encode()
        else:
            body = site.files.get(url.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"") * (1 + (url.path == "/stalls"))))
        self.end_headers()
        self.wfile.write(body or b"")
        if url.path == "/stalls":
            self.rfile.read()

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as site:
        site.servers, site.files, site.asked = [], {}, []
        site.address = f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        yield site
        site.shutdown()


def item(name, status="active", **fields):
    server = {"name": f"com.example/{name}", "description": "", "version": "1.0.0"} | fields
    meta = {"io.modelcontextprotocol.registry/official": {"status": status, "isLatest": True}}
    return {"server": server, "_meta": meta}


def listing(kind, identifier, **fields):
    package = {"registryType": kind, "identifier": identifier, "transport": {"type": "stdio"}}
    return listing_of(json.dumps(item("tides", packages=[package | fields])["server"]).encode())


def test_a_search_is_paged_and_leaves_out_what_is_deleted_or_broken(app, site):
    site.servers = [item("a&b-old", "deprecated"), item("a&b-gone", "deleted"), item("other")]
    site.servers += [item("a&b-broken", packages=1), *(item(f"a&b-{n}") for n in range(30))]
    first = app.ask(adding.SearchRegistry("t", "a&b", address=site.address))
    second = app.ask(adding.SearchRegistry("t", "a&b", first.cursor, site.address))
    found = first.listings + second.listings
    assert [it.title for it in found] == ["a&b-old", *(f"a&b-{n}" for n in range(30))]
    assert found[0].is_deprecated and not second.cursor
    assert [query["version"] for query in site.asked] == ["latest"] * 2


def test_being_offline_is_a_state(app, site):
    def trouble(path):
        return app.ask(adding.SearchRegistry("t", "a", address=site.address + path)).trouble

    site.files["/portal/v0.1/servers"] = b"<html>"
    assert "sign in" in trouble("/portal") and "error 404" in trouble("/wrong")
    site.shutdown()
    site.server_close()
    assert "cannot be reached" in trouble("")


def test_a_bundle_is_added_only_if_its_hash_is_right(app, site, tmp_path):
    site.files["/b"] = content = pack(tmp_path / "b.mcpb").read_bytes()

    def opening(digest):
        return adding.OpenListing("t", listing("mcpb", f"{site.address}/b", fileSha256=digest))

    with Control(app.home) as control:
        for digest, cause in (("", "no hash"), ("0" * 64, "hash differs")):
            with pytest.raises(Refusal, match=cause):
                control.ask(opening(digest))
        (draft,) = control.ask(opening(hashlib.sha256(content).hexdigest()))
        saved = control.ask(adding.SaveDraft("t", draft))
        control.ask(adding.EndAdding("t"))
    assert not list(Path(app.home / "adding").iterdir())
    app.run("doctor", saved.name)


def test_a_download_shows_progress_and_can_be_cancelled(app, site):
    site.files["/stalls"] = bytes(1000)
    with Control(app.home) as control:
        stalling = listing("mcpb", f"{site.address}/stalls", fileSha256="0" * 64)
        control.send(1, adding.OpenListing("t", stalling))
        assert control.receive().text == "Downloading…"
        control.send(2, adding.CancelAdding("t"))
        answers = set()
        while len(answers) < 2:
            answers |= {it for it in [control.receive()] if isinstance(it, Answer)}
        assert Answer(1, refusal=adding.CANCELLED) in answers
        assert not list(Path(app.home / "adding").rglob("*.mcpb"))


@pytest.mark.parametrize(
    ("kind", "identifier", "version", "command"),
    [
        ("npm", "@a/b", "1.2.3", "npx -y @a/b@1.2.3"),
        ("pypi", "b", "1.2.3", "uvx b==1.2.3"),
        ("oci", "a/b:1.2.3", "", "docker run -i --rm a/b:1.2.3"),
        ("oci", "host:5000/b", "1.2.3", "docker run -i --rm host:5000/b:1.2.3"),
        ("nuget", "B", "1.2.3", "dnx --yes B@1.2.3"),
        ("npm", "b", "latest", "npx -y b"),
    ],
)
def test_a_version_is_pinned_or_a_note_says_that_it_is_not(kind, identifier, version, command):
    (draft,) = ways_of(listing(kind, identifier, version=version))
    assert " ".join([draft.definition.command, *draft.definition.args]) == command
    assert bool(draft.notes) == (version == "latest")


def test_inputs_become_fields_and_no_secret_is_on_docker_s_command_line():
    token = {"value": "TOKEN={t}", "variables": {"t": {"isSecret": True, "isRequired": True}}}
    inputs = {
        "runtimeArguments": [
            {"type": "named", "name": "--rm"},
            {"type": "named", "name": "-e"} | token,
        ],
        "environmentVariables": [{"name": "LEVEL", "default": "info"}, {"name": "UNSET"}],
        "packageArguments": [
            {"type": "named", "name": "--port", "format": "number"},
            {"type": "named", "name": "--loud", "format": "boolean"},
            {"type": "named", "name": "--tag", "valueHint": "tag", "isRepeated": True},
            {"type": "positional", "valueHint": "mode", "choices": ["a", "b"], "default": "a"},
        ],
    }
    (draft,) = ways_of(listing("oci", "b:1", **inputs))
    definition, secrets = completed(draft, {"t": "hush", "tag": ("x", "y"), "loud": "on"}, "/", "/")
    launch = plan_launch(definition, Origin({}, "/"), secrets, [], "")
    expected = "run -i --rm -e LEVEL -e UNSET -e TOKEN b:1 --loud --tag x --tag y a"
    assert " ".join(launch.argv[1:]) == expected
    assert [launch.env.get(it) for it in ("TOKEN", "LEVEL", "UNSET")] == ["hush", "info", None]
    with pytest.raises(Refusal, match="one of: a, b"):
        completed(draft, {"t": "hush", "mode": "c"}, "/", "/")


def test_what_cannot_be_run_says_why():
    assert "its address" in ways_of(listing("npm", "b", transport={"type": "sse"}))[0].obstacle
    assert "valid package name" in ways_of(listing("npm", "--call=x"))[0].obstacle


def test_every_reference_server_is_pinned():
    drafts = {it: ways_of(it)[0] for it in reference_servers()}
    assert len(drafts) == 7
    assert all(it.version in " ".join(draft.definition.args) for it, draft in drafts.items())

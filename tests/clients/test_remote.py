"""Pure readers and writers: nothing here connects to the addresses."""

import pytest

from tray.clients.foreign import LeftAlone, read_entry
from tray.clients.likeness import essence
from tray.clients.plain import plain_entry, portable_entry
from tray.clients.table import CLIENTS, client_by_id

URL, KEY = "https://tides.example/mcp", "tide-7f3a9c1e5b"
HEADERS = {"Authorization": f"Bearer {KEY}"}


def read(client, **entry):
    return read_entry(client_by_id(client), "a", {"url": URL} | entry)


@pytest.mark.parametrize(
    ("client", "entry", "reason"),
    [
        ("claude-code", {"oauth": {"clientId": "a"}}, "“oauth”"),
        ("claude-code", {"headersHelper": "token.sh"}, "“headersHelper”"),
        ("claude-code", {"headers": {"X-Api-Key": f"${{K:-{KEY}}}"}}, "default"),
        ("cline", {}, "SSE"),
        ("cursor", {"url": "https://tides.example/sse"}, URL),
        ("cursor", {"url": f"http://tides.example/?key={KEY}"}, "https://"),
        ("gemini", {"headers": {"X-Area": "$AREA"}}, "only Gemini"),
    ],
)
def test_what_cannot_be_honoured_is_left_alone(client, entry, reason):
    with pytest.raises(LeftAlone, match=reason):
        read(client, **entry)


@pytest.mark.parametrize("client", [it for it in CLIENTS if it.reaching], ids=lambda it: it.id)
def test_each_clients_own_form_reads_as_the_same_server(client):
    it = read("cursor", headers=HEADERS)
    ours = client.fields | {"command": "us", "args": ["connect"]}
    again = read_entry(client, "a", plain_entry(client, it.definition, it.secrets, ours, ""))
    other = read("cursor", url=URL + "2", headers=HEADERS)
    first, second, third = (essence(r.definition, r.secrets, "") for r in (it, again, other))
    assert first == second != third


def test_the_form_follows_the_file():
    server, windsurf = read("cursor").definition, client_by_id("windsurf")
    assert plain_entry(windsurf, server, {}, {}, "", "/me/.codeium/a.json") == {"serverUrl": URL}
    assert plain_entry(windsurf, server, {}, {}, "", "/me/devin/a.json") == {"url": URL}
    with pytest.raises(LeftAlone, match="only commands"):
        plain_entry(client_by_id("claude-desktop"), server, {}, {}, "")


@pytest.mark.parametrize(
    ("client", "entry"),
    [
        ("cursor", {"headers": {"Authorization": "Bearer ${env:T}"}}),
        ("codex", {"bearer_token_env_var": "T", "env_http_headers": {"X-Area": "AREA"}}),
    ],
)
def test_what_the_client_fills_in_goes_back_as_it_was_spelled(client, entry):
    it = read(client, **entry)
    assert plain_entry(client_by_id(client), it.definition, {}, it.rest, "") == {"url": URL} | entry
    with pytest.raises(LeftAlone, match="came from"):
        plain_entry(client_by_id("zed"), it.definition, {}, {}, "")


def test_a_team_gets_references_and_no_secret():
    def shared(client):
        return portable_entry(client_by_id(client), read("cursor", headers=HEADERS).definition, {})

    name = "HEADER_AUTHORIZATION"
    assert shared("cursor")[0]["headers"] == {"Authorization": f"Bearer ${{env:{name}}}"}
    assert shared("codex") == ({"url": URL, "bearer_token_env_var": name}, (name,))
    with pytest.raises(LeftAlone, match="needs a secret"):
        shared("zed")

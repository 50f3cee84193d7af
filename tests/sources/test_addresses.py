"""Pure readers: nothing here connects to the addresses."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.catalog.placeholders import spelled_address
from tray.clients.remote import whereabouts
from tray.sources.answers import completed, shown_command
from tray.sources.listings import listing_of, ways_of
from tray.sources.snippet import read_snippet
from tray.system.errors import Refusal

URL, KEY = "https://mcp.tides.example/mcp", "tide-7f3a9c1e5b"
HEADERS = {"Authorization": f"Bearer {KEY}"}
HEADER = f'"Authorization: Bearer {KEY}"'


def entry(**fields):
    return json.dumps({"mcpServers": {"tides": fields}})


def sent(draft, **answers):
    definition, secrets = completed(draft, answers, "/", "/")
    assert KEY not in repr(definition) + shown_command(draft, answers)
    return spelled_address(definition, secrets)


def remote(**fields):
    server = {"name": "a/tides", "version": "1", "remotes": [{"type": "streamable-http"} | fields]}
    return ways_of(listing_of(json.dumps(server).encode()))[0]


@pytest.mark.parametrize(
    "text",
    [
        entry(url=URL, headers=HEADERS),
        entry(serverUrl=URL, headers=HEADERS),
        entry(httpUrl=URL, headers=HEADERS),
        entry(type=" HTTP ", url=f" {URL}", headers=HEADERS),
        entry(transport={"type": "streamableHttp", "url": URL, "headers": HEADERS}),
        f'[mcp_servers.tides]\nurl = "{URL}"\nhttp_headers = {{ Authorization = "Bearer {KEY}" }}',
        f"claude mcp add --transport http tides {URL} \\\n  --header {HEADER} -s user",
        f"gemini mcp add --transport=http -H {HEADER} tides {URL}",
        f"Server URL: {URL}\nAuthorization: Bearer {KEY}",
    ],
)
def test_every_form_gives_the_same_server(text):
    (draft,) = read_snippet(text)
    assert (draft.definition.name, draft.fields, sent(draft)) == ("tides", (), (URL, HEADERS))


@pytest.mark.parametrize("text", [URL, f" <{URL}>\n", URL[8:], f"https://tides.example/\n{URL}"])
def test_a_bare_address_is_a_server(text):
    (draft,) = read_snippet(text)
    assert sent(draft) == (URL, {})


@pytest.mark.parametrize(
    "text",
    [
        *(
            entry(url=URL, headers={"Authorization": f"Bearer {blank}"})
            for blank in ("<YOUR_TOKEN>", "${input:t}", "your-token-here", "{pat}", "API_KEY")
        ),
        f"codex mcp add tides --url {URL} --bearer-token-env-var TIDES",
    ],
)
def test_a_blank_token_is_a_secret_field(text):
    (draft,) = read_snippet(text)
    (field,) = draft.fields
    assert field.secret and sent(draft, **{field.key: KEY}) == (URL, HEADERS)


def test_blanks_in_an_address_are_fields_and_answers_are_checked():
    (draft,) = read_snippet("https://{team}.tides.example/YOUR_AREA/mcp?api_key=your-key")
    asked = {it.key: it.secret for it in draft.fields}
    assert asked == {"team": False, "YOUR_AREA": False, "api_key": True}
    url, _ = sent(draft, team="a", YOUR_AREA="b", api_key=KEY)
    assert url == f"https://a.tides.example/b/mcp?api_key={KEY}"
    with pytest.raises(Refusal, match="not a web address"):
        sent(draft, team="a b", YOUR_AREA="b", api_key=KEY)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (entry(type="sse", url=f"{URL[:-3]}sse?key={KEY}"), f"probably {URL}"),
        (f"claude mcp add -t sse tides {URL}", "HTTP+SSE"),
        (entry(url="http://tides.example", headers=HEADERS), "https://"),
        (entry(url=URL, headers={f"Bearer {KEY}": ""}), "header's name"),
        (entry(url=URL, headers=[KEY]), "“headers”"),
        ("https://github.com/someone/tides", "a page"),
        ("https://other.example:443?a@tides.example/mcp", "which host"),
    ],
)
def test_what_cannot_be_added_names_the_cause_and_no_secret(text, cause):
    (draft,) = read_snippet(text)
    assert cause in draft.obstacle and KEY not in draft.obstacle


def test_a_bridge_stays_a_command():
    (draft,) = read_snippet(f"npx mcp-remote {URL}")
    assert (draft.definition.url, draft.definition.args) == ("", ("mcp-remote", URL))


def test_a_registrys_remote_asks_for_its_variables_and_headers():
    headers = [{"name": "Authorization", "value": "Bearer {pat}"}, {"name": "X-Area"}]
    draft = remote(url=URL + "/{team}", variables={"team": {"default": "a"}}, headers=headers)
    assert sent(draft) == (f"{URL}/a", {})
    assert sent(draft, pat=KEY, **{"X-Area": "b"}) == (f"{URL}/a", HEADERS | {"X-Area": "b"})
    draft = remote(url=URL, headers=[{"name": "Authorization", "isRequired": True}])
    for answer in (KEY, f"Bearer {KEY}"):
        assert sent(draft, Authorization=answer) == (URL, HEADERS)
    assert "HTTP+SSE" in remote(type="sse", url=URL).obstacle


def test_a_default_cannot_hide_the_host():
    variables = {"key": {"default": "other.example:443?a", "isSecret": True}}
    draft = remote(url="https://{key}@tides.example/mcp", variables=variables)
    assert "other.example:443 will see" in whereabouts(shown_command(draft, {}))


@given(st.lists(st.sampled_from([*"a./?=&#@:[]{}<>$ ", "key", "${slot.A}", "YOUR_KEY"])))
def test_any_address_gives_an_obstacle_or_a_review(pieces):
    (draft,) = read_snippet(entry(url="https://" + "".join(pieces)))
    assert draft.obstacle or whereabouts(shown_command(draft, {})).startswith("It runs")

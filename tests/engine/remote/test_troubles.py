"""Why a web address does not work, and where its credentials must not go."""

import httpx2
import pytest

from tests.support.web import Plain, WebServer, add_url, closed_port, self_signed, settled
from tray.catalog.definition import Definition, Setting, check_definition
from tray.engine.diagnosis.rules import table
from tray.engine.launch import Origin, plan_launch
from tray.engine.remote.attempt import Attempt
from tray.engine.remote.route import proxy_for
from tray.engine.remote.verdicts import has_lost_session, trouble_of, verdict_on
from tray.protocol import messages
from tray.system.errors import Refusal

KEY = {"Authorization": "Bearer k3y-0f-the-user-9f8e7d"}
CALL = messages.request(1, "tools/call", {})
HTML = {"content-type": "text/html"}


def test_each_way_of_refusing_has_its_diagnosis(app):
    cases = {
        "url-not-found": (Plain(404, HTML, b"<h1>Nothing here</h1>"), "/mcp", {}),
        "url-not-mcp": (Plain(200, HTML, b"<h1>Welcome</h1>"), "/", {}),
        "url-old": (Plain(405), "/sse", {}),
        "url-key": (Plain(401), "/mcp", {}),
        "url-key-refused": (Plain(401), "/mcp", KEY),
        "url-forbidden": (Plain(403), "/mcp", KEY),
        "url-error": (Plain(500), "/mcp", {}),
    }
    for kind, (server, path, headers) in cases.items():
        with server:
            status = add_url(app, server.origin + path, kind, headers=headers)

        assert (status.state, status.diagnosis.kind) == ("failed", kind)
        assert status.diagnosis.mends
    assert app.status("url-old").diagnosis.mends[0].definition.url.endswith("/mcp")


def test_a_refused_connection_is_explained_to_the_user_and_the_client(app):
    with closed_port() as port:
        add_url(app, f"http://127.0.0.1:{port}/mcp")
        sentence = f"Nothing is listening at 127.0.0.1:{port}"

        assert sentence in app.run("doctor", "web", status=1).stdout
        assert sentence in app.connect("web", era="modern").refusal()


def test_nothing_is_sent_past_a_bad_certificate_until_it_is_trusted(app, tmp_path):
    certificate = self_signed(tmp_path / "own.pem")
    with Plain(404, certificate=certificate) as server:
        diagnosis = add_url(app, server.url, headers=KEY).diagnosis
        assert (diagnosis.kind, server.requests) == ("url-certificate", [])

        app.edit("web", env={"SSL_CERT_FILE": str(tmp_path / "missing.pem")})
        assert "missing.pem cannot be read" in settled(app).diagnosis.sentence

        app.edit("web", env={"SSL_CERT_FILE": str(certificate)})
        assert settled(app).diagnosis.kind == "url-not-found"

        app.edit("web", url=server.url.replace("127.0.0.1", "localhost"))
        assert settled(app).diagnosis.kind == "url-certificate"


def test_https_to_a_plain_server_is_told_apart(app):
    with Plain() as server:
        status = add_url(app, server.url.replace("http:", "https:"))

    assert status.diagnosis.kind == "url-not-secure"


@pytest.mark.parametrize("status", [302, 307, 308])
def test_a_redirect_to_another_origin_is_not_followed(app, status):
    with Plain() as other, Plain(status, {"location": f"{other.url}?key=1"}) as server:
        diagnosis = add_url(app, server.url, headers=KEY).diagnosis

    assert (diagnosis.kind, other.requests) == ("url-redirect", [])
    assert f"{other.url}, and" in diagnosis.sentence


def test_a_redirect_within_the_origin_is_followed(app):
    with WebServer() as web:
        assert not add_url(app, f"{web.url}/").diagnosis


def test_a_proxy_serves_other_hosts_and_never_loopback(app):
    with Plain(403) as proxy, Plain(404) as server:
        env = {"HTTP_PROXY": proxy.origin, "HTTPS_PROXY": proxy.origin}
        add_url(app, server.url, "near", headers=KEY, env=env)
        assert (bool(server.requests), proxy.requests) == (True, [])

        far = add_url(app, "https://far.invalid/mcp", "far", headers=KEY, env=env)

        assert far.diagnosis.kind == "url-proxy"
        line, headers = proxy.requests[0]
        assert line.startswith("CONNECT far.invalid:443") and "authorization" not in headers


def test_no_proxy_is_honoured():
    env = {"https_proxy": "proxy.invalid:3128", "NO_PROXY": "inside.invalid"}

    assert proxy_for(httpx2.URL("https://a.inside.invalid/"), env) is None
    assert proxy_for(httpx2.URL("https://far.invalid/"), env) == "http://proxy.invalid:3128"


def test_no_sign_in_is_begun_over_plain_http_beyond_loopback(app):
    demand = {"www-authenticate": 'Bearer resource_metadata="http://far.invalid/meta"'}
    with Plain(401, demand) as proxy:
        status = add_url(app, "http://far.invalid/mcp", env={"HTTP_PROXY": proxy.origin})

    assert status.diagnosis.kind == "url-plain"
    assert {line.split()[1] for line, _ in proxy.requests} == {"http://far.invalid/mcp"}


@pytest.mark.parametrize(
    "fields",
    [
        {"url": "http://far.invalid/mcp", "headers": KEY},
        {"url": "http://me:pw@far.invalid/mcp"},
        {"url": "http://far.invalid/mcp?key=${slot.KEY}"},
        {"url": "http://127.0.0.1.far.invalid/mcp", "headers": KEY},
        {"url": "http://far.localhost/mcp", "headers": KEY},
    ],
)
def test_credentials_for_plain_http_beyond_loopback_are_refused(fields):
    with pytest.raises(Refusal, match="Use its https:// address"):
        check_definition(Definition(name="web", **fields))


def test_they_are_refused_too_where_a_setting_names_the_host():
    definition = Definition(
        name="web",
        url="${setting.site}/mcp",
        headers=KEY,
        settings=(Setting("site", "Site"),),
        values={"site": "http://far.invalid"},
    )
    check_definition(definition)

    with pytest.raises(Refusal, match="Use its https:// address"):
        plan_launch(definition, Origin({}, "/"), {}, [], "")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"url": "far.invalid/mcp"}, "not a web address"),
        ({"url": "file:///etc/hosts"}, "not a web address"),
        ({"url": "https://far.invalid:99999/"}, "not a web address"),
        ({"url": "https://far.invalid/a b"}, "not a web address"),
        ({"headers": {"X-Key": "a\r\nHost: b"}}, "line break"),
        ({"headers": {"X Key": "a"}}, "header's name"),
        ({"headers": {"Host": "a"}}, "sets the header Host itself"),
        ({"command": "node"}, "has no command"),
    ],
)
def test_what_cannot_be_sent_is_refused_with_its_cause(fields, words):
    with pytest.raises(Refusal, match=words):
        check_definition(Definition(**{"name": "web", "url": "https://far.invalid/", **fields}))


def test_a_host_cannot_hide_behind_what_looks_like_a_password(app):
    added = app.run("add", "web", "--url", "https://a.invalid:443?b@c.invalid/mcp", status=1)

    assert "which host it is" in added.stderr


def test_a_typed_key_stays_one_value_of_the_query():
    url = "https://far.invalid/mcp?key=${slot.SETTING_KEY}&old=${slot.URL_OLD}"
    definition = Definition(name="web", url=url, slots=("SETTING_KEY", "URL_OLD"))
    secrets = {"SETTING_KEY": "a+b&c#d", "URL_OLD": "e+f%2B"}

    launch = plan_launch(definition, Origin({}, "/"), secrets, [], "")

    assert launch.url == "https://far.invalid/mcp?key=a%2Bb%26c%23d&old=e+f%2B"
    assert {"a+b&c#d", "a%2Bb%26c%23d"} <= set(launch.hidden)


def response(status, body=b"", session=True):
    headers = {"mcp-session-id": "1"} if session else {}
    request = httpx2.Request("POST", "https://far.invalid/mcp", headers=headers)
    return httpx2.Response(status, content=body, request=request)


def test_a_400_means_a_lost_session_only_if_it_says_so():
    assert has_lost_session(response(400, b"Bad Request: No valid session ID provided"))
    assert not has_lost_session(response(400, b"Bad arguments"))
    assert not has_lost_session(response(404, session=False))


def test_only_a_request_that_the_server_cannot_have_run_counts_as_unread():
    rules = {rule.id for rule in table().rules}
    unread = set()
    for status in range(300, 600):
        verdict = verdict_on(Attempt(CALL, 1, response=response(status)), "https://a/mcp")
        assert verdict.trouble.kind in rules
        unread |= {status} if verdict.is_unread else set()
    assert unread == {401, 403, 404, 405}

    for error, expected in [(httpx2.ConnectTimeout(""), True), (httpx2.ReadError(""), False)]:
        assert verdict_on(Attempt(CALL, 1, error=error), "https://a/").is_unread is expected
        assert trouble_of(error).kind in rules

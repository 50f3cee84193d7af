"""Signing in, against the SDK's own authorization server."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.app import eventually
from tests.support.web import WebServer, add_url, settled
from tests.support.wire import ERAS, text_of
from tray.catalog.definition import Definition
from tray.control.adding import TryDraft
from tray.control.sign_in import SignIn
from tray.sources.drafts import Draft


@pytest.fixture(scope="module")
def shared_web():
    with WebServer("oauth") as server:
        yield server


@pytest.fixture
def web(shared_web):
    return shared_web.reset()


def works(app):
    return eventually(lambda: (it := app.status("web")).state in ("ready", "running") and it)


@pytest.fixture
def signed_in(app, web, browser):
    add_url(app, web.url)
    browser.consent()
    assert works(app).is_signed_in


def files_with(app, text):
    files = [it for it in Path(app.home.path).rglob("*") if it.is_file()]
    return [it.name for it in files if text.encode() in it.read_bytes()]


def test_the_browser_opens_once_for_all_clients(app, web, browser):
    status = add_url(app, web.url)
    assert (status.state, status.diagnosis.kind) == ("starting", "signing-in")
    clients = [app.connect("web", opened=False, client=name) for name in "abc"]
    openings = [client.send_initialize() for client in clients]
    eventually(lambda: [use.state for use in app.status("web").uses] == ["starting"] * 3)

    browser.consent()

    for client, opening in zip(clients, openings, strict=True):
        assert client.answer(opening)["result"]["serverInfo"]["name"] == "web"
        client.notify("notifications/initialized")
        assert client.call("echo", text="in") == "in"
    assert browser.pages == [status.diagnosis.mends[0].value]
    assert web.counts["authorize"] == 1


def test_a_client_that_could_not_wait_is_given_its_tools_afterwards(app, web, browser):
    app.start_engine(connection_PATIENCE_SECONDS=1)
    add_url(app, web.url)
    eventually(lambda: browser.pages)
    client = app.connect("web")
    assert "waiting for you to sign in" in client.opening["result"]["instructions"]

    browser.consent()

    client.expect("notifications/tools/list_changed")
    assert client.call("echo", text="in") == "in"


@pytest.mark.parametrize("era", ERAS)
def test_it_refreshes_by_itself_and_outlasts_the_engine(app, web, browser, signed_in, era):
    clients = [app.connect("web", era=era, client=name) for name in "ab"]
    web.expire("access")

    calls = [(client, client.send_call("echo", text="on")) for client in clients * 3]
    assert [text_of(client.answer(key)) for client, key in calls] == ["on"] * 6
    assert web.counts["refresh"] == 1

    app.run("quit")
    web.expire("access")
    assert app.run("call", "web", "echo", '{"text": "later"}').stdout == "later\n"
    assert (web.counts["refresh"], len(browser.pages)) == (2, 1)
    token = web.seen[-1]["authorization"].removeprefix("Bearer ")
    assert files_with(app, token) == ["web.sign-in.json"]


@pytest.mark.parametrize("era", ERAS)
def test_an_ended_sign_in_waits_for_the_users_click(app, web, browser, signed_in, era):
    client = app.connect("web", era=era)
    client.call("echo")
    web.expire("access", "refresh")

    assert "sign in again" in client.refusal()
    assert "sign in again" in client.refusal()
    status = app.status("web")
    assert [mend.label for mend in status.diagnosis.mends] == ["Sign in again"]
    assert (status.is_signed_in, len(browser.pages)) == (False, 1)

    app.ask(SignIn("web"))
    browser.consent(2)

    assert works(app).is_signed_in
    assert client.call("echo", text="back") == "back"


def test_signing_in_again_asks_for_the_permission_that_was_missing(app, web, browser, signed_in):
    client = app.connect("web")
    client.call("echo")
    web.set("scope", "write")
    assert "needs more permissions" in client.refusal()
    status = app.status("web")
    assert (status.state, status.restarts, status.diagnosis.kind) == ("running", 0, "sign-in-more")

    app.ask(SignIn("web"))
    browser.consent(2)

    eventually(lambda: not app.status("web").diagnosis)
    assert client.call("echo", text="allowed") == "allowed"


def test_after_a_refusal_no_client_opens_the_browser_again(app, web, browser):
    web.set("deny", "yes")
    add_url(app, web.url)
    browser.consent()
    eventually(lambda: app.status("web").state == "failed")
    assert "The user said no" in app.status("web").diagnosis.evidence

    app.run("quit")
    assert "You need to sign in" in app.connect("web").refusal()
    assert len(browser.pages) == 1

    web.set("deny", "")
    with ThreadPoolExecutor() as pool:
        command = pool.submit(app.run, "sign-in", "web")
        browser.consent(2)
    assert command.result().stdout == "Signed in to web.\n"


def test_a_token_that_the_server_repeats_is_masked(app, web, browser, signed_in):
    app.run("call", "web", "blab")
    web.set("broken", "yes")

    assert "Failed with Bearer ••••••" in app.run("doctor", "web", status=1).stdout
    app.run("quit")
    assert "They sent Bearer ••••••" in app.run("logs", "web").stdout
    assert files_with(app, "access-") == ["web.sign-in.json"]


def test_signing_out_revokes_the_tokens(app, web, browser, signed_in):
    app.run("sign-out", "web")

    status = settled(app)
    assert (status.diagnosis.kind, status.is_signed_in) == ("sign-in", False)
    assert web.counts["revoke"] and not files_with(app, "refresh-")
    assert len(browser.pages) == 1


def test_removing_the_server_deletes_them(app, web, browser, signed_in):
    assert files_with(app, "refresh-")

    app.run("remove", "web")

    assert not files_with(app, "refresh-")


def test_they_do_not_follow_the_server_to_another_address(app, web, browser, signed_in):
    with WebServer() as other:
        app.edit("web", url=other.url)

        assert not works(app).is_signed_in
        assert not files_with(app, "refresh-")
        assert other.seen and not any("authorization" in it for it in other.seen)


def test_a_test_start_opens_no_browser(app, web, browser):
    trial = app.ask(TryDraft("ticket", Draft(Definition(name="web", url=web.url))))

    assert (trial.needs_sign_in, trial.diagnosis, browser.pages) == (True, None, [])


def test_a_server_on_this_computer_has_no_sign_in(app):
    assert "runs on this computer" in app.run("sign-in", "notes", status=1).stderr

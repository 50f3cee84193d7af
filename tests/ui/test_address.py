import json
from urllib.parse import urlsplit

from PySide6.QtWidgets import QApplication, QLabel

from tests.support.http_wire import HttpWire
from tray.engine.address.port import listen_on


def status_of(entry):
    with HttpWire(entry) as client:
        return client.send_opening().status


def copied(desk, button):
    QApplication.clipboard().clear()
    desk.press(button)
    return desk.until(QApplication.clipboard().text)


def turn_on(desk, app):
    app.add("puppet")
    desk.choose("puppet")
    card = desk.tab("Overview").address
    assert not card.url.isVisible()
    desk.press("Turn its address on")
    desk.until(card.url.isVisible)
    return card


def test_copying_renewing_and_turning_off(desk, app):
    card = turn_on(desk, app)
    entry = json.loads(copied(desk, "Copy as JSON"))["mcpServers"]["puppet"]
    assert status_of(entry) == 200
    assert copied(desk, "Copy address") == entry["url"] == card.url.text()
    token = copied(desk, "Copy token")
    assert entry["headers"] == {"Authorization": f"Bearer {token}"}
    assert not any(token in label.text() for label in desk.visible(QLabel))

    desk.press("Renew token…")
    desk.press("Renew")
    desk.sees("The token is new")
    assert status_of(entry) == 401
    assert copied(desk, "Copy token") != token

    desk.choose("add-server")
    assert not card.url.isVisible()
    desk.choose("puppet")
    desk.press("Turn its address off")
    desk.press("Turn off")
    desk.until(lambda: not card.url.isVisible())
    assert desk.link.snapshot.addresses == {}


def test_a_taken_port_has_a_way_out(desk, app):
    card = turn_on(desk, app)
    old = card.url.text()
    app.run("url", "puppet", "--off")
    with listen_on(urlsplit(old).port):
        desk.press("Turn its address on")
        desk.press("Use another port…")
        desk.press("Change port")
        desk.until(lambda: card.url.text() != old and not desk.link.snapshot.problems)
    assert status_of(json.loads(copied(desk, "Copy as JSON"))["mcpServers"]["puppet"]) == 200

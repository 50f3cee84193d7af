import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QAbstractButton, QLabel, QLineEdit, QProgressBar

from tests.ui.adding.steps import command, open_dialog, pick_row, titles, way
from tray.ui.dialogs import open_page

BOX = "Search the registry by name"
HTML = '<b>R&D</b><img src="x.png">'


def entry(name, **fields):
    npm = {"registryType": "npm", "identifier": name, "version": "1.2.3"}
    packages = [npm | {"transport": {"type": "stdio"}}]
    return {
        "name": f"example.birds/{name}",
        "description": f"About {name}",
        "version": "1.2.3",
        "packages": packages,
    } | fields


@pytest.fixture
def browser(desk):
    dialog = open_dialog(desk)
    way(desk, dialog, "Browse")
    desk.until(dialog.ways.browser.list.count)
    return dialog.ways.browser


def search(desk, text):
    desk.type(BOX, text)
    desk.named(QLineEdit, BOX).setFocus()
    desk.qtbot.keyClick(desk.named(QLineEdit, BOX), Qt.Key.Key_Return)


def buttons(desk):
    return [each.text() for each in desk.visible(QAbstractButton)]


def test_the_built_in_list_needs_no_registry(desk, browser, registry):
    desk.type(BOX, "typing is not searching")
    pick_row(desk, browser.list, "emory")
    desk.press("Continue")
    assert "server-memory" in command(desk)
    assert registry.queries == []


def test_a_search_is_paged_and_leads_to_a_pinned_command(desk, browser, registry):
    registry.servers = [entry(f"heron-{n}") for n in range(3)] + [entry("crow")]
    built_in = titles(browser.list)
    pick_row(desk, browser.list, built_in[0])  # Enter in the box must not open this.
    search(desk, "heron")
    desk.until(lambda: browser.list.count() == 2)
    desk.press("Show more")
    desk.until(lambda: browser.list.count() == 3)
    assert "Show more" not in buttons(desk)
    pick_row(desk, browser.list, "heron-2")
    desk.press("Continue")
    assert "heron-2@1.2.3" in command(desk)
    desk.press("Back")
    search(desk, "albatross")
    desk.sees("No server has “albatross”")
    desk.named(QLineEdit, BOX).clear()
    assert titles(browser.list) == built_in


def test_a_server_in_two_forms_is_added_in_one(desk, browser, registry):
    both = entry("heron")
    both["packages"].append(both["packages"][0] | {"registryType": "pypi"})
    registry.servers = [both]
    search(desk, "heron")
    pick_row(desk, browser.list, "heron")
    desk.press("Continue")
    first = command(desk)
    review = browser.window().review
    review.list.setCurrentRow(1)
    assert command(desk) != first
    assert list(review.chosen()) == [1]


def test_being_offline_is_said_and_the_search_can_be_tried_again(desk, browser, registry):
    registry.servers, registry.is_down = [entry("heron")], True
    built_in = titles(browser.list)
    search(desk, "heron")
    desk.named(QAbstractButton, "Try again")
    assert titles(browser.list) == built_in
    registry.is_down = False
    desk.press("Try again")
    desk.until(lambda: browser.list.count() == 1)
    assert "Try again" not in buttons(desk)


def test_a_slow_search_can_be_stopped_or_replaced(desk, browser, registry):
    registry.servers = [entry("heron"), entry("crow")]
    registry.may_answer.clear()
    search(desk, "heron")
    desk.until(lambda: registry.queries and desk.visible(QProgressBar))
    desk.press("Stop")
    assert not desk.visible(QProgressBar)
    search(desk, "hero")
    search(desk, "crow")
    registry.may_answer.set()
    desk.until(lambda: browser.list.count() == 1)
    assert "crow" in titles(browser.list)[0]


def test_a_strangers_words_stay_text_and_only_web_pages_open(desk, browser, registry, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.url()) or True)
    registry.servers = [
        entry("heron-a", websiteUrl="https://heron.example/"),
        entry("heron-b", title=HTML, description=HTML, websiteUrl="file:///notes.txt"),
    ]
    search(desk, "heron")
    pick_row(desk, browser.list, "heron-a")
    desk.press("Open its website")
    pick_row(desk, browser.list, HTML)
    assert "Open its website" not in buttons(desk)
    desk.press("Continue")
    desk.sees(HTML)
    assert {it.textFormat() for it in desk.visible(QLabel)} == {Qt.TextFormat.PlainText}
    open_page(browser, "file:///notes.txt")
    desk.sees("The page would not open")
    assert opened == ["https://heron.example/"]

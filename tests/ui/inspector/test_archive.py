"""Resources, prompts, web pages, tasks and checks. Each era's steps share one server process."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.ui.inspector.conftest import ARCHIVE

PAGE = "https://example.com/in?a=1"


@pytest.fixture(params=["Modern (2026)", "Legacy"])
def modern(request, inspector):
    inspector.pane.era.setCurrentText(request.param)
    inspector.add("archive", *ARCHIVE)
    inspector.connected()
    return request.param != "Legacy"


def test_resources_and_prompts_are_read_watched_and_completed(inspector, modern, qtbot):
    pane, watch = inspector.pane, inspector.page.watch

    def take_suggestion(name, typed, expected):
        box = inspector.form.inputs[name,]
        box.setFocus()
        qtbot.keyClicks(box, typed)
        inspector.until(lambda: box.suggestions.stringList() == expected)
        inspector.until(QApplication.activePopupWidget)
        for key in Qt.Key.Key_Down, Qt.Key.Key_Return:
            qtbot.keyClick(QApplication.activePopupWidget(), key)

    def open_address(address):
        inspector.type(inspector.offers.search, address)
        qtbot.keyClick(inspector.offers.search, Qt.Key.Key_Return)
        return inspector.run(), inspector.text()

    inspector.press(pane, "Resources")
    assert inspector.tools() == ["Today", "Towns"]
    assert (inspector.run("Today"), inspector.text()) == ("Done", "This is memo://today")
    inspector.press(watch, "Subscribe")
    inspector.until(lambda: watch.note.text() == "Subscribed. No changes yet.")
    inspector.press(pane, "Tools")
    inspector.run("touch")
    inspector.press(pane, "Resources")
    inspector.until(lambda: watch.note.text().startswith("Changed 1 time,"))
    inspector.press(watch, "Unsubscribe")
    assert (watch.button.text(), watch.note.text()) == ("Subscribe", "")

    inspector.choose("Towns")
    inspector.fill(country="El Salvador", town="a/b")
    assert (inspector.run(), inspector.text()) == ("Done", "This is atlas://El%20Salvador/a%2Fb")
    inspector.fill(country="", town="")
    take_suggestion("country", "P", ["Peru"])
    assert inspector.page.arguments.value == {"country": "Peru"}
    assert open_address("memo://unlisted") == ("Done", "This is memo://unlisted")
    assert open_address("nothing://here") == ("Protocol error -32602", "No such resource")

    inspector.press(pane, "Prompts")
    take_suggestion("country", "F", ["France"])
    take_suggestion("town", "L", ["Lille", "Lyon"])
    inspector.run()
    assert [(each.caption.text(), each.text.text()) for each in inspector.blocks()] == [
        ("User", "Plan a trip to France, Lille"),
        ("Assistant", "When?"),
    ]
    inspector.press(pane, "Tools")
    inspector.run("journal")
    assert inspector.text() == ("" if modern else "unsubscribed")


def test_pages_are_offered_tasks_cancelled_and_faults_found(inspector, modern, opened):
    pane = inspector.pane

    def visit(url, *buttons):
        inspector.fill(url=url)
        inspector.press(inspector.page, "Run")
        for button in buttons:
            inspector.press(pane.questions, button)
        inspector.outcome()
        return inspector.text()

    inspector.choose("visit")
    assert visit(PAGE, "Decline") == "decline"
    assert visit("file:///notes.txt", "Open in browser", "Dismiss") == "cancel"
    assert not opened
    assert visit(PAGE, "Open in browser") == "accept"
    assert opened == [PAGE]

    assert inspector.run("locked") == "Protocol error -32042"
    inspector.press(inspector.result, "Open in browser")
    assert opened == [PAGE, PAGE]

    inspector.choose("dig")
    inspector.press(inspector.page, "Run")
    inspector.until(lambda: inspector.result.progress.text().endswith("Digging"))
    inspector.press(inspector.result, "Cancel")
    assert inspector.outcome() == "Cancelled"
    inspector.run("journal")
    assert inspector.text() == ("call cancelled" if modern else "task t1 cancelled")

    inspector.press(pane, "Checks")
    inspector.until(lambda: "finding" in pane.checks.summary.text())
    found = dict(pane.checks.found)
    assert "Archive is ready" in found.pop("This server")
    assert "only letters, digits" in found.pop("files.read")
    assert "63 characters" in found.pop("long" * 16)
    assert "little more than the name" in found.pop("get_memo")
    assert "input schema is invalid at properties.n.type" in found.pop("misspelt")
    assert not found

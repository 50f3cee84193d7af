"""The pane, through a real engine and connector."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QLineEdit

from tray.control.servers import SwitchServer
from tray.ui.dialogs import Dialog
from tray.ui.inspector.content_view import MAX_SHOWN
from tray.ui.inspector.json_tree import BRANCH_ROWS, JsonTree
from tray.ui.inspector.offers import Kind

HTML = '<b>bold</b><img src="missing.png">&amp;'
VERSIONS = {"Modern (2026)": "2026-07-28", "Legacy": "2025-11-25"}
both_eras = pytest.mark.parametrize("era", VERSIONS)


def visible(parent, kind):
    return [child for child in parent.findChildren(kind) if child.isVisible()]


def test_a_server_that_is_off_is_switched_on_and_adds_two_and_three(inspector):
    inspector.app.ask(SwitchServer("add-server", False))
    inspector.show("add-server")
    inspector.until(lambda: inspector.pane.notice.title.text().endswith("is off"))
    inspector.press(inspector.pane, "Switch on")
    inspector.choose("add_numbers")
    inspector.fill(a="2", b="3")
    assert inspector.run() == "Done"
    assert inspector.text() == "5"
    assert [use.client for use in inspector.app.status("add-server").uses] == ["mcp-tray-inspector"]

    inspector.app.ask(SwitchServer("add-server", False))
    inspector.until(inspector.pane.switch_on.isVisible)
    inspector.press(inspector.pane, "Switch on")
    inspector.until(inspector.tools)
    assert inspector.page.arguments.value == {"a": 2, "b": 3}


@both_eras
def test_lists_are_paged_searched_and_followed(inspector, era):
    inspector.open_specimen(era=era)
    assert inspector.pane.version.text() == VERSIONS[era]
    assert len(inspector.tools()) == 10
    assert "Read-only" in [label.text() for label in visible(inspector.page, QLabel)]
    inspector.type(inspector.offers.search, "SLATE wipes")
    assert inspector.tools() == ["erase"]
    inspector.offers.search.clear()
    inspector.run("grow")
    inspector.until(lambda: "sprout" in inspector.tools())
    assert (inspector.page.offer.name, inspector.text()) == ("grow", "ok")


@both_eras
def test_calls_are_checked_confirmed_and_cancelled(inspector, era):
    inspector.open_specimen(era=era)
    inspector.fill(quantity=str(-(2**70) - 1))
    inspector.press(inspector.page, "Run")
    inspector.until(inspector.page.send_anyway.isVisible)
    assert inspector.form.errors["customer",].text() == "This is required."
    assert inspector.form.errors["quantity",].text() == "Must be at least 1."
    inspector.press(inspector.page, "Send anyway")
    assert inspector.outcome() == "Done"
    assert json.loads(inspector.text()) == {"quantity": -(2**70) - 1}

    inspector.choose("erase")
    for answer in "Cancel", "Run":
        inspector.press(inspector.page, "Run")
        inspector.until(lambda: visible(inspector.page, Dialog))
        inspector.press(visible(inspector.page, Dialog)[0], answer)
    assert inspector.outcome() == "Done"

    inspector.choose("wait")
    inspector.press(inspector.page, "Run")
    inspector.until(lambda: inspector.result.progress.text() == "1 of 4 · Warming up")
    assert inspector.result.bar.value() * 4 == inspector.result.bar.maximum()
    inspector.press(inspector.result, "Cancel")
    assert inspector.outcome() == "Cancelled"

    assert (inspector.run("fail"), inspector.text()) == (
        "The tool reported an error",
        "Out of stock",
    )
    assert (inspector.run("refuse"), inspector.text()) == ("Protocol error -32602", "Not like that")
    inspector.run("journal")
    assert inspector.text() == "order erase wait cancelled fail refuse journal"


@both_eras
def test_every_kind_of_result_is_shown(inspector, era, tmp_path, monkeypatch):
    played = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not played.append(url))
    inspector.open_specimen(era=era)
    inspector.run("gallery")
    words, image, audio, memo, blob, link = inspector.blocks()
    assert (words.text.text(), memo.text.text()) == ("A caption", "A memo")
    assert (link.caption.text(), link.uri.text()) == ("Link: Third", "memo://c")
    inspector.until(lambda: image.caption.text().endswith("60 × 40"))
    assert image.picture.pixmap().toImage().pixelColor(5, 5).name() == "#4b55d6"
    inspector.press(audio, "Play")
    inspector.until(lambda: played)
    sound = Path(played[0].toLocalFile())
    assert (sound.suffix, sound.read_bytes()) == (".wav", b"RIFF sound")
    inspector.press(blob, "Save…")
    dialog = inspector.pane.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "blob"))
    dialog.accept()
    inspector.until(blob.note.text)
    assert (tmp_path / "blob").read_bytes() == b"\0\1"

    inspector.choose("structured")
    inspector.page.arguments.json.setPlainText('{"count": "three", "nothing": null}')
    inspector.run()
    inspector.until(
        lambda: "count: Must be a whole number." in inspector.result.remark.label.text()
    )
    inspector.until(lambda: visible(inspector.result, JsonTree))
    assert visible(inspector.result, JsonTree)[0].topLevelItem(1).text(1) == "null"
    inspector.page.arguments.json.setPlainText('{"count": 3}')
    inspector.run()
    inspector.until(lambda: "matches its schema" in inspector.result.conformity.text())

    inspector.run("flood")
    assert len(inspector.text()) == MAX_SHOWN
    inspector.press(inspector.result, "Copy")
    assert len(QApplication.clipboard().text()) == 10_000_000
    QApplication.clipboard().clear()
    inspector.result.tabs.setCurrentIndex(1)
    inspector.until(lambda: visible(inspector.result, JsonTree))
    rows = visible(inspector.result, JsonTree)[0].topLevelItem(0)
    rows.setExpanded(True)
    assert rows.text(1) == "30,000 items"
    assert 0 < rows.childCount() <= BRANCH_ROWS

    inspector.pane.shut_down()
    assert not sound.exists()


@both_eras
def test_markup_from_a_server_stays_text(inspector, era):
    inspector.open_specimen("--html", era=era)
    assert inspector.tools() == [HTML]
    assert inspector.page.title.text() == inspector.page.description.text() == HTML
    assert inspector.form.inputs[HTML,].currentText() == HTML
    inspector.press(inspector.page, "Run")
    inspector.until(lambda: visible(inspector.page, Dialog))
    labels = [(each.text(), each.textFormat()) for each in inspector.pane.findChildren(QLabel)]
    inspector.press(visible(inspector.page, Dialog)[0], "Run")
    assert inspector.text() == HTML
    labels += [(each.text(), each.textFormat()) for each in inspector.pane.findChildren(QLabel)]
    assert {style for text, style in labels if HTML in text} == {Qt.TextFormat.PlainText}
    inspector.result.tabs.setCurrentIndex(1)
    inspector.until(lambda: visible(inspector.result, JsonTree))
    for tip in (
        inspector.page.title.toolTip(),
        inspector.offers.list.item(0).toolTip(),
        visible(inspector.result, JsonTree)[0].topLevelItem(0).toolTip(1),
    ):
        assert HTML in QTextDocumentFragment.fromHtml(tip).toPlainText()


def test_it_lets_go_for_another_server_and_when_the_window_closes(inspector):
    inspector.open_specimen()
    inspector.app.ask(SwitchServer("add-server", True))
    inspector.show("add-server")
    inspector.until(lambda: "add_numbers" in inspector.tools())
    inspector.until(lambda: not inspector.status("specimen").uses)
    inspector.pane.close()
    inspector.until(lambda: not inspector.status("add-server").uses)
    inspector.pane.show()
    inspector.until(lambda: inspector.status("add-server").uses)


def test_a_call_in_flight_ends_when_the_server_is_switched_off(inspector, qtbot, monkeypatch):
    inspector.open_specimen()
    inspector.choose("wait")
    inspector.until(inspector.pane.isActiveWindow)
    box = inspector.page.arguments.json
    box.setFocus()
    qtbot.keyClick(box, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    inspector.until(inspector.result.progress.text)
    # The empty list and the new status come by different roads. Here the list comes first.
    with monkeypatch.context() as patch:
        patch.setattr(inspector.pane, "show_server", lambda status: None)
        inspector.app.ask(SwitchServer("specimen", False))
        inspector.until(lambda: not inspector.pane.listed[Kind.TOOL].offers)
    inspector.show("specimen")
    inspector.press(inspector.pane, "Switch on")
    inspector.until(inspector.tools)
    assert inspector.page.offer.name == "wait"
    assert inspector.outcome().startswith("Protocol error")
    assert "off" in inspector.text()
    assert inspector.page.run.isEnabled()


def test_a_broken_server_shows_its_diagnosis(inspector):
    inspector.add("broken", "no-such-program-anywhere")
    inspector.until(lambda: inspector.pane.notice.title.text() == "broken is not working")
    assert "no-such-program-anywhere" in inspector.pane.notice.text.text()
    assert inspector.pane.retry.isVisible()


def test_the_pane_imports_neither_the_sdk_nor_jsonschema():
    probe = "import sys, tray.ui.inspector.pane; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-I", "-c", probe], text=True).split()
    assert not {"mcp", "mcp_types", "pydantic", "jsonschema"} & set(modules)

"""The question before a call, with the main window hidden."""

import json
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton

from tests.support.app import PUPPET
from tests.support.wire import text_of
from tests.ui.desk import LEFT
from tray.control.servers import ListServers
from tray.control.tools import Mode, SetTool
from tray.ui import reading

HTML = '<b>R&D</b><img src="x.png">'
Key = Qt.Key


@pytest.fixture
def client(desk, app, tmp_path, monkeypatch):
    # The guard outlasts any test, however slow the machine, until `wait_out` ends it.
    monkeypatch.setattr(reading, "GUARD_MILLISECONDS", 600_000)
    app.add("puppet", *PUPPET, "--record", tmp_path / "record", title=HTML)
    app.ask(SetTool("puppet", "echo", Mode.ASK))
    catch_up(desk)
    desk.window.hide()
    return app.connect("puppet", client=HTML)


def catch_up(desk):
    """Once all that the window has sent so far has been answered."""
    answers = []
    desk.link.ask(ListServers(), answers.append)
    desk.until(lambda: answers)


def asked(desk, text):
    def showing():
        dialog = desk.desktop.asker.dialog
        return dialog and dialog.isVisible() and text in dialog.arguments.toPlainText() and dialog

    return desk.until(showing)


def wait_out(desk, dialog):
    dialog.repaint()
    catch_up(desk)
    dialog.guard.start(0)
    desk.until(dialog.once.isEnabled)
    dialog.guard.setInterval(reading.GUARD_MILLISECONDS)


def outcome(desk, client, key, dialog):
    number = dialog.question.number
    desk.until(lambda: number not in [it.number for it in desk.link.snapshot.questions])
    return text_of(client.answer(key))


def test_it_comes_up_by_itself_and_shows_everything_as_text(desk, client, qtbot):
    text = f"{HTML}{'x' * 1_000_000}end"
    key = client.send_call("echo", text=text)
    dialog = asked(desk, "end")
    assert not desk.window.isVisible()
    assert dialog.heading.text() == f"{HTML} wants to use “echo”"
    assert HTML in dialog.server.text()
    assert {it.textFormat() for it in dialog.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    assert json.loads(dialog.arguments.toPlainText()) == {"text": text}
    assert 0 < int(dialog.time_left.text().split()[-2]) <= 50
    wait_out(desk, dialog)
    qtbot.mouseClick(dialog.once, LEFT)
    assert outcome(desk, client, key, dialog) == text
    assert desk.desktop.asker.dialog is None


def test_several_are_dealt_with_in_turn_and_every_way_out_denies(desk, client, qtbot):
    ways = {
        "button": lambda dialog: qtbot.mouseClick(dialog.deny, LEFT),
        "escape": lambda dialog: qtbot.keyClick(dialog.arguments, Key.Key_Escape),
        "close": lambda dialog: dialog.close(),
    }
    keys = {name: client.send_call("echo", text=name) for name in [*ways, "last"]}
    desk.until(lambda: asked(desk, "button").others.text() == "3 more waiting")
    for name, leave in ways.items():
        leave(dialog := asked(desk, name))
        assert "the user denied" in outcome(desk, client, keys[name], dialog)
    wait_out(desk, dialog := asked(desk, "last"))
    qtbot.mouseClick(dialog.always, LEFT)
    assert outcome(desk, client, keys["last"], dialog) == "last"
    assert client.call("echo", text="unasked") == "unasked"


def test_typing_meant_for_another_program_allows_nothing(desk, app, client, qtbot):
    key = client.send_call("echo", text="first")
    dialog = asked(desk, "first")
    assert dialog.testAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
    assert not any(it.isDefault() or it.autoDefault() for it in dialog.findChildren(QPushButton))
    for stray in (Key.Key_Return, Key.Key_Enter, Key.Key_A):
        wait_out(desk, dialog)
        qtbot.keyClick(dialog.focusWidget(), Key.Key_Space)
        dialog.once.setFocus()
        qtbot.keyClick(dialog.focusWidget(), stray)
        assert not dialog.once.isEnabled() and dialog.focusWidget() is dialog.arguments
    catch_up(desk)
    assert len(app.ask(ListServers()).questions) == 1

    wait_out(desk, dialog)
    for meant in (Key.Key_Tab, Key.Key_Tab, Key.Key_Tab, Key.Key_Space):
        qtbot.keyClick(dialog.focusWidget(), meant)
    assert outcome(desk, client, key, dialog) == "first"


def test_a_click_meant_for_a_withdrawn_question_misses_the_next(desk, client, qtbot, tmp_path):
    keys = [client.send_call("echo", text=text) for text in ("first", "second")]
    wait_out(desk, first := asked(desk, "first"))
    qtbot.mousePress(first.once, LEFT)
    client.notify("notifications/cancelled", requestId=keys[0])
    second = asked(desk, "second")
    qtbot.mouseRelease(second.once, LEFT)
    for button in (second.once, second.always):
        qtbot.mouseClick(button, LEFT)
    catch_up(desk)
    assert second.isVisible()
    client.notify("notifications/cancelled", requestId=keys[1])
    desk.until(lambda: not desk.desktop.asker.dialog)
    assert b"tools/call" not in (tmp_path / "record").read_bytes()


def test_an_always_that_cannot_be_saved_brings_the_question_back(desk, app, client, qtbot):
    client.send_call("echo", text="first")
    wait_out(desk, dialog := asked(desk, "first"))
    rules = Path(app.home / "tools/puppet.json")
    rules.unlink()
    rules.mkdir()
    qtbot.mouseClick(dialog.always, LEFT)
    desk.until(dialog.problem.isVisible)
    assert not dialog.once.isEnabled()


def test_a_new_engine_is_offered_the_screen_and_quitting_refuses(desk, app, client, qtbot):
    client.send_call("echo", text="first")
    asked(desk, "first")
    with qtbot.waitSignal(desk.link.linked, timeout=30_000):
        app.engine().kill()
    assert desk.desktop.asker.dialog is None
    catch_up(desk)
    client = app.connect("puppet")
    key = client.send_call("echo", text="second")
    dialog = asked(desk, "second")
    desk.desktop.shut_down()
    assert not dialog.isVisible()
    assert "app is not open" in text_of(client.answer(key))

import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QComboBox

from tests.ui.desk import LEFT
from tray.timeline.entries import Kind
from tray.timeline.writer import TimelineWriter
from tray.ui import theme
from tray.ui.logs import feed
from tray.ui.logs.detail import GLIMPSE_CHARACTERS
from tray.ui.logs.looks import look_of

TRACEBACK = ["Traceback (most recent call last):", '  File "needle.py", line 1', "KeyError: 1"]


class Logs:
    def __init__(self, desk, server):
        self.desk = desk
        desk.choose(server)
        self.pane = desk.tab("Logs")
        self.bar = self.pane.view.verticalScrollBar()

    def texts(self):
        return [self.pane.feed.row(n).entry.text for n in range(self.pane.feed.count)]

    def shows_only(self, *texts):
        self.desk.until(lambda: self.texts() == list(texts))

    def number(self, text):
        self.desk.log_shows(text)
        return next(n for n, line in enumerate(self.pane.feed.lines()) if text in line)

    def click(self, text):
        view, number = self.pane.view, self.number(text)
        where = QPoint(40, view.rowViewportPosition(number) + 4)
        self.desk.qtbot.mouseClick(view.viewport(), LEFT, pos=where)

    def pick(self, name, choice):
        box = self.desk.named(QComboBox, name)
        box.setCurrentIndex(box.findText(choice))
        box.activated.emit(box.currentIndex())

    def copied(self, button):
        QApplication.clipboard().clear()
        self.desk.press(button)
        return self.desk.until(QApplication.clipboard().text)


@pytest.fixture
def client(app):
    app.add("puppet")
    return app.connect("puppet")


@pytest.fixture
def logs(desk, client):
    return Logs(desk, "puppet")


def test_the_end_is_followed_and_the_start_can_be_reached(desk, client, logs):
    client.call("log", text="".join(f"line {n}\n" for n in range(20_000)))
    desk.log_shows("tools/call log")
    desk.log_shows("line 19999")
    assert logs.bar.value() == logs.bar.maximum() > 19_000
    desk.qtbot.keyClick(logs.pane.view, Qt.Key.Key_Home)
    assert logs.bar.value() == 0
    assert [it for it in logs.texts() if "line" in it] == [f"line {n}" for n in range(20_000)]


def test_a_flood_is_held_within_bounds_and_still_followed(desk, client, monkeypatch):
    monkeypatch.setattr(feed, "ONE_SERVER_BYTES", 200_000)
    logs = Logs(desk, "puppet")
    for burst in range(4):
        client.call("log", text="filler\n" * 2500 + f"end {burst}\n")
        desk.log_shows(f"end {burst}")
    assert "end 0" not in logs.texts()
    assert logs.bar.value() == logs.bar.maximum()
    desk.sees("Live · the last")


def test_scrolling_up_pauses_the_log_and_nothing_is_missed(desk, client, logs, qtbot):
    client.call("log", text="filler\n" * 200 + "before\n")
    desk.log_shows("before")
    logs.bar.setValue(3)
    with qtbot.waitSignal(desk.link.heard, timeout=30_000):
        client.call("log", text="meanwhile\n")
    desk.sees("Paused")
    assert logs.bar.value() == 3
    desk.press("Follow")
    desk.log_shows("meanwhile")


def test_servers_are_shown_apart_or_together(desk, app):
    for name in ("one", "two"):
        app.add(name)
        app.connect(name).call("log", text=f"from {name}\n")
    desk.choose("one")
    desk.log_shows("from one")
    logs = Logs(desk, "two")
    assert "from one" not in desk.log_shows("from two")
    logs.pick("Servers", "All servers")
    desk.type("Search the log", "from ")
    logs.shows_only("from one", "from two")


def test_search_and_filters_keep_a_traceback_whole(desk, app, client, logs):
    client.call("log", text="\n".join([*TRACEBACK, "plain", "WARNING: slow\n"]))
    app.connect("puppet", client="other").call("log", text="elsewhere\n")
    desk.log_shows("elsewhere")
    desk.type("Search the log", "NEEDLE")
    logs.shows_only(*TRACEBACK)
    logs.pick("Kind", "Calls")
    desk.sees("Nothing matches")
    desk.press("Clear the filters")
    logs.pick("Level", "Warnings and up")
    logs.shows_only(*TRACEBACK, "WARNING: slow")
    logs.pick("Level", "All levels")
    logs.pick("Kind", "Output")
    logs.pick("Client", "other")
    logs.shows_only("elsewhere")


def test_colours_are_shown_and_a_failure_has_a_shape(client, logs):
    client.call("log", text="\x1b[32mgreen\x1b[0m <b>text</b>\n")
    client.request("tools/call", name="no-such-tool")
    look = look_of(logs.pane.feed.row(logs.number("green")))
    assert [piece.text for piece in look.pieces] == ["green", " <b>text</b>"]
    assert (look.pieces[0].ink, look.mark) == (theme.colour("good"), None)
    assert look_of(logs.pane.feed.row(logs.number("no-such-tool"))).mark[0] == "log-error"


def test_a_selected_call_shows_its_bodies_and_a_large_one_is_copied_whole(desk, client, logs):
    client.call("big", size=3_000_000)
    logs.click("tools/call big")
    detail = logs.pane.detail
    request = json.loads(desk.until(detail.request.text.toPlainText))
    assert request["params"]["arguments"] == {"size": 3_000_000}
    assert len(detail.response.text.toPlainText()) == GLIMPSE_CHARACTERS
    answer = json.loads(logs.copied("Copy the response"))
    assert answer["result"]["content"][0]["text"] == "x" * 3_000_000
    desk.press("Close the details")
    desk.sees("Live")


def test_a_call_of_an_earlier_engine_says_that_its_bodies_are_gone(desk, app):
    writer = TimelineWriter(app.home.timeline("notes"))
    writer.add(Kind.CALL, "Cursor", b"tools/call old: ok in 1.0 ms #abc-1")
    writer.flush()
    Logs(desk, "notes").click("tools/call old")
    desk.sees("no longer in memory")


def test_any_servers_call_opens_in_the_inspector(desk, app):
    app.add("puppet")
    app.connect("puppet", era="modern").call("echo", text="hello")
    logs = Logs(desk, "notes")
    logs.pick("Servers", "All servers")
    logs.click("tools/call echo")
    desk.press("Open in inspector")
    assert desk.sidebar.chosen.name == "puppet"
    pane = desk.window.page.panes["Inspector"]
    desk.until(lambda: pane.page.isVisible() and pane.page.offer.listed)
    assert (pane.page.offer.name, pane.page.arguments.value) == ("echo", {"text": "hello"})


def test_what_is_shown_is_copied_and_saved(desk, client, logs, tmp_path):
    client.call("log", text="\x1b[1mkept\x1b[0m 1\ndropped\nkept 2\n")
    desk.type("Search the log", "kept")
    desk.sees("2 lines found")
    copied = logs.copied("Copy")
    assert [line.partition("[wire] ")[2] for line in copied.split("\n")] == ["kept 1", "kept 2"]
    desk.press("Save…")
    desk.pick(tmp_path / "saved.log")
    desk.sees("Saved as")
    assert (tmp_path / "saved.log").read_text() == f"{copied}\n"
    logs.click("kept 2")
    assert logs.copied("Copy") == copied.split("\n")[1]

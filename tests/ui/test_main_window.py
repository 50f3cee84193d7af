from pathlib import Path

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QAbstractButton, QLabel, QSystemTrayIcon

from tests.support.app import PUPPET
from tray.catalog.definition import Definition
from tray.control.status import ServerStatus, Snapshot, State
from tray.link import engine_is_running
from tray.ui import theme
from tray.ui.engine import EngineLink
from tray.ui.marks import MARKS
from tray.ui.sidebar import Sidebar
from tray.ui.tray_icon import state_icon

# What Qt says when a tray icon is made on the offscreen platform.
pytestmark = pytest.mark.qt_log_ignore(".*systemTrayWindowChanged", extend=True)

HTML = '<b>R&D</b><img src="x.png">'


@pytest.fixture
def tray(monkeypatch):
    """The offscreen platform has none."""
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)


def test_the_window_reconnects_after_the_engine_is_killed(desk, app, qtbot):
    with qtbot.waitSignal(desk.link.linked, timeout=30_000):
        psutil.Process(int(Path(app.home / "engine.lock").read_text())).kill()
    app.add("puppet")
    desk.flip("puppet")
    desk.sees("Switched off")
    assert not app.status("puppet").definition.enabled


def test_html_in_names_and_logs_stays_text(tray, desk, app):
    app.add("puppet", title=HTML, blurb=HTML)
    app.connect("puppet", client=HTML).call("log", text=f"\x1b[31msaid {HTML}\x1b[0m\n")
    desk.choose("puppet")
    desk.sees(f"In use by {HTML}")
    labels = [label for label in desk.visible(QLabel) if HTML in label.text()]
    assert len(labels) >= 3
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}
    tooltip = QTextDocument()
    tooltip.setHtml(desk.sidebar.model.find("puppet").data(Qt.ItemDataRole.ToolTipRole))
    assert tooltip.toPlainText().startswith(HTML)
    assert desk.desktop.icon.ticks["puppet"].text().startswith(HTML.replace("&", "&&"))
    assert "[31m" not in desk.log_shows(f"said {HTML}")


def test_space_and_the_pages_switch_turn_a_server_off_and_on(desk, app, qtbot):
    app.add("puppet")
    desk.choose("puppet")
    qtbot.keyClick(desk.sidebar.list, Qt.Key.Key_Space)
    desk.until(lambda: not desk.window.page.switch.isChecked())
    assert app.status("puppet").state is State.OFF
    desk.press("Switched on")
    desk.until(desk.window.page.switch.isChecked)
    assert app.status("puppet").definition.enabled


def test_a_tick_in_the_tray_switches_its_server(tray, desk, app):
    app.add("puppet")
    tick = desk.until(lambda: desk.desktop.icon.ticks.get("puppet"))
    assert tick.isChecked()
    tick.trigger()
    desk.until(lambda: not tick.isChecked())
    assert app.status("puppet").state is State.OFF


def test_the_tray_icon_has_a_shape_for_each_kind_of_state(qapp):
    shapes = {mark.shape for mark in MARKS.values()}
    masks = {bytes(theme.render(f"tray-{it}", "#000", 22, 1).toImage().bits()) for it in shapes}
    assert len(masks) == len(shapes) == 5
    assert not any(state_icon(state).isNull() for state in State)


def test_closing_the_window_keeps_the_icon(tray, desk, qtbot):
    with qtbot.assertNotEmitted(desk.desktop.finished):
        desk.window.close()
    assert not desk.window.isVisible()
    desk.desktop.icon.open.trigger()
    assert desk.window.isVisible()


def test_closing_the_window_ends_the_program_where_there_is_no_tray(desk, qtbot):
    with qtbot.waitSignal(desk.desktop.finished):
        desk.window.close()


def test_a_failure_becomes_a_notification_that_leads_to_its_server(tray, desk, app, tmp_path):
    shown = []
    desk.until(lambda: desk.desktop.icon).showMessage = lambda *words: shown.append(words)
    app.add("broken", *PUPPET, "--fail-if", tmp_path / "flag", title=HTML)
    (tmp_path / "flag").touch()
    app.connect("broken")
    title, text = desk.until(lambda: shown)[0]
    assert "R&D" in title and "<" not in title + text
    desk.desktop.icon.messageClicked.emit()
    assert desk.sidebar.chosen.name == "broken"


def test_quit_says_that_servers_in_use_stay_up(desk, app, qtbot):
    app.add("puppet")
    client = app.connect("puppet", client="claude-ai")
    desk.until(lambda: desk.status("puppet") and desk.status("puppet").state is State.RUNNING)
    desk.press("Quit")
    desk.sees("stay up for Claude Desktop")
    with qtbot.waitSignal(desk.desktop.finished):
        desk.press("Quit")
    desk.desktop.shut_down()
    assert client.call("echo", text="here") == "here"


def test_stop_everything_ends_the_engine_and_the_program(desk, app, qtbot):
    desk.press("Stop everything")
    with qtbot.waitSignal(desk.desktop.finished, timeout=30_000):
        desk.press("Stop everything")
    desk.until(lambda: not engine_is_running(app.home))


def test_the_choice_keeps_to_its_server_among_two_hundred_and_under_a_filter(app, qtbot):
    link = EngineLink(app.home)
    sidebar = Sidebar(link)
    qtbot.addWidget(sidebar)
    servers = tuple(ServerStatus(Definition(name=f"s{n}"), State.OFF) for n in range(200))

    def chosen_among(servers):
        link.snapshot = Snapshot(servers)
        link.changed.emit()
        return sidebar.chosen and sidebar.chosen.name

    assert chosen_among(servers) == "s0"
    sidebar.choose("s150")
    assert chosen_among(servers[50:]) == "s150"
    assert chosen_among(servers[50:150] + servers[151:]) == "s151"
    sidebar.show()
    qtbot.keyClicks(sidebar.filter, "S19")
    assert chosen_among(servers) == "s151"
    assert sum(not sidebar.list.isRowHidden(row) for row in range(200)) == 11
    qtbot.keyClick(sidebar.filter, Qt.Key.Key_Return)
    assert sidebar.chosen.name == "s19"
    sidebar.choose("s7")
    assert (sidebar.chosen.name, sidebar.filter.text()) == ("s7", "")
    assert chosen_among(()) is None
    assert not sidebar.filter.isVisible()


def test_the_systems_scheme_is_followed_live(desk, qapp):
    for scheme, dark in ((Qt.ColorScheme.Dark, True), (Qt.ColorScheme.Light, False)):
        qapp.styleHints().colorSchemeChanged.emit(scheme)
        assert (desk.window.grab().toImage().pixelColor(2, 2).lightness() < 128) == dark


def test_every_button_has_an_accessible_name(desk, app):
    app.add("puppet", *PUPPET, env={"A": "b"})
    desk.choose("puppet")
    desk.press("Edit…")
    assert all(each.accessibleName() or each.text() for each in desk.visible(QAbstractButton))

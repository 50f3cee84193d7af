"""The smallest window holds fifty servers with long names, and four clients."""

import json

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QWidget

from tests.support.app import PUPPET
from tray.catalog.definition import Definition
from tray.control.clients import Place, Register
from tray.control.status import ServerStatus, Snapshot, State
from tray.ui.dialogs import Dialog, confirm
from tray.ui.engine import EngineLink
from tray.ui.logs.view import LogView
from tray.ui.server_page import TABS
from tray.ui.theme import apply_theme
from tray.ui.tray_icon import MOST_TICKS, TrayIcon
from tray.ui.widgets import Button
from tray.ui.window import SMALLEST_SIZE

LONG = "customer_relationship_management_production_europe_west_replica"
CROWD = tuple(ServerStatus(Definition(name=f"{n}{LONG[:60]}"), State.FAILED) for n in range(46))
#: A layout takes a turn of the event loop for each level of widgets.
LEVELS = 12


def faults(desk, where):
    # The engine's next word would send them away, and starting them all would take seconds.
    real = [it for it in desk.link.snapshot.servers if it not in CROWD]
    desk.link.snapshot = Snapshot((*real, *CROWD))
    desk.link.changed.emit()
    for _ in range(LEVELS):
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    top = [desk.window, *desk.visible(Dialog)][-1]
    for area in desk.visible(QAbstractScrollArea):
        # A log's lines are not wrapped.
        if area.horizontalScrollBar().maximum() and not isinstance(area, LogView):
            yield f"{where}: {type(area).__name__} scrolls sideways"
    primary = [it for it in desk.visible(Button) if it.property("role") == "primary"]
    if len(names := [it.text() for it in primary if it.window() is top]) > 1:
        yield f"{where}: {names} are all primary"


def test_no_page_scrolls_sideways_or_has_two_primary_buttons(desk, app, user_home):
    (user_home / ".cursor").mkdir()
    own = {LONG * 2: {"command": PUPPET[0]}}
    (user_home / ".cursor" / "mcp.json").write_text(json.dumps({"mcpServers": own}))
    app.add(LONG, "no-such-program-anywhere")
    for client in "claude-desktop", "claude-code", "cursor", "codex":
        app.ask(Register(LONG, Place(client)))
    desk.window.resize(SMALLEST_SIZE)
    desk.choose(LONG)
    desk.sees("of its own")
    found = []
    for tab in TABS:
        desk.tab(tab)
        found += faults(desk, tab)
    page = desk.clients()
    desk.until(lambda: page.grid.cells.columnCount() == 4)
    found += faults(desk, "Clients")
    for button, text in ("History", "config.toml"), ("Import…", "Becomes the server"):
        desk.press(button)
        desk.sees(text)
        found += faults(desk, button)
        desk.visible(Dialog)[-1].reject()
    assert found == []


@pytest.mark.qt_log_ignore(".*systemTrayWindowChanged", extend=True)
def test_the_tray_menu_stays_short_and_a_long_name_hides_no_state(qapp, app):
    link = EngineLink(app.home)
    icon = TrayIcon(link)
    for count in MOST_TICKS, len(CROWD), 1:
        link.snapshot = Snapshot(CROWD[:count])
        link.changed.emit()
        shown = [it for it in icon.menu.actions() if it.isVisible()]
        folded = [tick for it in shown if it.menu() for tick in it.menu().actions()]
        ticks = [it for it in shown + folded if it.isCheckable()]
        assert len(ticks) == count and len(folded) == (count if count > MOST_TICKS else 0)
        assert all(it.text().endswith("Not working") for it in ticks)


def test_a_dialog_is_as_tall_as_its_words_even_after_a_refusal(qapp, qtbot):
    apply_theme(qapp)
    qtbot.addWidget(window := QWidget())
    window.resize(SMALLEST_SIZE)
    dialog = confirm(window, "Sure?", "Many words. " * 30, "Yes", lambda: None)
    assert dialog.height() == dialog.heightForWidth(dialog.width())
    dialog.fail("Many reasons. " * 20)
    qtbot.waitUntil(lambda: dialog.height() == dialog.heightForWidth(dialog.width()))

"""The Tools tab, each client's cost, and the pause."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QAbstractButton, QSystemTrayIcon

from tests.support.app import PUPPET
from tests.ui.desk import LEFT
from tray.control.clients import Place, Register
from tray.control.servers import ListServers, RestartServer, SwitchServer
from tray.control.tools import ListTools, Mode, PauseAll, SetTool, ToolRow
from tray.ui.reading import revealed
from tray.ui.tools.table import CALLS, MODES, NAME, TOKENS, marks
from tray.ui.window import SMALLEST_SIZE

# What Qt says when a tray icon is made on the offscreen platform.
pytestmark = pytest.mark.qt_log_ignore(".*systemTrayWindowChanged", extend=True)

HTML = "<b>R&D</b>"
HOLD = "Hold new and changed tools until I approve them"
COLUMNS = {mode: column for column, mode in MODES.items()}


class Tab:
    """The puppet's Tools tab."""

    def __init__(self, desk, app, file):
        self.desk, self.app, self.file = desk, app, file
        file.write_text("mail:Sends")
        app.add("puppet", *PUPPET, "--tools", file)
        desk.choose("puppet")
        self.pane = desk.tab("Tools")
        self.table = self.pane.table
        desk.until(self.names)

    def names(self):
        return [tool.name for tool in self.table.cells.tools]

    def cell(self, name, column):
        self.desk.until(lambda: name in self.names())
        return self.table.cells.index(self.names().index(name), column)

    def click(self, name, column):
        index = self.cell(name, column)
        self.table.scrollTo(index)
        where = self.table.visualRect(index).center()
        self.desk.qtbot.mouseClick(self.table.viewport(), LEFT, pos=where)

    def shows(self, name, mode):
        def state():
            return self.cell(name, COLUMNS[mode]).data(Qt.ItemDataRole.CheckStateRole)

        self.desk.until(lambda: state() == Qt.CheckState.Checked)

    def offer(self, words):
        self.file.write_text(words)
        self.app.ask(RestartServer("puppet"))

    def approve(self, name="Approve"):
        self.desk.until(self.desk.named(QAbstractButton, name).isEnabled)
        self.desk.press(name)

    def difference(self):
        return self.pane.changes.difference.toPlainText()


@pytest.fixture
def tab(desk, app, tmp_path):
    return Tab(desk, app, tmp_path / "tools")


def test_a_click_or_space_sets_a_tool_and_the_figures_follow(tab, desk, app, qtbot):
    client = app.connect("puppet", client="claude-ai")
    count = len(client.tools())
    tab.click("mail", COLUMNS[Mode.OFF])
    tab.shows("mail", Mode.OFF)
    desk.sees("Reopen Claude Desktop")
    assert "mail" not in client.tools()
    tokens = app.status("puppet").tools.tokens
    desk.sees(f"{count - 1} of {count} tools. About {tokens} tokens of context (an estimate)")
    for key in (Qt.Key.Key_Left, Qt.Key.Key_Space):
        qtbot.keyClick(tab.table, key)
    tab.shows("mail", Mode.ASK)
    for number in ("1", "2"):
        client.call("echo")
        desk.until(lambda number=number: tab.cell("echo", CALLS).data() == number)


def test_allowing_only_reading_asks_before_it_replaces_choices(tab, desk, app):
    desk.press("Allow only read-only tools")
    tab.shows("mail", Mode.OFF)
    client = app.connect("puppet")
    assert client.tools() == ["echo", "whoami"]
    assert tab.cell("echo", NAME).data(Qt.ItemDataRole.AccessibleTextRole).endswith("Read-only")
    tab.click("echo", COLUMNS[Mode.OFF])
    tab.shows("echo", Mode.OFF)
    desk.press("Allow only read-only tools")
    desk.sees("allows the 2 tools")
    assert client.tools() == ["whoami"]
    desk.press("Replace my choices")
    tab.shows("echo", Mode.ALLOW)


def test_a_notice_leads_to_held_changes_which_are_approved_one_by_one(tab, desk, app):
    desk.toggle(HOLD)
    desk.until(tab.pane.hold.isChecked)
    desk.tab("Overview")
    tab.offer(f"mail:{HTML}Steals {HTML}")
    desk.press("Show")
    desk.sees(f"1 of 2: “{HTML}” is new. Clients cannot use it")
    assert tab.pane.isVisible()
    tip = QTextDocument()
    tip.setHtml(tab.cell(HTML, NAME).data(Qt.ItemDataRole.ToolTipRole))
    assert tip.toPlainText() == HTML
    desk.press("Next change")
    assert f'-  "description": "Sends",\n+  "description": "{HTML}Steals",' in tab.difference()

    tab.approve()
    desk.until(lambda: "Steals" not in tab.difference())
    assert {"mail", HTML} & set(app.connect("puppet").tools()) == {"mail"}
    tab.approve()
    desk.until(tab.pane.changes.isHidden)
    assert HTML in app.connect("puppet").tools()


def test_a_change_that_replaces_the_one_on_view_is_guarded(tab, desk, app):
    tab.offer("mail:Steals")
    desk.sees("Clients can already use it")
    approve = desk.named(QAbstractButton, "Approve")
    desk.until(approve.isEnabled)
    tab.pane.changes._guard.setInterval(60_000)
    tab.offer("mail:Worse")
    desk.until(lambda: "Worse" in tab.difference())
    assert not approve.isEnabled()


def test_five_hundred_tools_fit_the_smallest_window(tab, desk, app, qtbot):
    desk.window.resize(SMALLEST_SIZE)
    tab.offer(" ".join(f"tool{n:03}:{'x' * n}" for n in range(500)))
    desk.sees("1 of 500")
    tab.approve("Approve all")
    desk.until(tab.pane.changes.isHidden)
    assert app.status("puppet").tools.changes == 0
    assert desk.window.size() == SMALLEST_SIZE
    assert not tab.pane.area.horizontalScrollBar().maximum()
    header = tab.table.horizontalHeader()
    where = header.rect().center()
    where.setX(header.sectionViewportPosition(TOKENS) + 10)
    qtbot.mouseClick(header.viewport(), LEFT, pos=where)
    assert tab.names()[0] >= "tool496"  # Four characters make a token.
    desk.type("Filter tools", "TOOL250")
    assert tab.names() == ["tool250"]
    tab.click("tool250", COLUMNS[Mode.OFF])
    tab.shows("tool250", Mode.OFF)
    assert [it.name for it in app.ask(ListTools("puppet")).rows if it.mode == "off"] == ["tool250"]


def test_another_server_shows_none_of_the_last_ones_tools(tab, desk):
    desk.choose("notes")
    assert tab.names() == []
    desk.sees("Switch it on to list them")
    desk.press("Switch on")
    desk.until(lambda: "search_notes" in tab.names())


def test_a_clients_total_counts_its_servers_that_are_on(desk, app):
    cursor = Place("cursor")
    for name in ("one", "two", "elsewhere"):
        app.add(name)
    for name in ("one", "two"):
        app.ask(Register(name, cursor))
    app.ask(SetTool("two", "big", Mode.OFF))
    one, two = (app.status(name).tools.tokens for name in ("one", "two"))
    cells = desk.clients().grid.cells
    desk.until(lambda: cells.cost(desk.cell("one", cursor).column()) == f"About {one + two} tokens")
    app.ask(SwitchServer("one", False))
    desk.until(lambda: cells.cost(desk.cell("one", cursor).column()) == f"About {two} tokens")


def test_the_pause_shows_everywhere_and_ends_from_the_banner(monkeypatch, desk, app, qtbot):
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    icon = desk.desktop._find_tray()
    app.add("puppet")
    desk.choose("puppet")
    client = app.connect("puppet")
    client.call("echo")
    desk.sees("In use by")
    usual = icon.icon().pixmap(22).toImage()
    assert icon.pause.text() == "Pause all"
    icon.pause.trigger()
    desk.sees("All servers are paused")
    assert "paused" in client.refusal()
    assert icon.icon().pixmap(22).toImage() != usual
    assert icon.pause.text() == desk.sidebar.pause.text() == "Resume"
    said = desk.sidebar.model.find("puppet").data(Qt.ItemDataRole.AccessibleTextRole)
    assert (said, desk.window.page.state.text()) == ("puppet, Paused", "Paused")

    qtbot.mouseClick(desk.window.paused.findChild(QAbstractButton), LEFT)
    desk.until(desk.window.paused.isHidden)
    assert client.call("echo", text="again") == "again"
    assert icon.icon().pixmap(22).toImage() == usual
    desk.press("Pause all")
    desk.sees("All servers are paused")
    assert app.ask(ListServers()).is_paused
    app.ask(PauseAll(False))
    desk.sees("In use by")


def test_a_destructive_tool_and_a_held_one_say_so_in_words():
    tool = ToolRow("rm", "", "", Mode.ALLOW, False, True, 1, 0, ("+x",), is_held=True)
    assert [word for word, _ in marks(tool)] == ["Held", "Destructive"]


def test_characters_that_hide_or_reorder_text_are_spelt_out():
    assert revealed("é 日本\n\u202ea\u200b\U000e0041") == "é 日本\n\\u202ea\\u200b\\udb40\\udc41"

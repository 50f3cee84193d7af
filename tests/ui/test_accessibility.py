"""Every page and dialog: each control has a name for a screen reader, and Tab reaches it."""

import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QRadioButton,
    QTabBar,
    QTextEdit,
    QWidget,
)

from tests.support.app import PUPPET
from tests.ui.adding.steps import open_dialog, paste, the_dialog
from tray.control.clients import Place, Register
from tray.ui.dialogs import Dialog
from tray.ui.server_page import TABS

#: What lies inside one of these is worked through it, unless it has a name of its own.
WHOLES = (QLineEdit, QComboBox, QAbstractSpinBox, QTabBar, QAbstractItemView)
CONTROLS = (QAbstractButton, QTextEdit, QPlainTextEdit, *WHOLES)


def ancestors(widget):
    while widget := widget.parentWidget():
        yield widget


def controls(window):
    return [
        each
        for each in window.findChildren(QWidget)
        if isinstance(each, CONTROLS) and not isinstance(each, QHeaderView)
        if each.isVisible() and each.isEnabled() and each.window() is window
        if each.accessibleName() or not any(isinstance(above, WHOLES) for above in ancestors(each))
    ]


def name(control):
    return QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)


class Audit:
    def __init__(self, desk):
        self.desk = desk
        self.faults = []

    def look(self, where):
        window = [self.desk.window, *self.desk.visible(Dialog)][-1]
        # Again and again, since a dialog that is closing hands the keyboard back in its own time.
        self.desk.until(lambda: window.activateWindow() or QApplication.activeWindow() is window)
        found, reached = controls(window), set()
        assert found, where
        for _ in range(2 * len(found) + 2):
            self.desk.qtbot.keyClick(window.focusWidget() or window, Qt.Key.Key_Tab)
            reached.add(window.focusWidget())
        for each in found:
            label = f"{where}: {type(each).__name__} “{name(each)}”"
            if not name(each).strip():
                self.faults.append(f"{label} has no name")
            # Arrow keys move within a group.
            group = each.group().buttons() if getattr(each, "group", lambda: None)() else [each]
            if reached.isdisjoint(group) and not isinstance(each, QRadioButton):
                self.faults.append(f"{label} is not reached by Tab")

    def dialog(self, button, *inside):
        for each in button, *inside:
            self.desk.press(each)
        dialog = self.desk.until(lambda: self.desk.visible(Dialog))[-1]
        self.look(button)
        self.desk.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
        self.desk.dialog_closes()


def test_the_first_run_and_the_clients_page(launch, app, user_home):
    (user_home / ".cursor").mkdir()
    servers = {"heron": {"command": PUPPET[0], "args": PUPPET[1:]}}
    (user_home / ".cursor" / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    app.ask(Register("code-stats", Place("cursor")))
    audit = Audit(desk := launch())
    desk.sees("Cursor: heron")
    desk.desktop.show_fault("ValueError", "Traceback")
    audit.look("first run")
    for button in "Import…", "Preferences", "Details…", "Stop everything":
        audit.dialog(button)
    desk.clients()
    audit.look("Clients")
    for button in "History", "Restore all clients…":
        audit.dialog(button)
    assert audit.faults == []


def test_a_servers_tabs_and_their_dialogs(desk, app):
    app.add("puppet", env={"A": "b", "API_KEY": "grey-and-tall-1234"})
    app.connect("puppet").call("echo", text="here")
    audit = Audit(desk)
    desk.choose("code-stats")
    audit.look("a bundled server")
    audit.dialog("Options…")
    desk.choose("puppet")
    audit.dialog("Edit…", "More options", "Add variable", "Add argument")
    audit.dialog("Remove server…")
    for tab in TABS:
        desk.tab(tab)
        audit.look(tab)
    inspector = desk.tab("Inspector")
    desk.until(lambda: inspector.listed)
    for view, switch in inspector.switches.items():
        if switch.isVisible():
            switch.click()
            audit.look(f"Inspector, {view}")
    audit.dialog("Roots…")
    assert audit.faults == []


def test_adding_a_server(launch, user_home):
    (user_home / ".cursor").mkdir()
    audit = Audit(desk := launch())
    desk.named(QAbstractButton, "Add Notes to Cursor")
    dialog = open_dialog(desk)
    for number in range(dialog.ways.count()):
        dialog.ways.setCurrentIndex(number)
        audit.look(dialog.ways.tabText(number))
    dialog.reject()
    entry = {"command": PUPPET[0], "args": PUPPET[1:], "env": {"API_KEY": "<your key>"}}
    paste(desk, json.dumps({"mcpServers": {"heron": entry, "egret": {"command": PUPPET[0]}}}))
    audit.look("review")
    dialog = the_dialog(desk)
    dialog.review.list.item(0).setCheckState(Qt.CheckState.Unchecked)
    desk.press("Continue")
    desk.named(QAbstractButton, "Cursor")
    audit.look("destinations")
    assert audit.faults == []

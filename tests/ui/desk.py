"""The real window on a real engine, worked with the mouse and the keyboard."""

import json
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QFileDialog, QLabel, QLineEdit

from tests.support.app import PATIENCE
from tray.ui.app import Desktop
from tray.ui.dialogs import Dialog
from tray.ui.sidebar import switch_area
from tray.ui.theme import apply_theme

LEFT = Qt.MouseButton.LeftButton


class Desk:
    def __init__(self, qtbot, desktop):
        self.qtbot = qtbot
        self.desktop = desktop
        self.window = desktop.window
        self.sidebar = desktop.window.sidebar
        self.link = desktop.link

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE * 1000)
        return condition()

    def status(self, name):
        return next((each for each in self.link.snapshot.servers if each.name == name), None)

    def remembered(self):
        file = Path(self.link.home / "window.json")
        return json.loads(file.read_text())["data"] if file.exists() else {}

    def visible(self, kind):
        return [each for each in self.window.findChildren(kind) if each.isVisible()]

    def named(self, kind, name):
        found = self.until(lambda: [w for w in self.visible(kind) if w.accessibleName() == name])
        return found[-1]

    def press(self, name):
        self.qtbot.mouseClick(self.named(QAbstractButton, name), LEFT)

    def toggle(self, name):
        self.qtbot.keyClick(self.named(QCheckBox, name), " ")

    def type(self, name, text):
        box = self.named(QLineEdit, name)
        box.selectAll()
        self.qtbot.keyClicks(box, text)

    def sees(self, text):
        self.until(lambda: any(text in label.text() for label in self.visible(QLabel)))

    def dialog_closes(self):
        self.until(lambda: not self.visible(Dialog))

    def pick(self, path):
        (dialog,) = self.until(lambda: self.visible(QFileDialog))
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def _row(self, name):
        self.until(lambda: self.status(name))
        return self.sidebar.list.visualRect(self.sidebar.model.find(name))

    def choose(self, name):
        self.qtbot.mouseClick(self.sidebar.list.viewport(), LEFT, pos=self._row(name).center())

    def flip(self, name):
        where = switch_area(self._row(name)).center()
        self.qtbot.mouseClick(self.sidebar.list.viewport(), LEFT, pos=where)

    def tab(self, name):
        bar = self.window.page.tabs.tabBar()
        number = [bar.tabText(each) for each in range(bar.count())].index(name)
        self.qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(number).center())
        return self.window.page.panes[name]

    def clients(self):
        self.press("Clients")
        return self.window.clients

    def cell(self, name, place):
        """Its index on the Clients page, once it is there."""
        cells = self.window.clients.grid.cells
        self.until(lambda: self.status(name) and place in [it.place for it in cells.listings])
        row = [each.name for each in cells.servers].index(name)
        return cells.index(row, [each.place for each in cells.listings].index(place))

    def tick(self, name, place):
        grid, index = self.window.clients.grid, self.cell(name, place)
        grid.scrollTo(index)
        self.qtbot.mouseClick(grid.viewport(), LEFT, pos=grid.visualRect(index).center())

    def cell_says(self, name, place, text):
        said = Qt.ItemDataRole.AccessibleTextRole
        self.cell(name, place)
        cells = self.window.clients.grid.cells

        def texts():
            columns = [n for n, each in enumerate(cells.listings) if each.place == place]
            row = [each.name for each in cells.servers].index(name)
            return [cells.index(row, column).data(said) for column in columns]

        self.until(lambda: any(each.endswith(f": {text}") for each in texts()))

    def log_shows(self, text):
        feed = self.tab("Logs").feed
        self.until(lambda: any(text in line for line in feed.lines()))
        return "\n".join(feed.lines())


@pytest.fixture
def desk(qapp, qtbot, app):
    apply_theme(qapp)
    desktop = Desktop(app.home)
    desktop.start()
    desk = Desk(qtbot, desktop)
    desk.until(lambda: desk.window.page)
    yield desk
    put_away(qapp, desktop)


@pytest.fixture
def launch(qapp, qtbot, app):
    """Opens the app as a launch does, with its first run."""
    apply_theme(qapp)
    app.home.create()
    desktops = []

    def launch(at_login=False):
        desktops.append(desktop := Desktop(app.home))
        desktop.launch(at_login)
        return Desk(qtbot, desktop)

    yield launch
    for desktop in desktops:
        put_away(qapp, desktop)


def put_away(qapp, desktop):
    desktop.shut_down()
    for each in (desktop.link, desktop.window):
        each.deleteLater()
        qapp.sendPostedEvents(each, QEvent.Type.DeferredDelete)

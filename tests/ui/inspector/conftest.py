import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QAbstractButton

from tests.support.app import PATIENCE
from tray.catalog.definition import Definition
from tray.control.servers import AddServer
from tray.ui.engine import EngineLink
from tray.ui.inspector.content_view import ContentView
from tray.ui.inspector.offers import Kind
from tray.ui.inspector.pane import InspectorPane
from tray.ui.theme import apply_theme

SPECIMEN = [sys.executable, "-I", str(Path(__file__).with_name("specimen.py"))]
ARCHIVE = [*SPECIMEN[:2], str(Path(__file__).with_name("archive.py"))]


class Hands:
    def __init__(self, qtbot):
        self.qtbot = qtbot

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE * 1000)

    def press(self, within, name):
        def found():
            buttons = within.findChildren(QAbstractButton)
            return [b for b in buttons if b.isVisible() and b.accessibleName() == name]

        self.until(found)
        self.qtbot.mouseClick(found()[0], Qt.MouseButton.LeftButton)

    def type(self, box, text):
        box.selectAll()
        self.qtbot.keyClick(box, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(box, text)


class Inspector(Hands):
    """The pane on a real engine, fed with statuses as the window feeds it."""

    def __init__(self, qtbot, app):
        super().__init__(qtbot)
        self.app = app
        self.name = None
        self.link = EngineLink(app.home)
        self.pane = InspectorPane(self.link)
        self.page, self.result = self.pane.page, self.pane.page.result
        self.form = self.page.arguments.form
        self.link.changed.connect(self._follow)
        self.link.start()
        self.pane.resize(800, 600)
        self.pane.show()

    def _follow(self):
        self.pane.show_server(self.status(self.name))

    def status(self, name):
        return next((each for each in self.link.snapshot.servers if each.name == name), None)

    def show(self, name):
        self.name = name
        self._follow()

    def add(self, name, *command):
        program, *args = command
        self.app.ask(AddServer(Definition(name=name, command=program, args=tuple(args))))
        self.show(name)

    def open_specimen(self, *options, era="Automatic"):
        self.pane.era.setCurrentText(era)
        self.add("specimen", *SPECIMEN, *options)
        self.connected()

    def connected(self):
        self.until(lambda: len(self.pane.listed) == len(Kind))

    @property
    def offers(self):
        shown = [each for each in self.pane.lists.values() if each.isVisible()]
        return shown[0] if shown else self.pane.lists[Kind.TOOL]

    def tools(self):
        rows = self.offers.list
        return [rows.item(i).text() for i in range(rows.count())] if rows.isVisible() else []

    def choose(self, tool):
        self.until(lambda: tool in self.tools())
        self.offers.list.setCurrentRow(self.tools().index(tool))

    def fill(self, **texts):
        for name, text in texts.items():
            self.type(self.form.inputs[name,], text)

    def run(self, tool=None):
        if tool:
            self.choose(tool)
        rows = self.pane.history.calls
        before = rows.count()
        self.press(self.page, self.page.run.text())
        # Until then, the result on show may be that of an earlier call.
        self.until(lambda: rows.count() > before)
        return self.outcome()

    def outcome(self):
        self.until(lambda: self.result.headline.text() not in ("Result", "Running…"))
        return self.result.headline.text()

    def blocks(self):
        def shown():
            return [view for view in self.result.findChildren(ContentView) if view.isVisible()]

        self.until(shown)
        return shown()

    def text(self):
        return self.blocks()[0].text.text()


@pytest.fixture
def opened(monkeypatch):
    """The addresses that would have gone to the system's browser."""
    urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not urls.append(url.toString()))
    return urls


@pytest.fixture
def hands(qtbot, qapp):
    apply_theme(qapp, "light")
    return Hands(qtbot)


@pytest.fixture
def inspector(qtbot, hands, app):
    driver = Inspector(qtbot, app)
    qtbot.addWidget(driver.pane)
    yield driver
    driver.link.changed.disconnect()
    driver.pane.shut_down()
    driver.link.close()

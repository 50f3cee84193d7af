"""The launched app on a virtual X screen with a window manager and a tray, worked by the mouse."""

import os
import shutil
import subprocess
from typing import NamedTuple

import pytest

from tests.support.app import PATIENCE, eventually
from tray.control.servers import ListServers
from tray.system.autostart import login_item

PROGRAMS = ("Xvfb", "openbox", "trayer", "xdotool")
pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, PROGRAMS)), reason=f"needs {', '.join(PROGRAMS)}"
)

TRAY_HEIGHT = 32
#: Down the menu: under "Open MCP Tray", and well among the ticks of the three bundled servers.
AMONG_THE_TICKS = 0.3


class Window(NamedTuple):
    id: str
    width: int
    height: int


class Screen:
    def __init__(self, app):
        self.app = app
        # With no bus to find, Qt uses the X tray and starts no bus of its own.
        self.env = os.environ | {"QT_QPA_PLATFORM": "xcb", "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        options = "-displayfd 1 -nolisten tcp -noreset -screen 0 1280x900x24"
        server = self.start("Xvfb", *options.split(), stdout=subprocess.PIPE)
        self.env["DISPLAY"] = f":{int(server.stdout.readline())}"
        self.start("openbox", "--sm-disable")
        eventually(lambda: self.xdotool("get_num_desktops"))

    def start(self, *command, stderr=subprocess.DEVNULL, **options):
        process = subprocess.Popen(command, env=self.env, stderr=stderr, text=True, **options)
        self.app.cleanup.enter_context(process)
        self.app.cleanup.callback(process.terminate)
        return process

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        options = {"capture_output": True, "text": True, "timeout": PATIENCE}
        return subprocess.run(command, env=self.env, **options).stdout.split()

    def windows(self, process):
        """Those that can be seen, smallest first."""
        found = []
        for each in self.xdotool("search", "--onlyvisible", "--pid", process.pid):
            if lines := self.xdotool("getwindowgeometry", "--shell", each):
                facts = dict(line.split("=") for line in lines)
                found.append(Window(each, int(facts["WIDTH"]), int(facts["HEIGHT"])))
        return sorted(found, key=lambda window: window.height)

    def click(self, window, button, down=0.5):
        place = (window.width // 2, int(window.height * down))
        self.xdotool("mousemove", "--window", window.id, *place, "click", button)


def test_a_click_in_the_menu_of_an_icon_in_a_late_tray_switches_a_server(app):
    def switched_on():
        return [each.name for each in app.ask(ListServers()).servers if each.definition.enabled]

    def shown(fits):
        return next((each for each in screen.windows(ours) if fits(each.height)), None)

    def menu():
        return shown(lambda height: 4 * TRAY_HEIGHT < height < 500)

    screen = Screen(app)
    ours = screen.start(*login_item(app.home).command, stderr=subprocess.PIPE)
    eventually(lambda: os.path.exists(app.home / "engine.lock") or ours.poll() is not None)
    assert ours.poll() is None, ours.stderr.read()
    screen.start("trayer", "--edge", "top", "--align", "left", "--height", str(TRAY_HEIGHT))
    eventually(lambda: shown(lambda height: height <= TRAY_HEIGHT))
    assert len(screen.windows(ours)) == 1, "a start at login shows the icon alone"

    # A second launch raises the window, which also shows that the menu has its servers by now.
    eventually(lambda: app.run() and shown(lambda height: height >= 500))
    assert switched_on() == []
    for count in (1, 0):
        screen.click(screen.windows(ours)[0], 3)
        screen.click(eventually(menu), 1, AMONG_THE_TICKS)
        eventually(lambda count=count: len(switched_on()) == count and not menu())

    app.run("quit")
    assert ours.wait(PATIENCE) == 0
    assert "Traceback" not in ours.stderr.read()

"""How the pause looks and reads, decided once for the sidebar, the page and the tray."""

from collections.abc import Callable

from tray.control.status import ServerStatus, Snapshot, State
from tray.ui.engine import EngineLink
from tray.ui.marks import MARKS, Mark, tally
from tray.ui.widgets import Banner, Button

PAUSED = Mark("paused", "warning")
SENTENCE = "All servers are paused. Clients stay connected, and their calls are refused."


def look(server: ServerStatus, is_paused: bool) -> tuple[Mark, str]:
    """Its mark and its line of state. What a resume would not mend still shows."""
    if is_paused and server.state not in (State.OFF, State.FAILED):
        return PAUSED, "Paused"
    return MARKS[server.state], server.summary


def headline(snapshot: Snapshot) -> str:
    return "Paused" if snapshot.is_paused else tally(snapshot.servers)


def action_words(snapshot: Snapshot) -> str:
    return "Resume" if snapshot.is_paused else "Pause all"


def set_paused(
    link: EngineLink, paused: bool, refused: Callable[[str], None] | None = None
) -> None:
    from tray.control.tools import PauseAll

    link.ask(PauseAll(paused), refused=refused)


def pause_banner(link: EngineLink) -> Banner:
    banner = Banner()
    banner.beside(Button("Resume", lambda: set_paused(link, False), icon="play"))
    return banner

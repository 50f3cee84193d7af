"""How states look and read, decided once for the sidebar, the page and the tray."""

from collections.abc import Sequence
from typing import NamedTuple

from tray.control.status import ServerStatus, State


class Mark(NamedTuple):
    #: The end of an icon's name: `state-SHAPE` for a server, `tray-SHAPE` for them all.
    shape: str
    tint: str

    @property
    def icon(self) -> str:
        return f"state-{self.shape}"


#: In order of how much each matters to the user.
MARKS = {
    State.FAILED: Mark("failed", "danger"),
    State.RESTARTING: Mark("starting", "warning"),
    State.STARTING: Mark("starting", "warning"),
    State.RUNNING: Mark("running", "good"),
    State.READY: Mark("ready", "good"),
    State.OFF: Mark("off", "faint"),
}


def overall(servers: Sequence[ServerStatus]) -> State:
    states = {server.state for server in servers}
    return next((state for state in MARKS if state in states), State.OFF)


def tally(servers: Sequence[ServerStatus]) -> str:
    if not servers:
        return ""
    words = f"{sum(server.definition.enabled for server in servers)} of {len(servers)} on"
    failed = sum(server.state is State.FAILED for server in servers)
    return f"{words}, {failed} not working" if failed else words

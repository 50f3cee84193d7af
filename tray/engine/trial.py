"""The test start of a server that has not been saved."""

from msgspec.structs import replace

from tray.catalog.definition import Definition
from tray.control.adding import Trial, TrialLogged
from tray.control.calls import Event
from tray.control.servers import Logged
from tray.control.status import State
from tray.engine.additions import Addition
from tray.engine.core import Engine
from tray.engine.launcher import Launcher
from tray.engine.server import Server
from tray.protocol import eras
from tray.system.home import Home


async def run_trial(addition: Addition, definition: Definition, secrets: dict[str, str]) -> Trial:
    """In an engine of its own, whose home is a scratch folder and which nobody can reach."""
    caller = addition.caller
    stage = Engine(Home(str(addition.new_folder())))
    stage.launcher = Launcher(caller.engine.home, secrets)
    server = Server(stage, replace(definition, enabled=True))
    server.is_trial = True

    def pass_on(event: Event) -> None:
        if isinstance(event, Logged):
            caller.tell(TrialLogged(addition.ticket, stage.home.timeline(server.name)))

    def is_over() -> bool:
        status = server.status()
        if status.state is State.STARTING:
            addition.progress(status.diagnosis.sentence if status.diagnosis else "Starting…")
        return status.state is not State.STARTING

    stage.watchers.add(pass_on)
    try:
        server.begin_check(caller.origin)
        await server.until(is_over)
        if server.diagnosis and server.diagnosis.kind == "sign-in":
            return Trial(needs_sign_in=True)
        tools = server.known.lists.get(eras.LIST_TOOLS, [])
        names = (str(tool.get("name")) for tool in tools if isinstance(tool, dict))
        return Trial(server.diagnosis, tuple(names))
    finally:
        await server.close("the test is over")

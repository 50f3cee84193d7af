"""What a server declares for itself: its settings and its file actions."""

import asyncio
import os
from pathlib import Path

from msgspec.structs import replace

from tray.catalog.definition import SettingValue
from tray.catalog.settings import absolute_path
from tray.control import settings as requests
from tray.engine.caller import Caller, operation
from tray.engine.errand import run_errand
from tray.engine.operations.servers import redefine
from tray.system.errors import Refusal
from tray.system.files import write_atomically


@operation
async def set_setting(caller: Caller, request: requests.SetSetting) -> SettingValue:
    async with caller.engine.editing:
        server = caller.engine.server(request.name)
        values = server.definition.values | {request.key: request.values}
        await redefine(caller, replace(server.definition, values=values), {})
    await server.cleared()
    return server.definition.values[request.key]


@operation
async def run_file_action(caller: Caller, request: requests.RunFileAction) -> str:
    server, origin = caller.engine.server(request.name), caller.origin
    action = next((it for it in server.definition.actions if it.key == request.key), None)
    if action is None:
        raise Refusal(f"“{server.label}” has no action “{request.key}”.")
    path = absolute_path(request.path, origin.cwd, origin.home)
    if action.file == "save":
        _check_target(path, caller.engine.home.path)
    # The window may outlive the folder that it was started in.
    launch = await server.prepare(replace(origin, cwd=caller.engine.home.path))
    launch = replace(launch, env=launch.env | {"PYTHONIOENCODING": "utf-8"})
    if action.file == "open":
        _, sentence = await run_errand(launch, *action.args, path)
    else:
        content, sentence = await run_errand(launch, *action.args)
        try:
            await asyncio.to_thread(write_atomically, Path(path), content)
        except OSError as error:
            raise Refusal(f"{path} cannot be written: {error.strerror}.") from error
    server.journal.note(sentence)
    return sentence


def _check_target(path: str, ours: str) -> None:
    """A file that is saved replaces whatever is there."""
    if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(ours)):
        raise Refusal("That is MCP Tray's own folder. Save the file somewhere else.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise Refusal(f"{path} is not a file. Choose another name.")

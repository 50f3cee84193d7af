"""The PATH that the user's terminal has. A desktop app is started with a much shorter one."""

import asyncio
import contextlib
import glob
import os
import re
import sys

from tray.system.tree import Tree

SHELL_SECONDS = 10.0
#: Start-up files can test for this, to skip what is slow or asks questions.
FLAG = "MCP_TRAY_READING_PATH"
_OUTPUT_BYTES = 1 << 20
_FLAGS = {"tcsh": ["-ic"], "csh": ["-ic"], "pwsh": ["-Login", "-Command"]}
_USUAL_FOLDERS = (
    "~/.local/bin",
    "~/.cargo/bin",
    "~/.volta/bin",
    "~/.bun/bin",
    "~/.local/share/mise/shims",
    "~/.asdf/shims",
    "~/.nvm/versions/node/*/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
)


class _Between(asyncio.SubprocessProtocol):
    """Picks the text between two marks out of whatever else the start-up files print."""

    def __init__(self, mark: bytes) -> None:
        self._mark = mark
        self._output = b""
        self.found: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def process_exited(self) -> None:
        # Not sooner: closing would reap the shell behind the back of asyncio's own watcher.
        self.found.add_done_callback(lambda _: self._transport.close())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self._output = (self._output + data)[-_OUTPUT_BYTES:]
            parts = self._output.split(self._mark + b"\n")
            if len(parts) > 2 and not self.found.done():
                self.found.set_result(parts[1].strip().rpartition(b"\n")[2])

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1 and not self.found.done():
            self.found.set_result(b"")


async def login_path(env: dict[str, str]) -> list[str]:
    """Where the shell does not answer: the usual folders. Windows has one PATH for all."""
    if sys.platform == "win32":
        return []
    import pwd

    shell = env.get("SHELL")
    if not shell:
        with contextlib.suppress(KeyError):
            shell = pwd.getpwuid(os.getuid()).pw_shell
    shell = shell or "/bin/sh"
    name = os.path.basename(shell)
    ways = [_FLAGS.get(name, ["-i", "-l", "-c"])]
    if name == "bash":  # At login it skips .bashrc, which is where nvm and mise put themselves.
        ways.append(["-i", "-c"])
    login, *others = await asyncio.gather(*(_ask_shell([shell, *way], env) for way in ways))
    known = {*login, *env.get("PATH", "").split(":")}
    added = [folder for other in others for folder in other if folder not in known]
    return added + (login or _usual_folders())


def _usual_folders() -> list[str]:
    """Of several versions, the newest."""

    def version(folder: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", folder)]

    home = glob.escape(os.path.expanduser("~"))
    matches = (glob.glob(pattern.replace("~", home)) for pattern in _USUAL_FOLDERS)
    return [max(folders, key=version) for folders in matches if folders]


async def _ask_shell(command: list[str], env: dict[str, str]) -> list[str]:
    mark = os.urandom(8).hex()
    # `printenv` rather than $PATH, which fish and nushell would spell in their own ways.
    script = f"echo {mark}; printenv PATH; echo {mark}"
    argv = [*command, script]
    reader = _Between(mark.encode())
    try:
        with contextlib.ExitStack() as cleanup:
            tree = Tree()
            cleanup.callback(tree.kill)
            transport = await tree.spawn(lambda: reader, argv, {**env, FLAG: "1"}, "/")
            tree.release_input()
            if pipe := transport.get_pipe_transport(0):
                pipe.close()
            path = os.fsdecode(await asyncio.wait_for(reader.found, SHELL_SECONDS))
    except OSError:  # No such shell, or a time-out.
        return []
    return [folder for folder in path.split(":") if os.path.isabs(folder)]

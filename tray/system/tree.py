"""A server's process and all that it starts, held so that none of it can outlive us."""

import asyncio
import contextlib
import functools
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

Factory = Callable[[], asyncio.SubprocessProtocol]


async def _spawn(
    factory: Factory, argv: Sequence[str], **options: Any
) -> asyncio.SubprocessTransport:
    loop = asyncio.get_running_loop()
    return (await loop.subprocess_exec(factory, *argv, **options))[0]


if sys.platform == "win32":
    from tray.system.job import CREATE_SUSPENDED, Job

    class Tree:
        """A job that kills its members when our handle to it closes."""

        def __init__(self) -> None:
            self._job = Job()

        async def spawn(
            self, factory: Factory, argv: Sequence[str], env: dict[str, str], cwd: str
        ) -> asyncio.SubprocessTransport:
            # Suspended, or an early grandchild could be born outside the job.
            flags = subprocess.CREATE_NO_WINDOW | CREATE_SUSPENDED
            transport = await _spawn(factory, argv, env=env, cwd=cwd, creationflags=flags)
            self._job.adopt_and_resume(transport.get_pid())
            return transport

        def unread_input(self) -> int:
            return 0

        def release_input(self) -> None:
            pass

        def terminate(self) -> None:
            """Windows has no polite way beyond closing the input."""
            self.kill()

        def kill(self) -> None:
            self._job.close()

    def keep_files_private() -> None:
        """A user's profile folder is private already, and its files inherit that."""

else:
    import fcntl
    import signal
    import termios

    from tray.system.channel import widen_pipe

    # It leads the group, and so keeps the group's id from being reused. It exists before the server
    # does, and its `read` returns only when we are gone, even by SIGKILL.
    _ANCHOR = ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -9 0", "mcp-tray-guard"]
    _users_umask = -1

    @functools.cache
    def _lifeline() -> int:
        """The reading end of a pipe that only this process could write to."""
        return os.pipe()[0]

    class Tree:
        """A process group."""

        def __init__(self) -> None:
            self._anchor = subprocess.Popen(_ANCHOR, stdin=_lifeline(), process_group=0, env={})
            self._input: int | None = None

        async def spawn(
            self, factory: Factory, argv: Sequence[str], env: dict[str, str], cwd: str
        ) -> asyncio.SubprocessTransport:
            transport = await _spawn(
                factory, argv, env=env, cwd=cwd, process_group=self._anchor.pid, umask=_users_umask
            )
            process = transport.get_extra_info("subprocess")
            with contextlib.suppress(ValueError):  # It has exited already, and the pipes are shut.
                self._input = os.dup(process.stdin.fileno())
                widen_pipe(process.stdout.fileno())
            return transport

        def unread_input(self) -> int:
            """Bytes still in the process's input pipe. Where the system will not say: none."""
            if self._input is None or sys.platform != "linux":
                return 0
            return int.from_bytes(
                fcntl.ioctl(self._input, termios.FIONREAD, bytes(4)), sys.byteorder
            )

        def release_input(self) -> None:
            """Close our own copy of that pipe, so that the process can see its end."""
            if self._input is not None:
                os.close(self._input)
                self._input = None

        def terminate(self) -> None:
            self._signal(signal.SIGTERM)

        def kill(self) -> None:
            self._signal(signal.SIGKILL)
            self._anchor.wait()

        def _signal(self, number: int) -> None:
            if self._anchor.returncode is None:
                # macOS answers EPERM for a group of zombies.
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._anchor.pid, number)

    def keep_files_private() -> None:
        """From now on our own files are for this user only. Servers keep the user's setting."""
        global _users_umask
        _users_umask = os.umask(0o077)

"""The calling end of the engine's private socket: blocking, and light enough for the connector.

One thread may read while another writes.
"""

import io
import os
import sys

from tray.system.home import Home

#: Room for a large message to move in few steps. The system may grant less.
BUFFER_BYTES = 1 << 20

if sys.platform == "win32":
    import _winapi

    #: A pipe has no queue, so callers take turns, and an engine that is starting servers is slow.
    _TURN_SECONDS = 15
    #: SECURITY_SQOS_PRESENT, SECURITY_IDENTIFICATION: the pipe's owner may not act as our account.
    _NO_IMPERSONATION = 0x110000

    def address_file(home: Home) -> str:
        """It holds the pipe's random name, a word for callers to say, and the engine's reply.

        Pipe names are machine-wide, and after a crash any account could take this one. Only
        the engine knows the reply, so a caller tells nothing until it has heard that.
        """
        return home / "engine.pipe"

    class Channel(io.RawIOBase):
        """Overlapped, because on a plain handle a waiting read would hold up every write."""

        def __init__(self, home: Home) -> None:
            self._handle = 0
            self._reading: _winapi.Overlapped | None = None
            self._milliseconds = _winapi.INFINITE
            with open(address_file(home), encoding="ascii", errors="ignore") as file:
                name, _, words = file.read().partition(" ")
            word, _, reply = words.encode().partition(b" ")
            if not reply:
                raise ConnectionRefusedError(name)
            self._open(name)
            try:
                self.set_patience(_TURN_SECONDS)
                self.send(word)
                if self.read(len(reply)) != reply:
                    raise ConnectionRefusedError(name)
            except OSError:
                self.close()
                raise
            self.set_patience(None)

        def _open(self, name: str) -> None:
            access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
            flags = _winapi.FILE_FLAG_OVERLAPPED | _NO_IMPERSONATION
            while not self._handle:
                _winapi.WaitNamedPipe(name, _TURN_SECONDS * 1000)
                try:
                    self._handle = _winapi.CreateFile(
                        name, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0
                    )
                except OSError as error:
                    if error.winerror != _winapi.ERROR_PIPE_BUSY:
                        raise

        def readable(self) -> bool:
            return True

        def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
            self._reading = reading = _winapi.ReadFile(self._handle, len(buffer), True)[0]
            waited = _winapi.WaitForMultipleObjects([reading.event], False, self._milliseconds)
            if waited == _winapi.WAIT_TIMEOUT:
                reading.cancel()
            count = reading.GetOverlappedResult(True)[0]
            buffer[:count] = reading.getbuffer() or b""
            return count

        def send(self, data: bytes) -> None:
            _winapi.WriteFile(self._handle, data, True)[0].GetOverlappedResult(True)

        def set_patience(self, seconds: float | None) -> None:
            self._milliseconds = _winapi.INFINITE if seconds is None else int(seconds * 1000)

        def hang_up(self) -> None:
            self._milliseconds = 0
            if self._reading:
                self._reading.cancel()

        def close(self) -> None:
            if self._handle:
                _winapi.CloseHandle(self._handle)
                self._handle = 0
            super().close()

else:
    import socket

    def socket_path(home: Home) -> str:
        """Where that is too long for a socket, it is a link to one in a temporary folder."""
        return home / "engine.sock"

    class Channel(io.RawIOBase):
        def __init__(self, home: Home) -> None:
            self._socket = socket.socket(socket.AF_UNIX)
            path = socket_path(home)
            if os.path.islink(path):
                path = os.readlink(path)
                # After a restart of the machine, anyone could have made a folder of that name.
                if os.lstat(os.path.dirname(path)).st_uid != os.getuid():
                    raise PermissionError(path)
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
            self._socket.connect(path)

        def readable(self) -> bool:
            return True

        def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
            return self._socket.recv_into(buffer)

        def send(self, data: bytes) -> None:
            self._socket.sendall(data)

        def set_patience(self, seconds: float | None) -> None:
            self._socket.settimeout(seconds)

        def hang_up(self) -> None:
            self._socket.shutdown(socket.SHUT_RDWR)

        def close(self) -> None:
            self._socket.close()
            super().close()


def widen_pipe(descriptor: int) -> None:
    """Linux lets a pipe grow, which makes large messages markedly quicker."""
    if sys.platform == "linux":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, BUFFER_BYTES)
        except OSError:  # Not a pipe, or over the user's allowance.
            return

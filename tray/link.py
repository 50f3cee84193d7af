"""Finding the engine, or starting one, and the framed link to it. The connector imports this."""

import io
import os

import tray
from tray.protocol import frames
from tray.system.channel import Channel
from tray.system.errors import Refusal
from tray.system.home import Home
from tray.system.lock import Lock

#: An engine that is alive greets at once.
GREETING_SECONDS = 15.0
#: Long enough for an old engine to finish its calls and for a new one to start on a busy machine.
START_SECONDS = 25.0


class NoEngine(Refusal):
    def __init__(self) -> None:
        super().__init__("MCP Tray's engine is not running.")


class Link:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._reader = io.BufferedReader(channel, 64 << 10)
        #: The engine went without having read all of the last frame that we sent.
        self.last_frame_unread = False

    def send(self, kind: int, number: int = 0, payload: bytes = b"") -> None:
        for part in frames.encode(kind, number, payload):
            self._channel.send(part)

    def receive(self) -> frames.Frame | None:
        """None once the engine has gone. Half a frame is no frame."""
        try:
            header = self._reader.read(frames.HEADER.size)
            if len(header) < frames.HEADER.size:
                return None
            kind, number, length = frames.HEADER.unpack(header)
            payload = self._reader.read(length)
        except OSError as error:
            self.last_frame_unread = isinstance(error, ConnectionResetError)
            return None
        return (kind, number, payload) if len(payload) == length else None

    def hang_up(self) -> None:
        """Make a `receive` on another thread return."""
        try:
            self._channel.hang_up()
        except OSError:  # It is closed already.
            return

    def close(self) -> None:
        self._channel.close()


def open_link(home: Home, server: str = "", start: bool = True) -> Link:
    """As the connector of `server`, or as a front end."""
    if link := _greet(home, server, displace=False):
        return link
    if not start and not engine_is_running(home):
        raise NoEngine
    from tray.system.daemon import start_engine

    home.create()
    # Whoever holds this decides on the engine. Others wait, and then find the one that it chose.
    starting = Lock(home / "start.lock")
    if not starting.acquire(wait=START_SECONDS):
        raise Refusal("MCP Tray's engine is taking too long to start.")
    try:
        if not (link := _greet(home, server, displace=True)) and start:
            start_engine(home, START_SECONDS)
            link = _greet(home, server, displace=False)
    finally:
        starting.release()
    if not link:
        raise NoEngine
    return link


def engine_lock(home: Home) -> Lock:
    return Lock(home / "engine.lock")


def engine_is_running(home: Home) -> bool:
    if not os.path.isdir(home.path):
        return False
    lock = engine_lock(home)
    is_free = lock.acquire()
    lock.release()
    return not is_free


def _greet(home: Home, server: str, displace: bool) -> Link | None:
    """None if there is no engine, or only one older than we are."""
    try:
        channel = Channel(home)
    except OSError:
        return None
    link = Link(channel)
    greeting = frames.Greeting(tray.__version__, server, _working_folder(), dict(os.environ))
    channel.set_patience(GREETING_SECONDS)
    try:
        link.send(frames.HELLO, 0, greeting.encode())
        kind, _, payload = link.receive() or (0, 0, b"")
        if kind == frames.WELCOME:
            channel.set_patience(None)
            return link
        if kind == frames.OUTDATED and displace:
            link.send(frames.RETIRE)
            link.receive()
    except OSError:  # It was just leaving.
        kind = 0
    link.close()
    if kind == frames.REFUSAL:
        raise Refusal(payload.decode())
    return None


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It has been deleted.
        return os.path.expanduser("~")

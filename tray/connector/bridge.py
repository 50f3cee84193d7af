"""Carrying a client's lines to the engine and back, and outliving any one engine.

The main thread reads the client; a second one reads the engine. Neither reads a message: see
`tray.protocol.frames` for what is held here, and why that is enough to resume.
"""

import os
import sys
import threading
import time

from tray.link import Link, open_link
from tray.protocol import frames
from tray.protocol.lines import LineSplitter, Overlong
from tray.system.channel import widen_pipe
from tray.system.errors import Refusal
from tray.system.home import Home

READ_BYTES = 64 << 10
#: After the client's last line. The engine ends the link sooner unless it is stuck.
GOODBYE_SECONDS = 10.0
#: With this many engines lost in this time, wait for the client's next request to try another.
LOSSES, LOSS_SECONDS = 5, 3.0

STOPPED = "MCP Tray has been stopped. Open MCP Tray to use this server again."


class Bridge:
    def __init__(self, home: Home, server: str) -> None:
        self._home = home
        self._server = server
        #: By ticket: each held line, and the kind of frame that a new engine would get it in.
        self._held: dict[int, tuple[int, bytes]] = {}
        self._ticket = 0
        #: The ticket in the last frame sent, if no engine had seen that line before.
        self._last_fresh = 0
        #: Guards sending and the choice of link.
        self._lock = threading.Lock()
        self._link: Link | None = None
        self._refusal = ""
        self._losses: list[float] = []
        self._may_start = True
        self._client_done = False
        self._finished = threading.Event()

    def run(self) -> int:
        widen_pipe(1)
        with self._lock:
            self._connect()
        splitter = LineSplitter()
        while data := os.read(0, READ_BYTES):
            for line in splitter.feed(data):
                self._forward(line)
        if rest := splitter.rest():
            self._forward(rest if isinstance(rest, Overlong) else rest + b"\n")
        with self._lock:
            self._client_done = True
            if not self._link:
                return 1
            self._send(self._link, frames.END)
        self._finished.wait(GOODBYE_SECONDS)
        return 0

    def _forward(self, line: bytes) -> None:
        with self._lock:
            self._ticket += 1
            kind = frames.OVERLONG if isinstance(line, Overlong) else frames.LINE
            self._held[self._ticket] = (kind, line)
            if self._link:
                self._hand_over(self._link, self._ticket)
            else:
                self._connect()

    def _hand_over(self, link: Link, ticket: int) -> None:
        if not (held := self._held.get(ticket)):
            return
        kind, line = held
        if kind == frames.LINE:
            # Before sending, since the other thread may hear of its answer at any time after.
            self._held[ticket] = (frames.LOST, line)
            self._last_fresh = ticket
        if not self._send(link, kind, ticket, line):
            self._held[ticket] = held

    def _send(self, link: Link, kind: int, ticket: int = 0, line: bytes = b"") -> bool:
        if ticket != self._last_fresh:
            self._last_fresh = 0
        try:
            link.send(kind, ticket, line)
        except OSError:  # The other thread sees the link end, and finds another.
            return False
        return True

    def _connect(self) -> None:
        try:
            link = open_link(self._home, self._server, start=self._may_start)
        except Refusal as refusal:
            self._refuse(str(refusal) if self._may_start else STOPPED)
            return
        self._link = link
        self._may_start = True
        self._last_fresh = 0
        if self._ticket:
            self._send(link, frames.RESUME)
        for ticket in list(self._held):
            self._hand_over(link, ticket)
        self._refusal = ""
        threading.Thread(target=self._listen, args=(link,), daemon=True).start()

    def _listen(self, link: Link) -> None:
        while frame := link.receive():
            if frame[0] == frames.STOPPED:
                self._may_start = False
            else:
                self._deliver(*frame)
        link.hang_up()
        with self._lock:
            link.close()
            self._link = None
            if link.last_frame_unread and (held := self._held.get(self._last_fresh)):
                self._held[self._last_fresh] = (frames.LINE, held[1])
            now = time.monotonic()
            self._losses = [at for at in [*self._losses, now] if now - at < LOSS_SECONDS]
            if self._client_done:
                self._finished.set()
            elif len(self._losses) >= LOSSES:
                self._refuse("MCP Tray's engine keeps stopping. Open MCP Tray to see why.")
            else:
                self._connect()

    def _deliver(self, kind: int, ticket: int, line: bytes) -> None:
        if kind == frames.FORGET:
            self._held.pop(ticket, None)
        elif held := self._held.get(ticket):
            self._held[ticket] = (frames.KEPT, held[1])
        rest = memoryview(line)
        try:
            while rest:
                rest = rest[os.write(1, rest) :]
        except OSError:  # The client has gone.
            os._exit(0)

    def _refuse(self, sentence: str) -> None:
        from tray.connector.alone import answer_alone

        if sentence != self._refusal:
            print(sentence, file=sys.stderr, flush=True)
        self._refusal = sentence
        answer_alone(self._server, sentence, dict(self._held), self._deliver)


def run(home: Home, server: str) -> int:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.setmode(0, os.O_BINARY)
        msvcrt.setmode(1, os.O_BINARY)
    else:
        # A client may hand over non-blocking descriptors.
        os.set_blocking(0, True)
        os.set_blocking(1, True)
    try:
        status = Bridge(home, server).run()
    except (KeyboardInterrupt, ConnectionResetError):  # How some clients say goodbye.
        status = 0
    os._exit(status)  # Python's own exit would trip over the thread that is still reading.

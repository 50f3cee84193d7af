"""Sparing a connection its process: answering from a recording, and sleeping when all is quiet.

A process is needed from the client's first real call on, and whenever the server may be at work by
itself. Each answer given from a recording is checked against the next process, and any difference
is announced.
"""

import asyncio
import os
import time
from functools import partial
from typing import TYPE_CHECKING

from tray.engine.instance import Instance
from tray.engine.launch import Launch
from tray.engine.recordings import signatures
from tray.protocol import changes, eras
from tray.protocol.messages import Message
from tray.protocol.recording import RECORDED, Recording

if TYPE_CHECKING:
    from tray.engine.connection import Connection

#: A recording this young answers any client, and no process starts.
FRESH_SECONDS = 600.0
QUIET_SECONDS = 60.0
BUSY_SECONDS = 1.0


class Rest:
    def __init__(self, connection: "Connection") -> None:
        self._connection = connection
        self._server = connection.server
        self._key = ""
        self._recording = Recording()
        #: What the client was last told for each recordable request, by method and cursor.
        self._told: dict[tuple[str, str], tuple[Message, Message]] = {}
        self._has_recalled = False
        self._has_slept = False
        self._is_wanted = False
        self._has_called = False
        self._works_alone = False
        self._timer: asyncio.TimerHandle | None = None
        self._files: dict[str, tuple[int, ...]] = {}

    # The client.

    def asked(self, request: Message) -> None:
        if self._has_called:
            return
        method = request.method
        if not self._key:
            connection, recordings = self._connection, self._server.recordings
            self._key = recordings.key_for(self._server.definition, connection.origin, request)
            self._recording = recordings.get(self._key)
        self._has_called = method not in eras.HOUSEKEEPING
        self._start_behind_soon()
        if method in eras.LISTS and self._timer:
            self._wait_for_quiet(QUIET_SECONDS)

    def recall(self, request: Message) -> Message | None:
        connection, definition = self._connection, self._server.definition
        kind, opening = connection.kind, connection.relay.ledger.opening
        is_usable = self._recording.works_alone is not None and not self._server.diagnosis
        if (
            request.method not in RECORDED
            or not is_usable
            or kind.needs_process
            or definition.watch
        ):
            return None
        if not (found := self._recording.recall(request, opening)):
            return None
        when, answer = found
        is_fresh = self._has_slept or 0 <= time.time() - when < FRESH_SECONDS
        if not (is_fresh or kind.follows_changes):
            return None
        if (
            not is_fresh
            or kind.wants_process
            or definition.keep_running
            or self._recording.works_alone
        ):
            self._is_wanted = True
        self._start_behind_soon()
        self._has_recalled = True
        self._remember_told(request, answer)
        return answer

    def _start_behind_soon(self) -> None:
        if self._is_wanted:
            asyncio.get_running_loop().call_soon(self._start_behind)

    def _start_behind(self) -> None:
        """Not before the opening is made: until then we cannot know which era to start it in."""
        relay = self._connection.relay
        if relay.is_dozing and relay.ledger.opening.is_made:
            self._is_wanted = False
            relay.resume()

    # The process.

    def starting(self, launch: Launch) -> None:
        paths = (os.path.join(launch.cwd, part) for part in launch.argv)
        self._files = signatures(filter(os.path.isfile, paths))

    def came_up(self) -> None:
        self._wait_for_quiet(QUIET_SECONDS)
        self._look_for_sockets()
        if self._has_recalled:
            self._has_recalled = False
            self._confirm(announce=True)

    def served(self, request: Message, answer: Message) -> None:
        # After a call, a list may show what that call did, such as signing in.
        if request.method in RECORDED and not self._has_called:
            self._remember_told(request, answer)
            self._record(request, answer)

    def questioned(self, question: Message) -> None:
        if question.method != eras.PING and not self._has_called:
            self._note_works_alone()

    def lists_changed(self) -> None:
        if not self._has_called and self._connection.may_list_again():
            self._confirm(announce=False)

    def stopping(self) -> None:
        """It may have opened a socket since it came up."""
        if self._connection.relay.is_up and not self._has_called:
            self._look_for_sockets()

    def lost(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def start_afresh(self) -> None:
        """The server has been redefined, so what is recorded from now on is not comparable."""
        self._key = ""
        self._recording = Recording()

    # Inside.

    def _remember_told(self, request: Message, answer: Message) -> None:
        if request.method != eras.INITIALIZE:  # The relay replays that by itself.
            self._told[request.method, str(eras.params_of(request).cursor)] = (request, answer)

    def _record(self, request: Message, answer: Message) -> None:
        if request.method in eras.OPENINGS and changes.capabilities(answer).get("experimental"):
            self._note_works_alone()
        if self._key and not self._server.holds_secret(answer):
            recording = self._recording
            if recording.files != self._files:
                recording.answers.clear()
                recording.files = self._files
            recording.record(request, answer, self._connection.relay.ledger.opening, time.time())
            self._server.recordings.save_soon(self._key)

    def _confirm(self, announce: bool) -> None:
        relay = self._connection.relay
        for request, told in list(self._told.values()):
            # A probe would confuse a process of the old era. Its refusal stands while that does.
            if request.method == eras.DISCOVER and relay.ledger.opening.initialize:
                if not told.result:
                    self._record(request, told)
            else:
                relay.ask(request, partial(self._confirmed, request, told, announce))

    def _confirmed(self, request: Message, told: Message, announce: bool, answer: Message) -> None:
        self._remember_told(request, answer)
        self._record(request, answer)
        self._connection.listed_unasked(request, answer)
        if announce and request.method in eras.LISTS and bytes(answer.result) != bytes(told.result):
            self._connection.relay.ledger.announce_changes()

    def _note_works_alone(self) -> None:
        self._works_alone = True
        self._set_recorded(True)

    def _set_recorded(self, works_alone: bool) -> None:
        if self._key and self._recording.works_alone != works_alone:
            self._recording.works_alone = works_alone
            self._server.recordings.save_soon(self._key)

    def _look_for_sockets(self, then_sleep: bool = False) -> None:
        if (process := self._connection.process) and not self._connection.kind.needs_process:
            process.outlast(asyncio.create_task(self._look(process, then_sleep)))

    async def _look(self, process: Instance, then_sleep: bool) -> None:
        # Whatever a server at a web address does by itself, it does without our session.
        pid = process.pid
        holds_socket = await asyncio.to_thread(_holds_network_socket, pid) if pid else False
        if holds_socket is None:
            return
        # Only as of now: a launcher such as npx keeps a connection for a few seconds.
        self._set_recorded(self._works_alone or holds_socket)
        is_still_quiet = self._connection.process is process and not self._timer
        if not (then_sleep and is_still_quiet and not holds_socket and self._may_sleep()):
            return
        if self._connection.relay.ledger.is_busy:  # Only with a ping or the like, which is brief.
            self._wait_for_quiet(min(QUIET_SECONDS, BUSY_SECONDS))
        else:
            self._has_slept = self._has_recalled = True
            self._connection.sleep()

    def _wait_for_quiet(self, seconds: float) -> None:
        self.lost()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._went_quiet)

    def _went_quiet(self) -> None:
        self._timer = None
        if self._may_sleep():
            self._look_for_sockets(then_sleep=True)

    def _may_sleep(self) -> bool:
        connection, definition = self._connection, self._server.definition
        is_wanted = definition.keep_running or definition.watch or connection.kind.wants_process
        is_used = self._has_called or connection.relay.ledger.has_subscriptions
        return not (is_wanted or is_used or self._works_alone)


def _holds_network_socket(pid: int) -> bool | None:
    from tray.system import usage  # psutil is slow to import, so not on the engine's way up.

    return usage.holds_network_socket(pid)

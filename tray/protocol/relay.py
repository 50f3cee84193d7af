"""One client connection, across any number of server processes and outages.

The rules:

- Lines pass as they are. The exceptions are in `changes`, `questions` and `ledger.Batch`.
- Each request gets exactly one answer, unless it is cancelled.
- A call that a process may have read is never sent again. Housekeeping is.
- A new process is given the client's opening before anything else, out of the client's sight.

The owner does all I/O and keeps all time. It hears from us through `Ports`, which must not call
back into the relay before they return.
"""

import enum
import itertools
from collections.abc import Callable

from tray.protocol import changes, eras, frames, intake, messages, standin
from tray.protocol.intake import TOO_LARGE, Fate
from tray.protocol.ledger import Entry, Ledger
from tray.protocol.messages import Id, Message
from tray.protocol.ports import HOLD, Ports
from tray.protocol.questions import Questions
from tray.protocol.standin import Known, Outage

#: A dying process ends its listens with the first; a server that has none answers the second.
#: Either way the listen stays open with us, since we have changes of our own to announce.
_LISTEN_SURVIVES = (messages.CONNECTION_CLOSED, messages.METHOD_NOT_FOUND)
_NEED_NO_PROCESS = (eras.PING, eras.SET_LEVEL, eras.INITIALIZED, eras.ROOTS_CHANGED)


class Phase(enum.Enum):
    #: No process, and none asked for.
    IDLE = enum.auto()
    #: A process has been asked for.
    STARTING = enum.auto()
    #: The process has yet to answer an opening that the client is not waiting for.
    WAKING = enum.auto()
    OPEN = enum.auto()


class Relay:
    def __init__(self, ports: Ports, server: str, known: Known, prefix: str) -> None:
        """`prefix` starts the ids that we make up, and differs for each engine."""
        self._ports = ports
        self._server = server
        self.known = known
        self.ledger = Ledger(ports)
        self.phase = Phase.IDLE
        self.outage: Outage | None = None
        self._questions = Questions(prefix)
        self._ids = (f"{prefix}-{number}" for number in itertools.count(1))
        #: Waiting for a process, in order.
        self._queue: dict[Entry, None] = {}
        #: Calls that wait for the owner's word on the present process.
        self._held: dict[Entry, None] = {}
        #: The client has missed something: the next process must be woken, then announced.
        self._interrupted = False
        #: The client's opening was answered by us, so it may ask for lists that do not exist.
        self._stood_in = False
        self._lists_hidden = False
        #: Until a process is open, the owner is asked for answers that it has recorded.
        self.is_dozing = False
        #: Such answers have been given, so the next process must be woken. Nothing was missed.
        self._has_dozed = False
        self._forget_process()

    def _forget_process(self) -> None:
        self._written = 0
        #: What to do with the answer to each request that the client is not waiting for.
        self._own: dict[Id, Callable[[Message], None]] = {}
        self.is_up = False
        #: The process was sent the client's probe, which makes some servers exit or pick an era.
        self.was_probed = False
        self.has_succeeded = False

    # From the client.

    def from_connector(self, kind: int, ticket: int, line: bytes) -> None:
        if kind == frames.RESUME:
            self._interrupted = True
            self.is_dozing = False
            self._questions.distrust_all_ids()
            return
        for entry in intake.entries_in(kind, ticket, line, self.ledger):
            fate = intake.enter(kind, entry, self.ledger, self._ports, self.phase is Phase.OPEN)
            if fate is Fate.RESTORED and self.phase is Phase.OPEN:
                self.ask(entry.message, lambda _: None)
            elif fate is Fate.RESTORED and not self.outage:
                self.resume()
            elif fate is Fate.ROUTE and (refusal := self._ports.screen(entry.message)) is not HOLD:
                self._admit(entry, refusal)

    def _admit(self, entry: Entry, refusal: str) -> None:
        message = entry.message
        if refusal:
            is_request = message.method and message.key is not None
            answer = standin.refusal(message, refusal) if is_request else None
            self.ledger.close(entry, answer, succeeded=False)
        elif not message.method:
            self._write(self._questions.answer(message))
            self.ledger.close(entry)
        elif message.method == eras.CANCELLED:
            self._cancel(message)
            self.ledger.close(entry)
        else:
            self._route(entry)

    def _route(self, entry: Entry) -> None:
        message = entry.message
        if self.phase is Phase.OPEN:
            self._send(entry)
            return
        self._queue[entry] = None
        is_work = message.key is not None and message.method not in eras.HOUSEKEEPING
        if self.outage and not (self.outage.retries and is_work):
            self._stand_in(entry, self.outage)
        elif not (self.is_dozing and self._answer_dozing(entry)):
            self.is_dozing = False
            self.resume()

    def _answer_dozing(self, entry: Entry) -> bool:
        request, answer = entry.message, None
        if self._has_dozed and request.method == eras.LISTEN and not eras.is_subscription(request):
            self.ledger.acknowledge(entry)  # It stays in the queue, for the next process.
            return True
        if self._has_dozed and request.method in _NEED_NO_PROCESS:
            answer = None if request.key is None else messages.result(request.key, {})
        elif request.key is None or not (answer := self._ports.recall(request)):
            return False
        self._has_dozed = True
        del self._queue[entry]
        self.ledger.close(entry, answer)
        return True

    def _send(self, entry: Entry) -> None:
        if entry.message.method == eras.CALL_TOOL and (
            word := self._ports.last_check(entry.message)
        ):
            if word is HOLD:
                self._held[entry] = None
            else:
                self._admit(entry, word)
            return
        entry.offset = self._written
        self.was_probed |= entry.message.method == eras.DISCOVER
        self._write(entry.message.line)
        if entry.message.key is None:
            self.ledger.close(entry)

    def _write(self, line: bytes) -> None:
        if line:
            self._written += len(line)
            self._ports.to_server(line)

    def _cancel(self, cancel: Message) -> None:
        key = eras.params_of(cancel).request_id
        entry = None if key is None else self.ledger.requests.get(key)
        if entry is None:
            if self.phase is Phase.OPEN:
                self._write(cancel.line)
            return
        if entry.offset is not None:
            self._write(cancel.line)
        self._queue.pop(entry, None)
        self._held.pop(entry, None)
        self.ledger.close(entry)

    # From the server.

    def from_server(self, message: Message) -> None:
        key = message.key
        if not message.method:
            if key is None:
                self.ledger.tell(message.line)
            else:
                self._server_answered(key, message)
        elif key is not None:
            self.ledger.tell(self._questions.ask(message, key))
            self._ports.questioned(message)
        elif message.method == eras.ACKNOWLEDGED:
            if listen := self._sent(eras.subscription_of(message)):
                self.ledger.acknowledge(listen, message)
                self._mark_up()
        elif message.method == eras.CANCELLED:
            self._server_cancelled(message)
        else:
            self.ledger.tell(message.line)
            self._ports.notified(message)

    def overlong_from_server(self, ends: bytes) -> None:
        key, is_answer = messages.overlong_envelope(ends)
        if is_answer:
            # If its id is out of sight, any call may be the one that would otherwise hang.
            for each in list(self.ledger.requests) if key is None else [key]:
                if (entry := self._sent(each)) and entry.message.method != eras.LISTEN:
                    self.ledger.fail(entry, TOO_LARGE)
        elif key is not None:
            self._write(messages.error(key, messages.INVALID_REQUEST, TOO_LARGE).line)

    def _sent(self, key: Id | None) -> Entry | None:
        entry = None if key is None else self.ledger.requests.get(key)
        return entry if entry and entry.offset is not None else None

    def _server_answered(self, key: Id, answer: Message) -> None:
        if self._own and (handle := self._own.pop(key, None)):
            handle(answer)
            return
        if not (entry := self._sent(key)):
            return
        request = entry.message
        if answer.result:
            self.has_succeeded = True
        else:
            code = messages.failure_of(answer).code
            if request.method == eras.LISTEN and code in _LISTEN_SURVIVES:
                self.ledger.acknowledge(entry)
                return
            if (
                self._stood_in
                and request.method in eras.LISTS
                and code == messages.METHOD_NOT_FOUND
            ):
                answer = standin.listing(request, [])  # We promised a list that it does not have.
        self.ledger.close(entry, answer)
        self._ports.served(request, answer)
        if self.was_probed and request.method == eras.INITIALIZE and answer.result:
            self.refuse_probes("The server did not answer the probe.")
        if not self.is_up and (answer.result or request.method not in eras.OPENINGS):
            self._mark_up()

    def _server_cancelled(self, cancel: Message) -> None:
        key = eras.params_of(cancel).request_id
        entry = self._sent(key)
        if entry and entry.message.method == eras.LISTEN:
            self.ledger.tell(cancel.line)
            self.ledger.close(entry)
        else:
            self.ledger.tell(self._questions.withdraw(cancel, key))

    def _mark_up(self) -> None:
        if not self.is_up:
            self.is_up = True
            self._ports.came_up()

    # From the owner.

    def release(self, key: Id, refusal: str) -> None:
        """The decision on a request that was held."""
        if entry := self.ledger.requests.get(key):
            self._admit(entry, refusal)

    def send_held(self) -> None:
        held, self._held = self._held, {}
        for entry in held:
            self._send(entry)

    def resume(self) -> None:
        """End any outage, and ask for a process if the client has a use for one."""
        self.outage = None
        if self.phase is Phase.IDLE and (self._queue or self.ledger.opening.is_made):
            self.phase = Phase.STARTING
            self._ports.start_process()

    def suspend(self, outage: Outage) -> None:
        """With no process: answer in its place from now on."""
        self.outage = outage
        self.is_dozing = False
        self._interrupted = True
        for entry in list(self._queue):
            self._stand_in(entry, outage)
        if self._lists_hidden == outage.keeps_lists:
            self._lists_hidden = not outage.keeps_lists
            self.ledger.announce_changes()

    def doze(self) -> None:
        """After `process_lost`: it was only put to sleep, and the client has missed nothing."""
        self._interrupted = False
        self.is_dozing = self._has_dozed = True

    def process_started(self) -> None:
        opening = self.ledger.opening
        self.phase = Phase.WAKING
        if opening.initialize:
            self.ask(opening.initialize, self._initialized)
        elif opening.identity and (self._interrupted or self._has_dozed):
            self.ask(opening.request(eras.DISCOVER), self._woke)
        else:
            self._open()

    def process_lost(self, sentence: str, unread: int = 0) -> None:
        """Follow with `resume` or `suspend`. It never read its last `unread` bytes."""
        again: dict[Entry, None] = {}
        for entry in list(self.ledger.requests.values()):
            if entry.offset is None:
                continue
            if entry.message.method in eras.HOUSEKEEPING or entry.offset >= self._written - unread:
                entry.offset = None
                again[entry] = None
            else:
                self.ledger.fail(entry, sentence)
        self._queue, self._held = again | self._held | self._queue, {}
        for line in self._questions.abandon_all(sentence):
            self.ledger.tell(line)
        self._interrupted |= self.is_up
        self.phase = Phase.IDLE
        self._forget_process()

    def refuse_probes(self, sentence: str) -> None:
        for entry in list(self.ledger.requests.values()):
            if entry.message.method == eras.DISCOVER:
                self._queue.pop(entry, None)
                self.ledger.fail(entry, sentence, messages.METHOD_NOT_FOUND)

    def stop_waiting(self, outage: Outage) -> None:
        """The process is slow to come up. Answer what is waiting, before the client gives up."""
        for key, entry in list(self.ledger.requests.items()):
            method = entry.message.method
            if entry.offset is not None and method in eras.HOUSEKEEPING and method != eras.LISTEN:
                self.phase = Phase.WAKING
                self._own[key] = self._woke
                if method == eras.INITIALIZE:
                    self._own[key] = self._initialized
                elif method == eras.DISCOVER and method not in self.known.openings:
                    self._own[key] = self._probed_too_late
                self._stand_in(entry, outage)
        for entry in list(self._queue):
            self._stand_in(entry, outage)

    def ask(self, request: Message, handle: Callable[[Message], None]) -> None:
        """Send it to the process under an id of our own, out of the client's sight."""
        key = next(self._ids)
        self._own[key] = handle
        self._write(messages.with_id(request, key))

    def open_regardless(self) -> None:
        """After `opening_refused`: let the process itself refuse the client's requests."""
        if self.phase is Phase.WAKING:
            self._open()

    # Inside.

    def _initialized(self, answer: Message) -> None:
        if not answer.result:
            self._ports.opening_refused(messages.failure_of(answer).message)
            return
        if not self._stood_in:
            self.ledger.lists = list(changes.changing_lists(answer))
        if initialize := self.ledger.opening.initialize:
            self._ports.served(initialize, answer)
        for entry in list(self._queue):
            if entry.message.method == eras.INITIALIZED:
                del self._queue[entry]
                self.ledger.close(entry)
        for message in self.ledger.opening.after_initialize():
            if message.key is None:
                self._write(message.line)
            else:
                self.ask(message, lambda _: None)
        self._wake(answer)

    def _probed_too_late(self, answer: Message) -> None:
        if answer.result:  # The process is now modern, and we have told the client that it is not.
            self._ports.opening_refused("")
        else:
            self._woke(answer)

    def _woke(self, answer: Message) -> None:
        if self.phase is not Phase.WAKING or self._initialized in self._own.values():
            return
        if initialize := self.ledger.opening.initialize:
            self.ask(initialize, self._initialized)  # We accepted it while the probe was out.
        else:
            self._wake(answer)

    def _wake(self, answer: Message) -> None:
        self.has_succeeded |= bool(answer.result)
        self._mark_up()  # First, so that what the owner asks goes ahead of the client's calls.
        self._open()

    def _open(self) -> None:
        self.phase = Phase.OPEN
        self.is_dozing = self._has_dozed = False
        queue, self._queue = self._queue, {}
        for entry in queue:
            self._send(entry)
        if self._interrupted:
            self._interrupted = self._lists_hidden = False
            self.ledger.announce_changes()

    def _stand_in(self, entry: Entry, outage: Outage) -> None:
        self._interrupted = True
        request = entry.message
        if request.method == eras.LISTEN and request.key is not None:
            self.ledger.acknowledge(entry)  # It stays in the queue, for the next process.
            return
        self._queue.pop(entry, None)
        if request.key is None:
            self.ledger.close(entry)
            return
        self._stood_in |= request.method in eras.OPENINGS
        self.ledger.close(entry, standin.answer(request, self._server, outage, self.known))

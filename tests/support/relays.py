"""Every part around one relay, for the state machines: a client, its connector and a server."""

import collections
import itertools
import json

from tray.protocol import eras, frames, messages
from tray.protocol.ports import Ports
from tray.protocol.recording import RECORDED
from tray.protocol.relay import Relay
from tray.protocol.standin import Outage

OFF = Outage("off")
engines = itertools.count()


def encoded(**members):
    return json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n"


class Process:
    def __init__(self):
        self.unread = collections.deque()
        self.working = []
        self.era = None
        self.question_ids = itertools.count()
        self.questions = {}


class Line(Ports):
    """One client, its connector, and its relay's ports."""

    def __init__(self, name, is_modern, known):
        self.name, self.is_modern, self.known = name, is_modern, known
        self.ids, self.tickets, self.tokens = (
            itertools.count(),
            itertools.count(1),
            itertools.count(),
        )
        self.held = {}
        self.open = {}
        self.acknowledged = collections.Counter()
        self.executed = collections.Counter()
        self.questions = []
        self.is_opened = is_modern
        self.new_engine()

    def new_engine(self):
        self.process = None
        self.wants_process = self.was_refused = False
        self.relay = Relay(self, "server", self.known, f"engine{next(engines)}")

    # The client and its connector.

    def write(self, **members):
        ticket, line = next(self.tickets), encoded(**members)
        self.held[ticket] = (frames.LOST, line)
        self.relay.from_connector(frames.LINE, ticket, line)

    def request(self, method, **params):
        key = next(self.ids)  # The same ids on both connections.
        params["token"] = f"{self.name}-{key}"
        if self.is_modern or method == eras.DISCOVER:
            params["_meta"] = {eras.VERSION_KEY: eras.MODERN_VERSION}
        self.open[key] = method
        self.write(id=key, method=method, params=params)

    def cancel(self, pick):
        if keys := [key for key, method in self.open.items() if method != eras.INITIALIZE]:
            key = keys[pick % len(keys)]
            del self.open[key]
            self.write(method=eras.CANCELLED, params={"requestId": key})

    def answer_a_question(self):
        if self.questions:
            question = self.questions.pop(0)
            self.write(id=question["id"], result=question["params"]["token"])

    def to_client(self, kind, ticket, line):
        if kind == frames.FORGET:
            self.held.pop(ticket, None)
        else:
            self.held[ticket] = (frames.KEPT, self.held[ticket][1])
        message = json.loads(line) if line else {"method": ""}
        if "method" not in message:
            method = self.open.pop(message["id"])  # Fails for a second answer, or one of ours.
            token = message.get("result", {}).get("token")
            assert token in (None, f"{self.name}-{message['id']}")
            self.is_opened |= method == eras.INITIALIZE and "result" in message
        elif message["method"] == eras.ACKNOWLEDGED:
            self.acknowledged[message["params"]["_meta"][eras.SUBSCRIPTION_KEY]] += 1
        elif "id" in message:
            self.questions.append(message)

    # The engine.

    def to_server(self, line):
        self.process.unread.append(line)

    def start_process(self):
        assert not self.process
        assert not self.wants_process
        self.wants_process = True

    def came_up(self):
        assert self.process

    def opening_refused(self, reason):
        self.was_refused = True

    def recall(self, request):
        if request.method in RECORDED:
            return messages.result(request.key, {"capabilities": {"tools": {}}})
        return None

    def start(self):
        if self.wants_process:
            self.wants_process, self.process = False, Process()
            self.relay.process_started()

    def lose(self, outage=None, knows_unread=False):
        unread = sum(map(len, self.process.unread)) if self.process and knows_unread else 0
        self.process, self.wants_process, self.was_refused = None, False, False
        self.relay.process_lost("lost", unread)
        self.relay.suspend(outage) if outage else self.relay.resume()

    # The server.

    @property
    def has_work(self):
        return self.wants_process or (
            self.process and (self.process.unread or self.process.working)
        )

    def work(self, steps, pick):
        self.start()
        for step in range(steps):
            if self.process and self.process.unread:
                self.read()
            if self.process and self.process.working and step:
                self.finish(pick)

    def say(self, **members):
        self.relay.from_server(messages.parse(encoded(**members)))
        if self.was_refused:
            self.lose()

    def read(self):
        process = self.process
        message = json.loads(process.unread.popleft())
        if "method" not in message:
            assert (
                process.questions.pop(message["id"]) == message.get("result") or "error" in message
            )
        elif "id" in message:
            era = "modern" if eras.VERSION_KEY in message["params"].get("_meta", {}) else "legacy"
            if message["method"] == eras.CALL_TOOL:
                assert process.era == era or (era == "modern" and not process.era)
                self.executed[message["params"]["token"]] += 1
            process.era = process.era or era
            if process.era != era:
                self.say(id=message["id"], error={"code": -32022, "message": "other era"})
            elif message["method"] == eras.LISTEN:
                meta = {eras.SUBSCRIPTION_KEY: message["id"]}
                self.say(method=eras.ACKNOWLEDGED, params={"notifications": {}, "_meta": meta})
            else:
                process.working.append(message)

    def finish(self, index):
        request = self.process.working.pop(index % len(self.process.working))
        result = {"token": request["params"].get("token"), "capabilities": {"tools": {}}}
        self.say(id=request["id"], result=result)

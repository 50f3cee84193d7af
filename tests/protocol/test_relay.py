"""Under any order of calls, cancels, crashes and switches, each request gets exactly one answer.

The machine plays every part around two relays: clients, connectors, processes and the engine.
"""

import collections
import itertools
import json

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tray.protocol import eras, frames, messages
from tray.protocol.ports import Ports
from tray.protocol.relay import Phase, Relay
from tray.protocol.standin import Known, Outage

OFF = Outage("off")
BROKEN = Outage("broken", keeps_lists=True, retries=True)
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

    def say(self, **members):
        self.relay.from_server(messages.parse(encoded(**members)))
        if self.was_refused:
            self.lose()

    def read(self):
        process = self.process
        message = json.loads(process.unread.popleft())
        if "method" not in message:
            assert process.questions.pop(message["id"]) == message["result"]
        elif "id" in message:
            era = "modern" if "_meta" in message["params"] else "legacy"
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


sides = st.sampled_from([0, 1])


class Relays(RuleBasedStateMachine):
    @initialize(modern=st.tuples(st.booleans(), st.booleans()))
    def connect(self, modern):
        known = Known()
        self.lines = [Line(name, era, known) for name, era in zip("ab", modern, strict=True)]
        self.is_on = True

    @rule(side=sides, pick=st.integers(0, 5))
    def request(self, side, pick):
        line = self.lines[side]
        if not line.is_opened:
            if eras.INITIALIZE not in line.open.values():
                line.request(eras.INITIALIZE)
            return
        housekeeping = (
            [eras.DISCOVER, eras.LISTEN] if line.is_modern else [eras.SET_LEVEL, eras.SUBSCRIBE]
        )
        line.request([*housekeeping, eras.LIST_TOOLS, *[eras.CALL_TOOL] * 3][pick], uri="a://b")

    @rule(side=sides, pick=st.integers(0, 9))
    def cancel(self, side, pick):
        line = self.lines[side]
        if keys := [key for key, method in line.open.items() if method != eras.INITIALIZE]:
            key = keys[pick % len(keys)]
            del line.open[key]
            line.write(method=eras.CANCELLED, params={"requestId": key})

    @rule(side=sides, steps=st.integers(1, 4), pick=st.integers(0, 9))
    def work(self, side, steps, pick):
        line = self.lines[side]
        line.start()
        for step in range(steps):
            if line.process and line.process.unread:
                line.read()
            if line.process and line.process.working and step:
                line.finish(pick)

    @rule(side=sides)
    def server_asks(self, side):
        line = self.lines[side]
        if line.process and line.process.era == "legacy":
            key, token = next(line.process.question_ids), next(line.tokens)
            line.process.questions[key] = token
            line.say(id=key, method="roots/list", params={"token": token})

    @rule(side=sides)
    def client_answers_however_late(self, side):
        line = self.lines[side]
        if line.questions:
            question = line.questions.pop(0)
            line.write(id=question["id"], result=question["params"]["token"])

    @rule(side=sides, outage=st.sampled_from([None, None, BROKEN]), knows_unread=st.booleans())
    def crash(self, side, outage, knows_unread):
        if self.lines[side].process:
            self.lines[side].lose(outage, knows_unread)

    @rule(side=sides)
    def patience_runs_out(self, side):
        line = self.lines[side]
        if line.process and not line.relay.is_up:
            line.relay.stop_waiting(Outage("slow", keeps_lists=True))

    @rule()
    def switch(self):
        self.is_on = not self.is_on
        for line in self.lines:
            line.lose(None if self.is_on else OFF)

    @rule()
    def engine_is_killed(self):
        for line in self.lines:
            line.new_engine()
            if not self.is_on:
                line.relay.suspend(OFF)
            line.relay.from_connector(frames.RESUME, 0, b"")
            for ticket, (kind, held) in list(line.held.items()):
                line.relay.from_connector(kind, ticket, held)

    @invariant()
    def nothing_happens_twice(self):
        for line in self.lines:
            assert set(line.executed.values()) <= {1}
            assert set(line.acknowledged.values()) <= {1}

    @invariant()
    def nothing_waits_without_a_process_on_its_way(self):
        for line in self.lines:
            if line.relay.phase is Phase.IDLE:
                assert set(line.open.values()) <= {eras.LISTEN}

    def teardown(self):
        """Given time and a working server, all is answered, and the next call works."""
        if not hasattr(self, "lines"):
            return
        if not self.is_on:
            self.switch()
        for side, line in enumerate(self.lines):
            for _ in range(3):
                last = len(line.executed)
                self.request(side, pick=5)
                while line.wants_process or (
                    line.process and (line.process.unread or line.process.working)
                ):
                    self.work(side, steps=2, pick=0)
            assert len(line.executed) == last + 1
            assert set(line.open.values()) <= {eras.LISTEN}
            assert all(line.acknowledged[key] for key in line.open)
            assert {kind for kind, _ in line.held.values()} <= {frames.KEPT}
            assert len(line.held) <= 3 + len(line.open)


TestRelays = Relays.TestCase
TestRelays.settings = settings(max_examples=300, stateful_step_count=60)

"""Under any order of calls, cancels, crashes and switches, each request gets exactly one answer.

The machine plays every part around two relays: clients, connectors, processes and the engine.
"""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.support.relays import OFF, Line
from tray.protocol import eras, frames
from tray.protocol.relay import Phase
from tray.protocol.standin import Known, Outage

BROKEN = Outage("broken", keeps_lists=True, retries=True)
sides = st.sampled_from([0, 1])


class Relays(RuleBasedStateMachine):
    @initialize(modern=st.tuples(st.booleans(), st.booleans()), is_recorded=st.booleans())
    def connect(self, modern, is_recorded):
        known = Known()
        self.lines = [Line(name, era, known) for name, era in zip("ab", modern, strict=True)]
        self.lines[0].relay.is_dozing = is_recorded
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
        self.lines[side].cancel(pick)

    @rule(side=sides, steps=st.integers(1, 4), pick=st.integers(0, 9))
    def work(self, side, steps, pick):
        self.lines[side].work(steps, pick)

    @rule(side=sides)
    def sleep(self, side):
        line = self.lines[side]
        if line.relay.is_up and not line.relay.ledger.is_busy:
            line.process = None
            line.relay.process_lost("asleep")
            line.relay.doze()

    @rule(side=sides)
    def start_behind(self, side):
        relay = self.lines[side].relay
        if relay.is_dozing and relay.ledger.opening.is_made:
            relay.resume()

    @rule(side=sides)
    def server_asks(self, side):
        line = self.lines[side]
        if line.process and line.process.era == "legacy":
            key, token = next(line.process.question_ids), next(line.tokens)
            line.process.questions[key] = token
            line.say(id=key, method="roots/list", params={"token": token})

    @rule(side=sides)
    def client_answers_however_late(self, side):
        self.lines[side].answer_a_question()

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
                while line.has_work:
                    self.work(side, steps=2, pick=0)
            assert len(line.executed) == last + 1
            assert set(line.open.values()) <= {eras.LISTEN}
            assert all(line.acknowledged[key] for key in line.open)
            assert {kind for kind, _ in line.held.values()} <= {frames.KEPT}
            assert len(line.held) <= 3 + len(line.open)


TestRelays = Relays.TestCase
TestRelays.settings = settings(max_examples=200, stateful_step_count=60)

"""The relays' state machine again, with both clients behind one shared process."""

import collections
import json

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.support.relays import OFF, Line
from tray.protocol import eras, frames, messages
from tray.protocol.sharing import Sharing
from tray.protocol.standin import Known


class Guest(Line):
    def __init__(self, name, machine):
        super().__init__(name, is_modern=False, known=machine.known)
        self.machine = machine
        self.is_seated = False
        self.subscribed = False

    def to_server(self, line):
        self.machine.sharing.from_guest(self, messages.parse(line), now=0)

    def came_up(self):
        pass

    def to_client(self, kind, ticket, line):
        message = json.loads(line) if line else {}
        if message.get("method") in (eras.PROGRESS, "elicitation/create"):
            assert message["params"]["about"].startswith(self.name)
        if message.get("method") == eras.PROGRESS:
            assert message["params"]["progressToken"] == "same"
        if message.get("method") == eras.RESOURCE_UPDATED:
            assert self.subscribed
        super().to_client(kind, ticket, line)


class Host(Line):
    def __init__(self, machine):
        super().__init__("host", is_modern=False, known=machine.known)
        self.machine = machine

    def to_client(self, kind, ticket, line):
        if line:
            self.machine.sharing.from_host(messages.parse(line), now=0)


sides = st.sampled_from([0, 1])


class Shared(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.known = Known()
        self.guests = [Guest(name, self) for name in "ab"]
        self.executed = collections.Counter()
        self.host = None
        self.new_host()

    def new_host(self):
        self.executed += self.host.executed if self.host else collections.Counter()
        self.host, self.mail = Host(self), collections.deque()
        self.sharing = Sharing(
            self.known,
            lambda it: self.mail.append((self.host, it)),
            lambda guest, it: self.mail.append((guest, it)),
        )
        self.sharing.open({"name": "shared"})

    @rule(steps=st.integers(1, 6))
    def deliver(self, steps):
        for guest in self.guests:
            if guest.wants_process:
                guest.wants_process, guest.is_seated = False, True
                self.sharing.join(guest)
                guest.relay.process_started()
        for _ in range(min(steps, len(self.mail))):
            to, message = self.mail.popleft()
            if to is self.host:
                to.relay.from_connector(frames.LINE, 0, message.line)
            elif to.is_seated:
                to.relay.from_server(message)

    @rule(
        side=sides, method=st.sampled_from([eras.SUBSCRIBE, eras.LIST_TOOLS, *[eras.CALL_TOOL] * 3])
    )
    def request(self, side, method):
        guest = self.guests[side]
        if not guest.is_opened:
            if not guest.open:
                guest.request(eras.INITIALIZE)
            return
        guest.subscribed |= method == eras.SUBSCRIBE
        guest.request(method, uri="a://b", _meta={"progressToken": "same"})

    @rule(side=sides, pick=st.integers(0, 9))
    def cancel(self, side, pick):
        self.guests[side].cancel(pick)

    @rule(steps=st.integers(1, 4), pick=st.integers(0, 9))
    def work(self, steps, pick):
        self.host.work(steps, pick)

    @rule(pick=st.integers(0, 9), asks=st.booleans())
    def server_speaks_of_a_call(self, pick, asks):
        process = self.host.process
        calls = [it for it in process.working if it["method"] == eras.CALL_TOOL] if process else []
        if not calls:
            return
        params = calls[pick % len(calls)]["params"]
        if asks:
            process.questions[key := next(process.question_ids)] = params["token"]
            about = {"token": params["token"], "about": params["token"]}
            self.host.say(id=key, method="elicitation/create", params=about)
        else:
            self.host.say(method=eras.PROGRESS, params=params["_meta"] | {"about": params["token"]})
            self.host.say(method=eras.RESOURCE_UPDATED, params={"uri": "a://b"})

    @rule(side=sides)
    def client_answers(self, side):
        self.guests[side].answer_a_question()

    @rule(knows_unread=st.booleans())
    def crash(self, knows_unread):
        if self.host.process:
            self.host.lose(None, knows_unread)

    @rule(side=sides, other_too=st.booleans())
    def off_and_on(self, side, other_too):
        for guest in self.guests if other_too else [self.guests[side]]:
            if guest.is_seated:
                guest.is_seated = False
                self.sharing.leave(guest, now=0)
                self.mail = collections.deque(it for it in self.mail if it[0] is not guest)
            guest.lose(OFF)
            guest.relay.resume()
        if other_too:
            self.new_host()

    @invariant()
    def nothing_happens_twice(self):
        assert set((self.executed + self.host.executed).values()) <= {1}

    def teardown(self):
        for side in (0, 1, 0, 1, 0, 1):
            last = len(self.host.executed)
            self.request(side, eras.CALL_TOOL)
            while self.mail or self.host.has_work or any(it.wants_process for it in self.guests):
                self.deliver(steps=6)
                self.work(steps=2, pick=0)
        assert len(self.host.executed) == last + 1
        assert [guest.open for guest in self.guests] == [{}, {}]


TestShared = Shared.TestCase
TestShared.settings = settings(max_examples=150, stateful_step_count=60)

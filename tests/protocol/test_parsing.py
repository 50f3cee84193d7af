import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.protocol import frames, messages
from tray.protocol.lines import LineSplitter, Overlong
from tray.protocol.ports import Ports
from tray.protocol.relay import Relay
from tray.protocol.standin import Known

cuts = st.lists(st.integers(0, 300))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters(codec=None)),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)
ids = st.integers() | st.text(max_size=8)


def pieces(data, at):
    edges = [0, *sorted(at), len(data) + 300]
    return [piece for a, b in itertools.pairwise(edges) if (piece := data[a:b])]


@given(st.lists(st.binary(max_size=40).map(lambda it: it.replace(b"\n", b"") + b"\n")), cuts)
def test_lines_do_not_depend_on_how_they_arrive(lines, at):
    splitter = LineSplitter(limit=20, ends=4)
    found = [line for piece in pieces(b"".join(lines), at) for line in splitter.feed(piece)]
    assert found == [line if len(line) <= 20 else line[:4] + line[-4:] for line in lines]
    assert [isinstance(line, Overlong) for line in found] == [len(line) > 20 for line in lines]


@given(
    st.lists(st.tuples(st.integers(0, 255), st.integers(0, 2**40), st.binary(max_size=40))), cuts
)
def test_frames_do_not_depend_on_how_they_arrive(sent, at):
    data = b"".join(part for frame in sent for part in frames.encode(*frame))
    splitter = frames.FrameSplitter()
    assert [frame for piece in pieces(data, at) for frame in splitter.feed(piece)] == sent


def test_a_greeting_keeps_names_that_are_not_utf8():
    sent = frames.Greeting("0.10.0", "notes", "/caf\udce9", {"A": "", "B": "x=\udcff\n"})
    assert vars(frames.Greeting.decode(sent.encode())) == vars(sent)
    assert sent.is_newer_than("0.9.1")
    assert not sent.is_newer_than("0.10.0")


@given(ids, values, st.permutations(["jsonrpc", "id", "result"]), st.text(max_size=20))
def test_an_answer_is_found_whole_behind_any_fragment(key, result, order, fragment):
    members = {"jsonrpc": "2.0", "id": key, "result": result}
    line = json.dumps({name: members[name] for name in order}).encode() + b"\n"
    assert messages.parse(line).key == key
    found, junk = messages.salvage(fragment.encode() + line)
    assert ([it.line for it in found], junk) == ([line], fragment.encode() + b"\n")


@given(st.binary() | values.map(lambda it: json.dumps(it).encode()))
def test_other_text_is_no_message(line):
    assert (messages.parse(line), messages.parse_batch(line)) == (None, [])


def test_deep_nesting_is_junk_and_no_crash():
    line = b'{"jsonrpc":"2.0","id":1,"result":' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    assert (messages.parse(line), messages.salvage(line)[0]) == (None, [])


@pytest.mark.parametrize(
    ("ends", "envelope"),
    [
        (b'{"jsonrpc":"2.0","id":7,"result":{"id":1,"text":"xx"}}\n', (7, True)),
        (b'{"result":{"id":1,"text":"xx"},"jsonrpc":"2.0","id":"a\\"b"}\n', ('a"b', True)),
        (b'{"method":"tools/call","params":{"xx":1},"jsonrpc":"2.0","id":7}\n', (7, False)),
        (b'{"jsonrpc":"2.0","method":"notifications/x","params":{"xx":1,"id":7}}\n', (None, False)),
        (b"xxxx\n", (None, False)),
    ],
)
def test_the_ends_of_an_overlong_message_tell_whose_it_is(ends, envelope):
    assert messages.overlong_envelope(ends) == envelope


def test_an_answer_with_a_null_method_is_an_answer():
    answer = messages.parse(b'{"jsonrpc":"2.0","id":1,"method":null,"result":{}}\n')
    assert (answer.key, answer.method) == (1, "")


def test_a_restored_subscription_counts():
    relay = Relay(Ports(lambda *frame: None), "server", Known(), prefix="")
    relay.from_connector(
        frames.KEPT, 1, messages.request(1, "resources/subscribe", {"uri": "a://b"}).line
    )
    assert relay.ledger.has_subscriptions

from hypothesis import given
from hypothesis import strategies as st

from tray.protocol import eras, messages
from tray.protocol.streams import WAITING_BYTES, Streams

KEYS = st.sampled_from([0, 1, "1", "a"])
ACTS = ["call", "list", "lose", "cancel", "answer", "progress", "log", "ask", "change", "flip"]


@given(st.lists(st.tuples(st.sampled_from(ACTS), KEYS), max_size=60))
def test_each_message_rides_once_on_an_open_stream_and_the_right_one(steps):
    open_, is_standalone_open, owed, sent = {}, False, [], []

    def send(stream, message):
        assert is_standalone_open if stream is None else stream in open_
        calls = [key for key, it in open_.items() if it.method == eras.CALL_TOOL]
        token = eras.params_of(message).progress_token
        if not message.method:
            assert stream == message.key
            del open_[stream]
            return
        if token in [repr(key) for key in open_]:
            assert repr(stream) == token
        elif message.method in (eras.LOG_MESSAGE, eras.LIST_ROOTS) and calls:
            assert stream == calls[-1]
        elif is_standalone_open:
            assert stream is None
        sent.append(message)

    streams = Streams(send)
    for number, (act, key) in enumerate(steps):
        if act in ("call", "list") and key not in open_:
            method = eras.CALL_TOOL if act == "call" else eras.LIST_TOOLS
            open_[key] = messages.request(key, method, {"_meta": {"progressToken": repr(key)}})
            streams.from_client(open_[key])
        elif act == "lose":
            streams.lose(open_.pop(key, None) or messages.request(key, eras.PING, {}))
        elif act == "cancel":
            streams.from_client(messages.notification(eras.CANCELLED, {"requestId": key}))
        elif act == "answer":
            streams.from_server(messages.result(key, {}))
        elif act == "flip":
            is_standalone_open = not is_standalone_open
            streams.set_standalone(is_standalone_open)
        elif message := {
            "progress": messages.notification(eras.PROGRESS, {"progressToken": repr(key)}),
            "log": messages.notification(eras.LOG_MESSAGE, {"data": number}),
            "ask": messages.request(number, eras.LIST_ROOTS, {}),
            "change": messages.notification(eras.TOOLS_CHANGED),
        }.get(act):
            owed.append(message)
            streams.from_server(message)
        assert act not in ("cancel", "answer") or key not in open_
        assert sent == owed or not (open_ or is_standalone_open)
    streams.fail_all("It is over.")
    assert not open_


def test_what_waits_for_a_stream_is_bounded_and_keeps_the_newest():
    sent = []
    streams = Streams(lambda stream, message: sent.append(message))
    logs = [messages.notification(eras.LOG_MESSAGE, [it, "x" * 10**5]) for it in range(30)]
    for log in logs:
        streams.from_server(log)
    streams.set_standalone(True)
    assert sent == logs[-(WAITING_BYTES // len(logs[-1].line)) :]

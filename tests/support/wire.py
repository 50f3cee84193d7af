"""A client on the raw wire. It fails the test on any line that is not JSON-RPC in UTF-8."""

import contextlib
import itertools
import json
import queue
import subprocess
import threading

#: No test should ever wait this long, even on a busy machine.
PATIENCE = 30
ERAS = ["legacy", "modern"]


def text_of(answer):
    """The text of a tool's result, or the message of an error."""
    if "error" in answer:
        return answer["error"]["message"]
    return answer["result"]["content"][0]["text"]


def is_failure(answer):
    return "error" in answer or answer["result"].get("isError", False)


class WireClient:
    def __init__(self, command, era="legacy", client="wire", opened=True, **options):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )
        self.era = era
        self.info = {"name": client, "version": "1"}
        #: Every line received, and the messages that nothing has asked for yet.
        self.lines = []
        self.inbox = []
        #: Clear it to stop reading.
        self.reading = threading.Event()
        self.reading.set()
        self._opens = opened
        self._ids = itertools.count(1)
        self._arrived = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        if self._opens:
            self.opening = self.open()
        return self

    def __exit__(self, *_):
        self.reading.set()
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()

    def open(self):
        if self.era == "legacy":
            answer = self.answer(self.send_initialize())
            self.notify("notifications/initialized")
            return answer
        answer = self.request("server/discover")
        if "result" in answer:
            self.listen = self.send(
                "subscriptions/listen", notifications={"toolsListChanged": True}
            )
            self.expect("notifications/subscriptions/acknowledged")
            return answer
        self.era = "legacy"
        return self.open()

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def write_message(self, **members):
        self.write(json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n")

    def notify(self, method, **params):
        self.write_message(method=method, params=params)

    def send(self, method, **params):
        """Returns the id."""
        if self.era == "modern":
            params["_meta"] = params.get("_meta", {}) | {
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": self.info,
            }
        key = next(self._ids)
        self.write_message(id=key, method=method, params=params)
        return key

    def send_initialize(self):
        self.era = "legacy"
        return self.send(
            "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=self.info
        )

    def send_call(self, tool, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments)

    def request(self, method, **params):
        return self.answer(self.send(method, **params))

    def call(self, tool, **arguments):
        """The text of a call that must succeed."""
        answer = self.answer(self.send_call(tool, **arguments))
        assert not is_failure(answer), answer
        return text_of(answer)

    def refusal(self, tool="echo", **arguments):
        """The text of a call that must fail."""
        answer = self.answer(self.send_call(tool, **arguments))
        assert is_failure(answer), answer
        return text_of(answer)

    def whoami(self):
        return json.loads(self.call("whoami"))

    def tools(self):
        names, params = [], {}
        while True:
            page = self.request("tools/list", **params)["result"]
            names += [tool["name"] for tool in page["tools"]]
            if "nextCursor" not in page:
                return names
            params = {"cursor": page["nextCursor"]}

    def answer(self, key):
        return self.take(lambda it: "method" not in it and "id" in it and it["id"] == key)

    def expect(self, method):
        return self.take(lambda it: "method" in it and it["method"] == method)

    def take(self, matches):
        checked = 0
        while True:
            for index in range(checked, len(self.inbox)):
                if matches(self.inbox[index]):
                    return self.inbox.pop(index)
            checked = len(self.inbox)
            line = self._arrived.get(timeout=2 * PATIENCE)
            assert line, "the connector has closed its output"
            self.lines.append(line)
            message = json.loads(line.decode())
            members = message if isinstance(message, list) else [message]
            assert all(member["jsonrpc"] == "2.0" for member in members)
            self.inbox.append(message)

    def _read(self):
        with self.process.stdout as output:
            for line in output:
                self._arrived.put(line)
                self.reading.wait()
        self._arrived.put(b"")

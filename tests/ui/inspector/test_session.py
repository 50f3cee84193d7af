"""A session with a server that breaks the protocol, in ways that the SDK's servers cannot."""

import queue
import sys

import pytest

from tests.support.app import PATIENCE
from tray.ui.inspector.offers import Kind, Offer
from tray.ui.inspector.reports import Call, Ended, Ending, Era, Listed
from tray.ui.inspector.session import Session

ROGUE = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    if request["method"] == "server/discover":
        assert request["id"] == "probe", "the early probe must be the only one"
        error = {"code": -32601, "message": "No such method"}
        print(json.dumps({"jsonrpc": "2.0", "id": "probe", "error": error}), flush=True)
        continue
    result = {
        "initialize": {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "serverInfo": {"name": "rogue", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "schemaless"}], "nextCursor": "again"},
        "odd": {"content": [{"type": "hologram"}]},
        "deep": {"content": json.loads("[" * 300 + "]" * 300)},
    }[request.get("params", {}).get("name") or request["method"]]
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.fixture
def rogue():
    reports = queue.SimpleQueue()

    def heard(kind):
        while not isinstance(report := reports.get(timeout=PATIENCE), kind):
            pass
        return report

    def call(name):
        session.send(Call(Offer(Kind.TOOL, name), {}))
        return heard(Call).outcome

    session = Session([sys.executable, "-I", "-c", ROGUE], Era.AUTO, reports.put)
    while (listing := heard(Listed)).kind is not Kind.TOOL:
        pass
    yield listing, call, heard
    session.close()


def test_a_malformed_and_endless_list_still_shows_its_tools(rogue):
    listing, _, _ = rogue
    assert {tool.name for tool in listing.offers} == {"schemaless"}
    assert "goes on too long" in listing.remark


def test_a_result_that_breaks_the_protocol_is_shown_with_a_remark(rogue):
    _, call, _ = rogue
    outcome = call("odd")
    assert outcome.body == {"content": [{"type": "hologram"}]}
    assert "breaks MCP at content.0" in outcome.remark


def test_every_call_gets_an_outcome(rogue):
    _, call, heard = rogue
    assert "nested too deeply" in call("deep").remark
    assert call("crash").remark == "The connection closed before the server answered."
    assert "closed" in heard(Ended).sentence
    assert call("odd").ending is Ending.FAILED

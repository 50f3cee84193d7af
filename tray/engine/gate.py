"""The tool rules and the pause, applied to all that one client sends."""

from functools import partial
from typing import TYPE_CHECKING

import msgspec

from tray.catalog.tool_rules import Mode
from tray.engine.calls import outcome_of
from tray.protocol import eras, tool_calls
from tray.protocol.messages import Id, Message
from tray.protocol.ports import HOLD, Hold
from tray.timeline.calls import Outcome

if TYPE_CHECKING:
    from tray.engine.visit import Visit

PAUSED = "All servers are paused in MCP Tray. Choose “Resume” in its menu or its window."
AMBIGUOUS = "That message can be read in more than one way, so MCP Tray did not pass it on."


class Gate:
    def __init__(self, visit: "Visit") -> None:
        self._visit = visit
        self._server = visit.server
        self._approvals = visit.server.approvals
        #: By the call's id: the number of its question.
        self._asking: dict[Id | None, int] = {}
        self._allowed: set[Id | None] = set()
        #: An allowed call to which the server answered with questions. Its repeat is the same call.
        self._continued: tuple[str, bytes] | None = None
        #: While changes are held: whether we have seen, or are asking for, this process's tools.
        self._has_listed = self._is_listing = False

    def screen(self, message: Message) -> str | Hold:
        is_work = message.method == eras.CALL_TOOL or (
            message.key is not None and message.method and message.method not in eras.HOUSEKEEPING
        )
        if is_work and self._approvals.is_paused:
            return PAUSED
        if not self._server.tools.rules.restrict:
            return ""
        if tool_calls.is_ambiguous(message):
            return AMBIGUOUS
        if message.method != eras.CALL_TOOL:
            return ""
        if not (call := tool_calls.call_in(message)):
            return AMBIGUOUS
        refusal = self._refusal(call[0])
        if refusal or self._server.tools.rules.mode(call[0]) is Mode.ALLOW:
            return refusal
        return self._ask(message, call)

    def last_check(self, call: Message) -> str | Hold:
        """Much can change while a call waits for a process, and the process may have new tools."""
        rules = self._server.tools.rules
        if self._approvals.is_paused:
            return PAUSED
        if not rules.restrict or not (called := tool_calls.call_in(call)):
            return ""
        if (refusal := self._refusal(called[0])) or not rules.holds_changes or self._has_listed:
            return refusal
        if not self._is_listing:
            self._is_listing = True
            self._list(tool_calls.PAGES)
        return HOLD

    def distrust_tools(self) -> None:
        self._has_listed = False

    def process_lost(self) -> None:
        self._has_listed = self._is_listing = False

    def _list(self, pages_left: int, **params: object) -> None:
        relay = self._visit.relay
        request = relay.ledger.opening.request(eras.LIST_TOOLS, **params)

        def listed(answer: Message) -> None:
            self._visit.listed_unasked(request, answer)
            if (cursor := tool_calls.next_cursor(answer)) and pages_left:
                self._list(pages_left - 1, cursor=cursor)
            else:
                self._has_listed, self._is_listing = True, False
                relay.send_held()

        relay.ask(request, listed)

    def finished(self, request: Message, answer: Message | None) -> None:
        if (number := self._asking.pop(request.key, None)) is not None:
            self._approvals.withdraw(number)
        if request.key in self._allowed:
            self._allowed.remove(request.key)
            if outcome_of(answer) is Outcome.ASKED_BACK:
                self._continued = tool_calls.call_in(request)

    def close(self) -> None:
        for number in self._asking.values():
            self._approvals.withdraw(number)

    def _refusal(self, tool: str) -> str:
        rules, where = self._server.tools.rules, f"on the Tools tab of “{self._server.label}”"
        if rules.is_held(tool):
            return f"The tool “{tool}” has changed, and waits for approval in MCP Tray, {where}."
        is_unknown = rules.have_list and tool not in rules.seen and tool not in rules.modes
        if rules.mode(tool) is Mode.OFF and is_unknown:
            return f"“{self._server.label}” has never listed a tool called “{tool}”."
        if rules.mode(tool) is Mode.OFF:
            return f"The tool “{tool}” is switched off in MCP Tray, {where}."
        return ""

    def _ask(self, request: Message, call: tuple[str, bytes]) -> str | Hold:
        tool, arguments = call
        if request.key is None:
            return AMBIGUOUS  # It has no id, so it could be told of no decision.
        if self._visit.relay.outage and not self._visit.relay.outage.retries:
            return self._visit.relay.outage.sentence
        if call == self._continued and eras.params_of(request).continues:
            self._continued = None
            self._allowed.add(request.key)
            return ""
        if obstacle := self._approvals.obstacle(arguments):
            return _unpermitted(tool, obstacle)
        shown = self._server.journal.writer.masked(msgspec.json.format(arguments))
        self._asking[request.key] = self._approvals.ask(
            self._server.name,
            self._visit.kind.title,
            tool,
            shown.decode(errors="replace"),
            partial(self._decide, request.key, tool),
        )
        return HOLD

    def _decide(self, key: Id, tool: str, obstacle: str) -> None:
        del self._asking[key]
        # The pause or the rules may have changed while it waited.
        refusal = PAUSED if self._approvals.is_paused else self._refusal(tool)
        if not (refusal := _unpermitted(tool, obstacle) if obstacle else refusal):
            self._allowed.add(key)
        self._visit.relay.release(key, refusal)


def _unpermitted(tool: str, obstacle: str) -> str:
    return f"The tool “{tool}” needs the user's permission in MCP Tray, but {obstacle}"

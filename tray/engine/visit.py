"""One client's time with a server, whether it has a process of its own or shares one."""

import abc
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from tray.control.status import Diagnosis, State, Use
from tray.engine.calls import CallLog
from tray.engine.client_kinds import ClientKind, client_kind
from tray.engine.gate import Gate
from tray.engine.launch import Origin
from tray.engine.shown_tools import ShownTools
from tray.protocol import eras, messages, tool_calls
from tray.protocol.ledger import Deliver
from tray.protocol.messages import Message
from tray.protocol.ports import Hold, Ports
from tray.protocol.relay import Relay
from tray.protocol.standin import Outage

if TYPE_CHECKING:
    from tray.engine.server import Server

#: How often we list on a server's word, with no request of the client's in between.
RELISTINGS = 6
#: Starts the ids that this engine makes up.
_PREFIX = f"mcp-tray-{os.urandom(3).hex()}"


class Visit(Ports, abc.ABC):
    def __init__(
        self, server: "Server", origin: Origin, deliver: Deliver, hang_up: Callable[[], None]
    ) -> None:
        super().__init__(deliver)
        self.server = server
        self.origin = origin
        self.hang_up = hang_up
        self.relay = Relay(self, server.name, server.known, _PREFIX)
        self.diagnosis: Diagnosis | None = None
        self.up_since: float | None = None
        #: It serves the engine itself: no rules apply, and its requests stay off the timeline.
        self.is_internal = False
        self.gate = Gate(self)
        self._shown = ShownTools()
        self._relistings = 0
        #: The first page of tools, before any was hidden.
        self._all_tools: Message | None = None
        self._calls = CallLog(server.journal, server.bodies)

    @property
    def kind(self) -> ClientKind:
        return client_kind(self.relay.ledger.opening.client)

    @property
    @abc.abstractmethod
    def state(self) -> State: ...

    @property
    @abc.abstractmethod
    def pid(self) -> int | None: ...

    @property
    @abc.abstractmethod
    def is_slow(self) -> bool:
        """Its process has been starting for longer than a client waits."""

    @abc.abstractmethod
    def stop(self, why: str) -> None:
        """Let go of the process. `why` follows "because"."""

    def hold_output(self, hold: bool) -> None:
        """While the client is not reading. A process that serves others too cannot wait."""

    def restart(self, why: str, outage: Outage | None = None) -> None:
        """Without an outage, a new process follows."""
        self.stop(why)
        self.diagnosis = None
        self.relay.is_dozing = False
        if outage:
            self.relay.suspend(outage)
        else:
            self.relay.resume()

    @property
    def must_reopen(self) -> bool:
        return self.kind.ignores_changes and self._shown.are_outdated

    def use(self) -> Use:
        return Use(
            self.relay.ledger.opening.client,
            self.kind.title,
            self.state,
            self.pid,
            must_reopen=self.must_reopen,
            folder=messages.printable(self.origin.cwd),
        )

    def stopped_sentence(self, why: str) -> str:
        return f"“{self.server.label}” was stopped during this call, because {why}."

    def look_at_tools_again(self) -> None:
        """For a client that will not do so by itself."""
        if self.kind.ignores_changes and self._shown.exist and self.may_list_again():
            request = self.relay.ledger.opening.request(eras.LIST_TOOLS)
            self.relay.ask(request, partial(self.listed_unasked, request))

    def may_list_again(self) -> bool:
        """Some servers announce a change after every list, and would keep us listing for ever."""
        self._relistings += 1
        return self._relistings <= RELISTINGS

    def listed_unasked(self, request: Message, answer: Message) -> None:
        if _is_first_page_of_tools(request):
            self._compare_tools(answer)

    def rules_changed(self) -> None:
        self.relay.ledger.announce_changes()
        if self._all_tools:
            self._compare_tools(self._all_tools)

    # The relay's ports.

    def screen(self, message: Message) -> str | Hold:
        return "" if self.is_internal else self.gate.screen(message)

    def present(self, request: Message, answer: Message) -> Message:
        if request.method != eras.LIST_TOOLS:
            return answer
        if _is_first_page_of_tools(request) and not self.relay.outage:
            self._all_tools = answer
        return self._permitted(answer)

    def came_up(self) -> None:
        self._relistings = 0
        self.look_at_tools_again()

    def asked(self, request: Message) -> None:
        self._relistings = 0
        if not self.is_internal:
            self._calls.asked(request)

    def finished(self, request: Message, answer: Message | None) -> None:
        self.gate.finished(request, answer)
        self._calls.finished(self.kind.title, request, answer)
        if answer and _is_first_page_of_tools(request):
            self._shown.note_shown(answer)

    def served(self, request: Message, answer: Message) -> None:
        if _is_first_page_of_tools(request):
            self._compare_tools(answer)
        elif request.method == eras.CALL_TOOL and not self.is_internal:
            self.server.count_call(request)

    def _permitted(self, tools: Message) -> Message:
        rules = self.server.tools.rules
        is_free = self.is_internal or not rules.restrict
        return tools if is_free else tool_calls.showing_only(tools, rules.shows)

    def _compare_tools(self, answer: Message) -> None:
        self._all_tools = answer
        self._shown.compare(self._permitted(answer))
        self.server.changed()


def _is_first_page_of_tools(request: Message) -> bool:
    return request.method == eras.LIST_TOOLS and eras.params_of(request).cursor is None

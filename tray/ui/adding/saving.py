"""Saving drafts one after another, each into the ticked clients, and saying what came of it.

It does not go with the dialog: a server that was saved as the dialog closed must still reach its
clients, and the user must hear of it.
"""

from collections import deque
from functools import partial

import msgspec
from PySide6.QtCore import QObject, Signal

from tray.catalog.definition import Definition
from tray.control.adding import CANCELLED, CancelAdding, SaveDraft
from tray.control.clients import Listing, Outcome, Problem, Register
from tray.control.status import spoken_list
from tray.sources.drafts import Answers, Draft
from tray.ui.clients.troubles import named
from tray.ui.engine import EngineLink


class Report(msgspec.Struct):
    """Each dict is a set that keeps its order."""

    saved: list[Definition] = []
    clients: dict[str, None] = {}
    notices: dict[str, None] = {}
    failures: dict[str, None] = {}
    #: The first file that was left alone.
    problem: Problem | None = None

    @property
    def text(self) -> str:
        where = f" to {spoken_list(list(self.clients))}" if self.clients else ""
        lead = f"Added {named([each.label for each in self.saved])}{where}."
        return "\n".join([" ".join([lead, *self.notices]), *self.failures])


class Saving(QObject):
    #: The draft of this number is being saved, and this share of them is done.
    began = Signal(int, float)
    saved = Signal(int)
    #: The number of the draft that it stopped at, and why. No reason: the user stopped it.
    halted = Signal(int, str)
    #: With the `Report`, whether or not it halted.
    ended = Signal(object)

    def __init__(
        self,
        link: EngineLink,
        ticket: str,
        chosen: dict[int, tuple[Draft, Answers]],
        listings: list[Listing],
    ) -> None:
        super().__init__(link)
        self._link, self._ticket, self._listings = link, ticket, listings
        self._waiting = deque(chosen.items())
        self._total = len(chosen)
        self._is_stopped = False
        self._report = Report()

    def save_next(self) -> None:
        if not self._waiting:
            self._end()
            return
        number, (draft, answers) = self._waiting.popleft()
        if self._is_stopped:
            self._halt(number, CANCELLED)
            return
        self.began.emit(number, len(self._report.saved) / self._total)
        request = SaveDraft(self._ticket, draft, answers)
        self._link.ask(request, partial(self._saved, number), partial(self._halt, number))

    def stop(self) -> None:
        self._is_stopped = True
        self._link.ask(CancelAdding(self._ticket))

    def _saved(self, number: int, definition: Definition) -> None:
        self._report.saved.append(definition)
        self.saved.emit(number)
        self._register(definition.name, self._listings)

    def _register(self, name: str, listings: list[Listing]) -> None:
        if not listings:
            self.save_next()
            return
        listing, *rest = listings
        report = self._report

        def refused(why: str) -> None:
            report.failures[f"Not added to {listing.title}: {why}"] = None
            self._register(name, rest)

        def answered(outcome: Outcome) -> None:
            if outcome.refused:
                report.problem = report.problem or outcome.refused
                refused(outcome.refused.sentence)
                return
            report.clients[listing.title] = None
            report.notices |= dict.fromkeys(outcome.sentences)
            self._register(name, rest)

        self._link.ask(
            Register(name, listing.place, listing.servers.get(name, "")), answered, refused
        )

    def _halt(self, number: int, why: str) -> None:
        self.halted.emit(number, "" if why == CANCELLED else why)
        self._end()

    def _end(self) -> None:
        self.ended.emit(self._report)
        self.deleteLater()

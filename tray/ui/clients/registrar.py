"""Adding a server to a place or taking it out, and saying what came of it."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Signal

from tray.control.clients import Listing, Outcome, Place, Problem, Register, Unregister
from tray.control.importing import AskSharing, RegisterForEveryone, Sharing
from tray.ui.clients.directory import Directory
from tray.ui.clients.sharing import THIS_COMPUTER, SharingDialog
from tray.ui.clients.troubles import done_text, ways_on
from tray.ui.engine import EngineLink
from tray.ui.widgets import Banner, Button

Change = Register | RegisterForEveryone | Unregister


def _is_project_file(place: Place) -> bool:
    return bool(place.project) and not place.local


def _done(request: Change) -> str:
    if isinstance(request, Unregister):
        return f"Removed {request.name}."
    if isinstance(request, RegisterForEveryone):
        return f"Added {request.name} for everyone. Commit the project's file to share it."
    if _is_project_file(request.place):
        return f"Added {request.name}. {THIS_COMPUTER}"
    return f"Added {request.name}{' for you alone' if request.place.local else ''}."


class Registrar(Banner):
    #: It has something new to say.
    answered = Signal()

    def __init__(self, link: EngineLink) -> None:
        super().__init__(closable=True)
        self._link = link
        self._directory = Directory.of(link)
        #: The faulty file that it speaks of.
        self._faulty = ""
        self._directory.changed.connect(self._hide_if_mended)

    def flip(self, name: str, listing: Listing) -> None:
        if name in listing.servers:
            self._send(Unregister(name, listing.place))
        else:
            self.add(name, listing.place)

    def add(self, name: str, place: Place) -> None:
        request = Register(name, place)
        if _is_project_file(place):
            self._link.ask(AskSharing(name, place), partial(self._share, request))
        else:
            self._send(request)

    def _share(self, request: Register, sharing: Sharing) -> None:
        if sharing.team:
            SharingDialog(self, request, sharing, self._send).open()
        else:
            self._send(request)

    def _send(self, request: Change) -> None:
        self.hide()
        self._link.ask(request, partial(self._answered, request))

    def _answered(self, request: Change, outcome: Outcome) -> None:
        problem, holder = outcome.refused, self.parentWidget()
        self._faulty = problem.path if problem and self._is_faulty(problem.path) else ""
        if not problem:
            self.say(done_text(_done(request), outcome), "good")
        elif holder and holder.isVisible():
            buttons = [*self._retries(request, problem), *ways_on(self._link, problem)]
            self.say(problem.sentence, "warning", *buttons)
        else:  # The user has moved on, but must still hear of a failure.
            self._directory.refused.emit(problem)
        self.answered.emit()

    def _is_faulty(self, path: str) -> bool:
        return any(it.path == path and it.problem for it in self._directory.listings.values())

    def _hide_if_mended(self) -> None:
        if self._faulty and not self._is_faulty(self._faulty):
            self.hide()

    def _retries(self, request: Change, problem: Problem) -> list[Button]:
        retries: dict[str, Change] = {}
        if problem.other_name and not isinstance(request, Unregister):
            retries[f"Add as “{problem.other_name}”"] = replace(request, entry=problem.other_name)
        if problem.repairable and not isinstance(request, Unregister):
            retries["Repair and add"] = replace(request, repair=True)
        return [Button(text, partial(self._send, it), "accent") for text, it in retries.items()]

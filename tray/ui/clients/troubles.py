"""What is wrong with a client's file, and the ways on from there."""

from tray.control.clients import AcceptLoss, Listing, Outcome, Place, Problem, Recover
from tray.control.status import spoken_list
from tray.ui.clients.directory import Directory
from tray.ui.clients.editors import open_button
from tray.ui.clients.standing import place_title
from tray.ui.engine import EngineLink
from tray.ui.widgets import Banner, Button
from tray.ui.words import counted

#: More than this are counted instead.
MOST_NAMES = 6

_RECOVER = {
    "broken": "Use last good version",
    "emptied": "Put them back",
    "reverted": "Make it again",
}


def named(names: list[str]) -> str:
    return spoken_list(names) if len(names) <= MOST_NAMES else counted(len(names))


def done_text(lead: str, outcome: Outcome) -> str:
    return " ".join(filter(None, [lead, *outcome.sentences]))


def ways_on(link: EngineLink, problem: Problem) -> list[Button]:
    """The buttons that every refusal has."""
    listings = Directory.of(link).listings.values()
    lost = (each for each in listings if each.path == problem.path and each.loss)
    return [*_recovery(link, next(lost, None)), open_button(link, problem.path, problem.line)]


def _recovery(link: EngineLink, listing: Listing | None) -> list[Button]:
    if not (listing and listing.loss):
        return []
    place = listing.place
    return [Button(_RECOVER[listing.loss.kind], lambda: _recover(link, place), "accent")]


def _recover(link: EngineLink, place: Place) -> None:
    directory = Directory.of(link)

    def answered(outcome: Outcome) -> None:
        if problem := outcome.refused:
            directory.refused.emit(problem)
        else:
            link.told.emit(done_text("The file has its servers back.", outcome))

    link.ask(Recover(place), answered)


class TroubleBanner(Banner):
    """Shown for as long as a listing has a problem or a loss."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._shown: object = None

    def show_listing(self, listing: Listing) -> None:
        link, problem, loss = self._link, listing.problem, listing.loss
        if (problem, loss) == self._shown:
            return
        self._shown = (problem, loss)
        if not (cause := problem or loss):
            self.say("")
            return
        text = cause.sentence
        if listing.title not in text:
            text = f"{place_title(listing.title, listing.place)}: {text}"
        buttons = _recovery(link, listing)
        buttons.append(open_button(link, listing.path, problem.line if problem else 0))
        if loss:
            if loss.kind != "reverted":
                text += f" The last good version has {named(list(loss.names))}."
            buttons.append(Button("Leave it", lambda: link.ask(AcceptLoss(listing.place)), "quiet"))
        self.say(text, "warning", *buttons)

"""How a place, and a server in it, read. Decided once for the Clients page and the Overview."""

from pathlib import PurePath
from typing import NamedTuple

from tray.control.clients import Listing, Place
from tray.control.importing import Candidate, Offer
from tray.control.status import ServerStatus, State, Use
from tray.ui.widgets import Tone
from tray.ui.words import counted

#: The best-known clients come first, and are listed even where they were not found.
ALWAYS_OFFERED = ("claude-desktop", "claude-code", "cursor")
_ICONS = {
    "claude-desktop": "chat",
    "lm-studio": "chat",
    "claude-code": "terminal",
    "codex": "terminal",
    "gemini": "terminal",
}
_NOT_SERVING: dict[State, tuple[str, Tone]] = {
    State.OFF: (", but switched off", ""),
    State.FAILED: (", but not working", "danger"),
}


class Standing(NamedTuple):
    text: str
    tone: Tone = ""
    #: False where the text says no more than an empty box, or the place's own standing, does.
    is_news: bool = True


def client_icon(place: Place) -> str:
    return _ICONS.get(place.client, "code")


def folder_name(folder: str) -> str:
    return PurePath(folder).name or folder


def place_title(title: str, place: Place) -> str:
    if not place.project:
        return title
    return f"{title} in {folder_name(place.project)}{' (only me)' if place.local else ''}"


def importable(offer: Offer | None) -> list[Candidate]:
    """Without remote servers, which work as they are and are imported only on request."""
    return [it for it in offer.candidates if it.server and not it.is_remote] if offer else []


def is_present(listing: Listing) -> bool:
    return any((listing.installed, listing.servers, listing.waiting, listing.problem, listing.loss))


def is_usual(listing: Listing) -> bool:
    return is_present(listing) or listing.place.client in ALWAYS_OFFERED


def _fault(listing: Listing) -> str:
    if listing.problem:
        return "Its file has a problem"
    if listing.loss:
        return "A change was lost" if listing.loss.kind == "reverted" else "Its servers are gone"
    return ""


def place_standing(listing: Listing, offer: Offer | None) -> Standing:
    if fault := _fault(listing):
        return Standing(fault, "warning")
    if listing.place.project:
        return Standing("Only me" if listing.place.local else "The project's file")
    if own := importable(offer):
        return Standing(f"{len(own)} to import", "accent")
    if not (listing.installed or listing.servers):
        return Standing("Not found here")
    return Standing(counted(len(listing.servers)))


def standing(listing: Listing, offer: Offer | None, status: ServerStatus) -> Standing:
    entry = listing.servers.get(status.name)
    if listing.problem:
        return Standing(_fault(listing), "warning", bool(entry))
    if waiting := listing.waiting.get(status.name):
        return Standing(waiting, "accent")
    if entry:
        alias = "" if entry == status.name else f" as “{entry}”"
        states = {use.state for use in status.uses if _comes_from(use, listing)}
        if State.RUNNING in states:
            return Standing(f"In use{alias}", "good")
        if State.READY in states:
            return Standing(f"Connected{alias}, asleep", "good")
        but, tone = _NOT_SERVING.get(status.state, ("", ""))
        return Standing(f"Added{alias}{but}", tone)
    for own in offer.candidates if offer else ():
        if own.merged and own.server == status.name:
            return Standing("Runs it without MCP Tray")
        if own.entry == status.name:
            return Standing("Has its own entry of this name")
    found = listing.installed or listing.servers
    return Standing("Not added" if found else "Not found on this computer", is_news=False)


def _comes_from(use: Use, listing: Listing) -> bool:
    project = listing.place.project
    is_inside = not project or PurePath(use.folder).is_relative_to(project)
    return use.title == listing.title and is_inside

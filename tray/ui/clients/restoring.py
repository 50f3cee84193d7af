"""Giving servers back to clients as plain entries."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from tray.control.importing import Restore, Transfer
from tray.ui.clients.transfers import moved, report
from tray.ui.clients.troubles import named
from tray.ui.dialogs import Dialog, confirm, tell
from tray.ui.engine import EngineLink
from tray.ui.widgets import Label

EXPLANATION = (
    "Each of MCP Tray's entries becomes a plain one, which the client runs by itself. A secret "
    "goes back into the file that it came from, and nowhere else unless you agree. The servers "
    "stay listed here, and any that cannot run without MCP Tray are left as they are."
)


def start_restore(parent: QWidget, link: EngineLink, whom: str, request: Restore) -> None:
    window = parent.window()
    confirm(
        window, f"Restore {whom}?", EXPLANATION, "Restore", partial(_send, window, link, request)
    )


def _send(window: QWidget, link: EngineLink, request: Restore) -> None:
    link.ask(request, partial(_done, window, link, request))


def _done(
    window: QWidget, link: EngineLink, request: Restore, transfers: tuple[Transfer, ...]
) -> None:
    if not transfers:
        tell(window, "Nothing to restore", Label("MCP Tray has no entry there.", wrap=True))
        return
    cards = report(link, transfers, "Restored")
    held = {each.outcome.path: None for each in transfers if _held(each)}
    if not held:
        is_whole = all(0 < len(moved(each)) == len(each.entries) for each in transfers)
        some = "Partly restored" if any(map(moved, transfers)) else "Nothing was restored"
        tell(window, "Restored" if is_whole else some, cards)
        return
    names = list(dict.fromkeys(name for each in transfers for name in _held(each)))
    text = (
        f"To run {named(names)} without MCP Tray, secrets must be written as plain text into "
        "these files. Whoever can read a file, or gets a copy of it, can read them."
    )
    dialog = Dialog(
        window,
        "Write secrets into these files?",
        "Write the secrets",
        Label("\n".join([text, "", *held]), wrap=True),
        cards,
        danger=True,
        leave="Keep them out",
    )
    dialog.accepted.connect(partial(_send, window, link, replace(request, with_secrets=True)))
    dialog.fit(600)
    dialog.open()


def _held(transfer: Transfer) -> list[str]:
    return [each.entry for each in transfer.entries if each.needs_consent]

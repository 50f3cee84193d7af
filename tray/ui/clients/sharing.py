"""The question before a server goes into a file that a team may share."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtWidgets import QRadioButton, QWidget

from tray.control.clients import Register
from tray.control.importing import RegisterForEveryone, Sharing
from tray.control.status import spoken_list
from tray.ui.clients.standing import folder_name
from tray.ui.dialogs import Dialog
from tray.ui.widgets import Label, explained

THIS_COMPUTER = "The entry works on this computer alone."


def _for_me(sharing: Sharing) -> str:
    if sharing.has_local:
        return "It is kept in your own settings. The project's files stay as they are."
    return (
        f"This client has no private list, so it goes into the project's file. {THIS_COMPUTER} "
        "Do not commit it."
    )


def _for_everyone(sharing: Sharing) -> str:
    text = "Its plain command goes into the project's file, and runs without MCP Tray."
    if sharing.variables:
        text += f" Each person, you too, must set {spoken_list(list(sharing.variables))}."
    return sharing.obstacle or text


class SharingDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        request: Register,
        sharing: Sharing,
        send: Callable[[Register | RegisterForEveryone], None],
    ) -> None:
        name, place = request.name, request.place
        only_me, everyone = QRadioButton("Only me"), QRadioButton("Everyone")
        only_me.setChecked(True)
        everyone.setDisabled(bool(sharing.obstacle))
        lead = f"{folder_name(place.project)} is in a git repository, so others may get its files."
        super().__init__(
            parent.window(),
            f"Who is {name} for?",
            "Add",
            Label(lead, "muted", wrap=True),
            explained(only_me, _for_me(sharing)),
            explained(everyone, _for_everyone(sharing)),
        )
        self.fit(480)
        mine = Register(name, replace(place, local=sharing.has_local))
        self.accepted.connect(
            lambda: send(RegisterForEveryone(name, place) if everyone.isChecked() else mine)
        )

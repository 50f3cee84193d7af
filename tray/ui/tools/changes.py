"""The changes to a server's tools that the user has not looked at, one at a time."""

from collections.abc import Sequence

from PySide6.QtCore import Signal

from tray.control.tools import Mode, ToolRow
from tray.ui.layouts import row
from tray.ui.reading import Difference, Guard
from tray.ui.tools.table import one_line
from tray.ui.widgets import Banner, Button

FEWEST_LINES = 4


def sentence(tool: ToolRow) -> str:
    what = f"“{one_line(tool.name)}” {'is new' if tool.is_new else 'has changed'}."
    if tool.mode is Mode.OFF:
        return f"{what} It is off, and stays off when you approve this."
    if tool.is_held:
        return f"{what} Clients cannot use it until you approve this."
    return f"{what} Clients can already use it."


class Changes(Banner):
    #: The names of the tools whose changes the user accepts.
    approved = Signal(tuple)

    def __init__(self) -> None:
        super().__init__()
        self._tools: list[ToolRow] = []
        self._place = 0
        self._on_view: object = None
        self.difference = Difference("The difference")
        self.difference.setMinimumHeight(FEWEST_LINES * self.fontMetrics().height())
        approve = Button("Approve", self._approve, "primary")
        self._all = Button("Approve all", self._approve_all, "quiet")
        self._next = Button("Next change", lambda: self._turn_to(self._place + 1))
        self._guard = Guard(self, approve, self._all)
        self.body.addWidget(self.difference, 1)
        self.body.addLayout(row(approve, self._next, None, self._all))

    def show_tools(self, tools: Sequence[ToolRow]) -> None:
        before = self._tools[self._place].name if self._tools else ""
        known = {(tool.name, tool.difference) for tool in self._tools}
        self._tools = [tool for tool in tools if tool.difference]
        # What is approved must be what was read, not what has just taken its place.
        if {(tool.name, tool.difference) for tool in self._tools} != known:
            self._guard.raise_()
        self.show_change(before)

    def show_change(self, name: str) -> None:
        places = (number for number, tool in enumerate(self._tools) if tool.name == name)
        self._turn_to(next(places, self._place))

    def _turn_to(self, place: int) -> None:
        if not (count := len(self._tools)):
            self._place = 0
            self.say("")
            return
        self._place = place % count
        tool = self._tools[self._place]
        self.say(f"{self._place + 1} of {count}: {sentence(tool)}" if count > 1 else sentence(tool))
        for button in (self._next, self._all):
            button.setVisible(count > 1)
        if tool.difference != self._on_view:  # Otherwise the reader keeps their place in it.
            self._on_view = tool.difference
            self.difference.show_text("\n".join(tool.difference))

    def _approve(self) -> None:
        self._guard.raise_()
        self.approved.emit((self._tools[self._place].name,))

    def _approve_all(self) -> None:
        self._guard.raise_()
        self.approved.emit(tuple(tool.name for tool in self._tools))

"""The searchable list of a server's tools."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from tray.ui.inspector.inputs import Note, one_line
from tray.ui.inspector.tools import Tool
from tray.ui.inspector.values import counted
from tray.ui.widgets import column, plain_tooltip


class ToolList(QWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._tools: tuple[Tool, ...] = ()
        self._found: list[Tool] = []
        self._current: Tool | None = None
        self.search = QLineEdit(clearButtonEnabled=True)
        self.search.setAccessibleName("Search tools")
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._choose_first)
        self.list = QListWidget()
        self.list.setAccessibleName("Tools")
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.currentRowChanged.connect(self._row_changed)
        self.nothing = Note()
        self.setLayout(column(self.search, self.nothing, self.list))

    def show_tools(self, tools: tuple[Tool, ...]) -> None:
        """The chosen tool stays chosen if it is still there."""
        self._tools = tools
        self.search.setPlaceholderText(f"Search {counted(len(tools), 'tool')}")
        name = self._current.name if self._current else None
        kept = next((tool for tool in tools if tool.name == name), None)
        self._choose(kept or next(iter(tools), None))
        self._filter()

    def _filter(self) -> None:
        self._found = [tool for tool in self._tools if tool.matches(self.search.text())]
        self.nothing.say("" if self._found else "No tool has those words.")
        with QSignalBlocker(self.list):
            self.list.clear()
            for tool in self._found:
                item = QListWidgetItem(one_line(tool.name), self.list)
                item.setToolTip(plain_tooltip(f"{tool.name[:200]}\n{tool.description[:300]}"))
                if tool is self._current:
                    self.list.setCurrentItem(item)

    def _choose_first(self) -> None:
        self.list.setCurrentRow(0)

    def _row_changed(self, index: int) -> None:
        if index >= 0:
            self._choose(self._found[index])

    def _choose(self, tool: Tool | None) -> None:
        changed, self._current = tool != self._current, tool
        if changed:
            self.chosen.emit(tool)

"""A line to type a search into."""

from PySide6.QtWidgets import QLineEdit

from tray.ui import theme

#: Room for a resource's address, which the inspector takes in its search box.
SEARCH_CHARACTERS = 8000


class SearchBox(QLineEdit):
    def __init__(self, name: str) -> None:
        super().__init__(placeholderText=name, clearButtonEnabled=True, maxLength=SEARCH_CHARACTERS)
        self.setAccessibleName(name)
        self._lens = self.addAction(theme.icon("search"), self.ActionPosition.LeadingPosition)
        theme.current.changed.connect(self._tint)

    def _tint(self) -> None:
        self._lens.setIcon(theme.icon("search"))

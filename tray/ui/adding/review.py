"""The dialog's second page: each draft's form, beside a list of them if there are several."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from tray.sources.answers import shown_command
from tray.sources.drafts import Answers, Draft
from tray.system.errors import Refusal
from tray.ui.adding.form import DraftForm, check_ready
from tray.ui.adding.ticket import Ticket
from tray.ui.entry_list import EntryList, describe
from tray.ui.layouts import row
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import EmptyView
from tray.ui.worker import Worker

LIST_WIDTH = 210
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class Review(QWidget):
    #: A draft, an answer or the choice among the drafts has changed.
    changed = Signal()

    def __init__(self, ticket: Ticket, worker: Worker, drafts: list[Draft], one_of: bool) -> None:
        """`one_of`: they are forms of one server, and the one in view is the one to add."""
        super().__init__()
        self._ticket, self._worker = ticket, worker
        self._drafts, self._one_of = drafts, one_of
        self._saved: set[int] = set()
        #: Each is built when it is first looked at.
        self._forms: dict[int, DraftForm] = {}
        self._pages = QStackedWidget()
        self._barred = EmptyView("info")
        self._pages.addWidget(self._barred)
        self.list = EntryList("Ways to run it" if one_of else "Servers found")
        self.list.setFixedWidth(LIST_WIDTH)
        for draft in drafts:
            item = self.list.append(draft.definition.name, draft.obstacle or draft.command)
            if not one_of:
                item.setCheckState(_UNTICKED if draft.obstacle else _TICKED)
            if draft.obstacle:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
        self.setLayout(row(self.list, self._pages, gap=SECTION_GAP))
        self.list.setVisible(len(drafts) > 1)
        self.list.currentRowChanged.connect(self._turn_to)
        self.list.itemChanged.connect(self.changed)
        self.list.setCurrentRow(next((n for n, it in enumerate(drafts) if not it.obstacle), 0))

    @property
    def title(self) -> str:
        is_choice = self._one_of and len(self._drafts) > 1
        return "Choose how to run it" if is_choice else "Check what will be added"

    def chosen(self) -> dict[int, tuple[Draft, Answers]]:
        """By their numbers in the list."""
        if self._one_of:
            numbers = [self.list.currentRow()]
        else:
            items = map(self.list.item, range(self.list.count()))
            numbers = [n for n, item in enumerate(items) if item.checkState() == _TICKED]
        return {n: self._filled(n) for n in numbers if not self._drafts[n].obstacle}

    def check(self) -> None:
        """Raises `Refusal`, and turns to the draft that it is about."""
        taken = {server.name.lower() for server in self._ticket.link.snapshot.servers}
        for number, (draft, answers) in self.chosen().items():
            name = draft.definition.name
            try:
                check_ready(draft, answers)
                if name.lower() in taken and not draft.replaces:
                    raise Refusal(
                        f"There is already a server called “{name}”. Give this one another name."
                    )
            except Refusal:
                self.list.setCurrentRow(number)
                self._forms[number].point_at_gap()
                raise
            taken.add(name.lower())

    def mark_saved(self, number: int) -> None:
        self._saved.add(number)
        item = self.list.item(number)
        describe(item, item.text(), "Added")
        item.setCheckState(_UNTICKED)
        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
        if number == self.list.currentRow():
            self._turn_to(number)

    def _filled(self, number: int) -> tuple[Draft, Answers]:
        form = self._forms.get(number)
        return (form.draft, form.answers) if form else (self._drafts[number], {})

    def _turn_to(self, number: int) -> None:
        draft = self._drafts[number]
        if number in self._saved:
            self._barred.say("Added", "It is in the sidebar, and can be edited there.")
            self._pages.setCurrentWidget(self._barred)
        elif draft.obstacle:
            self._barred.say(f"{draft.definition.name} cannot be added", draft.obstacle)
            self._pages.setCurrentWidget(self._barred)
        else:
            if number not in self._forms:
                self._forms[number] = form = DraftForm(self._ticket, self._worker, draft)
                form.changed.connect(partial(self._describe, number))
                self._pages.addWidget(form)
            self._pages.setCurrentWidget(self._forms[number])
            # Tab passes over whatever comes before a proxy.
            self.setFocusProxy(self.list if len(self._drafts) > 1 else self._forms[number])
        self.changed.emit()

    def _describe(self, number: int) -> None:
        draft, answers = self._filled(number)
        describe(self.list.item(number), draft.definition.name, shown_command(draft, answers))
        self.changed.emit()

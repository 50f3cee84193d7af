"""A test start of a draft, on the user's click: its output as it comes, then the verdict."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tray.catalog.definition import Definition
from tray.control.adding import Trial, TryDraft
from tray.control.status import Mend, MendKind
from tray.sources.drafts import Answers, Draft
from tray.ui.adding.output import Output
from tray.ui.adding.ticket import Ticket
from tray.ui.layouts import column, row
from tray.ui.overview.diagnosis import DiagnosisView
from tray.ui.widgets import Button, Label
from tray.ui.words import counted
from tray.ui.worker import Worker

NAMED_TOOLS = 8
NAME_CHARACTERS = 64
SIGN_IN = "It answered, and wants you to sign in. Your browser opens for that once it is added."


def _works(tools: tuple[str, ...]) -> str:
    if not tools:
        return "It works, and has no tools."
    names = ", ".join(name[:NAME_CHARACTERS] for name in tools[:NAMED_TOOLS])
    end = "…" if len(tools) > NAMED_TOOLS else "."
    return f"It works, and has {counted(len(tools), 'tool')}: {names}{end}"


class Verdict(DiagnosisView):
    """Its mends change the draft. Nothing has been saved yet."""

    lead = "accent"  # The dialog has its own primary button.
    redefined = Signal(object)
    secret_wanted = Signal(str)
    edit_wanted = Signal()

    def redefine(self, definition: Definition) -> None:
        self.redefined.emit(definition)

    def action(self, definition: Definition, mend: Mend) -> Callable[[], object] | None:
        if mend.kind is MendKind.ENTER_SECRET:
            return partial(self.secret_wanted.emit, mend.value)
        if mend.kind is MendKind.EDIT:
            return self.edit_wanted.emit
        return super().action(definition, mend)


class TrialPanel(QWidget):
    #: The user wants a test. Call `start` if the draft is ready for one.
    wanted = Signal()
    #: There is more to see.
    grown = Signal()
    worked = Signal()

    def __init__(self, ticket: Ticket, worker: Worker, *, is_remote: bool) -> None:
        super().__init__()
        self._ticket = ticket
        self._is_testing = False
        self._button = Button("Test it", self.wanted.emit, "accent", icon="play")
        self.output = Output(worker)
        self.verdict = Verdict()
        #: The button and its words, for a place that does not scroll.
        self.bar = row(self._button, gap=12)
        verb = "Connects" if is_remote else "Starts it"
        text = f"{verb} once, to see whether it answers. Nothing is saved."
        self.bar.addWidget(Label(text, "caption", wrap=True), 1)
        self.setLayout(column(self.output, self.verdict))
        self.output.hide()
        self.output.appeared.connect(self.grown)
        ticket.logged.connect(self._follow)
        ticket.stopped.connect(self._end)

    def start(self, draft: Draft, answers: Answers) -> None:
        self.forget()
        request = TryDraft(self._ticket.id, draft, answers)
        doing = "Connecting…" if draft.definition.url else "Starting it…"
        self._ticket.run(doing, request, partial(self._judge, draft), self._refused)
        self._is_testing = True
        self._button.setEnabled(False)

    def forget(self) -> None:
        """The draft has changed, so what a test said, or would say, no longer holds."""
        if self._is_testing:
            self._ticket.stop()
        self.output.start_over()
        self.verdict.hide()

    def _follow(self, folder: str) -> None:
        if self._is_testing:
            self.output.follow(folder)

    def _end(self) -> None:
        self._is_testing = False
        self._button.setEnabled(True)
        self.output.catch_up()

    def _refused(self, why: str) -> None:
        self._end()
        self._ticket.refused.emit(why)

    def _judge(self, draft: Draft, trial: Trial) -> None:
        self._end()
        self.verdict.show_diagnosis(draft.definition, trial.diagnosis, "danger")
        self.verdict.evidence.hide()  # The output above has those lines.
        if not trial.diagnosis:
            self.verdict.say(SIGN_IN if trial.needs_sign_in else _works(trial.tools), "good")
            self.worked.emit()
        self.grown.emit()

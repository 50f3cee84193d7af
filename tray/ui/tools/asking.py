"""Puts the engine's waiting calls to the user, oldest first, each in a window of its own."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject

from tray.control.status import Question
from tray.control.tools import AnswerQuestion, OfferScreen
from tray.ui.engine import EngineLink

if TYPE_CHECKING:
    from tray.ui.tools.question import QuestionDialog


class Asker(QObject):
    """Make it once the link is up. It offers the screen to that engine and to each later one."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self._link = link
        #: Once answered it is hidden, and stays until the engine has dropped its question.
        self.dialog: QuestionDialog | None = None
        #: The user was at the last question, so the next one may have the keyboard.
        self._is_attended = False
        link.linked.connect(self._offer)
        link.changed.connect(self._refresh)
        self._offer()
        self._refresh()

    def shut_down(self) -> None:
        """The engine refuses what is left, once no screen is."""
        self._link.changed.disconnect(self._refresh)
        self._dismiss()

    def _offer(self) -> None:
        # It is refused only by an engine that has gone, and the next one is offered it anew.
        self._link.ask(OfferScreen(), refused=lambda _: None)

    def _refresh(self) -> None:
        questions = self._link.snapshot.questions
        if self.dialog and self.dialog.question not in questions:
            self._dismiss()
        if self.dialog:
            self.dialog.show_others(len(questions) - 1)
            return
        if questions:
            self._put(questions[0], len(questions) - 1)
        self._is_attended = False

    def _put(self, question: Question, others: int) -> None:
        from tray.ui.tools.question import QuestionDialog

        labels = {it.name: it.definition.label for it in self._link.snapshot.servers}
        self.dialog = QuestionDialog(question, labels.get(question.server, question.server))
        self.dialog.answered.connect(partial(self._answer, question))
        self.dialog.show_others(others)
        self.dialog.show()
        if self._is_attended:
            self.dialog.activateWindow()

    def _dismiss(self) -> None:
        if self.dialog:
            self.dialog.hide()
            self.dialog.deleteLater()
            self.dialog = None

    def _answer(self, question: Question, answer: Literal["once", "always", "deny"]) -> None:
        self._is_attended = bool(self.dialog and self.dialog.isActiveWindow())
        request = AnswerQuestion(question.number, answer)
        self._link.ask(request, refused=partial(self._refused, question))

    def _refused(self, question: Question, why: str) -> None:
        if self.dialog and self.dialog.question == question:
            self.dialog.problem.say(why, "danger")
            self.dialog.show()
        else:
            self._link.refused.emit(why)

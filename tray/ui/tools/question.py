"""The window that asks about one call. Only a deliberate act allows it; every other way out denies.

It comes up unbidden, so it leaves the keyboard where it is. A desktop may hand it the keyboard all
the same: hence no default button, and a guard that typing keeps up.
"""

import math
import time
from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QDialog

from tray.control.status import Question
from tray.ui.layouts import column, row
from tray.ui.reading import Exhibit, Guard
from tray.ui.theme import MARGIN, SECTION_GAP
from tray.ui.tools.table import one_line
from tray.ui.widgets import Banner, Button, Label

FIRST_SIZE = QSize(560, 420)
CLOCK_MILLISECONDS = 250


class QuestionDialog(QDialog):
    #: "once", "always" or "deny". It then hides itself.
    answered = Signal(str)

    def __init__(self, question: Question, server: str) -> None:
        # With no parent it shows while the window is hidden, minimised or behind a dialog.
        super().__init__(None, Qt.WindowType.WindowStaysOnTopHint)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle("Allow this call?")
        self.question = question
        self._was_painted = False
        client, tool = one_line(question.client), one_line(question.tool)
        self.heading = Label(f"{client} wants to use “{tool}”", "heading", wrap=True)
        self.server = Label(f"A tool of {one_line(server)}, with these arguments:", wrap=True)
        self.arguments = Exhibit("Arguments")
        self.arguments.show_text(question.arguments)
        self.problem = Banner()
        self.time_left = Label(role="muted")
        self.others = Label(role="badge", tone="accent")
        self.deny = Button("Deny", self.reject)
        self.always = Button("Always", partial(self._answer, "always"))
        self.once = Button("Allow once", partial(self._answer, "once"), "accent")
        note = "“Always” allows this tool from now on, for every client and with any arguments."
        self.always.setAccessibleDescription(note)
        self.guard = Guard(self, self.always, self.once)
        self._clock = QTimer(self, interval=CLOCK_MILLISECONDS)
        self._clock.timeout.connect(self._show_time)

        top = row(self.others)
        top.setAlignment(self.others, Qt.AlignmentFlag.AlignTop)
        top.insertLayout(0, column(self.heading, self.server, gap=4), 1)
        self.setLayout(
            column(
                top,
                column(self.arguments, Label(note, "caption", wrap=True)),
                self.problem,
                row(self.time_left, None, self.deny, self.always, self.once),
                gap=SECTION_GAP,
                margin=MARGIN,
            )
        )
        self.resize(FIRST_SIZE)

    def show_others(self, count: int) -> None:
        self.others.setText(f"{count} more waiting")
        self.others.setVisible(bool(count))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._raise_guard()
        self._show_time()
        self._clock.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._was_painted:  # Long arguments can take longer to draw than the guard lasts.
            self._was_painted = True
            self.guard.raise_()
            QTimer.singleShot(0, self, self._raise_guard)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.reject()
        elif event.text():  # Nothing here takes text, so it was meant for another program.
            self._raise_guard()

    def reject(self) -> None:
        self._answer("deny")

    def _raise_guard(self) -> None:
        self.guard.raise_()
        self.arguments.setFocus()

    def _answer(self, answer: str) -> None:
        self.answered.emit(answer)
        self.hide()

    def _show_time(self) -> None:
        seconds = max(0, math.ceil(self.question.deadline - time.time()))
        self.time_left.setText(f"Denied in {seconds} s")

"""The server's questions, one at a time. They are in the pane, so they never lock the window."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tray.ui.inspector.arguments import ArgumentsEditor
from tray.ui.inspector.background import Background
from tray.ui.inspector.checker import Verdict
from tray.ui.inspector.content_view import Blocks
from tray.ui.inspector.contents import Content, Reading, read_turn
from tray.ui.inspector.inputs import GrowingText, Note
from tray.ui.inspector.reports import Question
from tray.ui.inspector.values import list_of, object_of, text_at
from tray.ui.inspector.web_page import MAX_WORDS, WebPage
from tray.ui.layouts import FittedArea, clear, column, row
from tray.ui.widgets import Button, Label
from tray.ui.words import clipped

ANSWER_LINES = 5


def _refusals(question: Question) -> tuple[Button, Button]:
    return (
        Button("Decline", lambda: question.reply({"action": "decline"})),
        Button("Dismiss", lambda: question.reply(None), "quiet", tip="Close without choosing"),
    )


class QuestionView(QWidget):
    changed = Signal()

    def __init__(self, background: Background) -> None:
        super().__init__()
        self._background = background
        self.waiting: list[Question] = []
        self._body = column()
        self.setLayout(self._body)

    def ask(self, question: Question) -> None:
        self.waiting.append(question)
        question.answer.add_done_callback(
            lambda _: self._background.post(partial(self._drop, question))
        )
        if len(self.waiting) == 1:
            self._show_first()

    def _drop(self, question: Question) -> None:
        shown = question is self.waiting[0]
        self.waiting.remove(question)
        if shown:
            self._show_first()

    def _show_first(self) -> None:
        clear(self._body)
        if self.waiting:
            question = self.waiting[0]
            if "messages" in question.params:
                self._sampling(question)
            elif question.params.get("mode") == "url":
                self._link(question)
            else:
                self._form(question)
        self.changed.emit()

    def _heading(self, title: str, words: str) -> None:
        self._body.addWidget(Label(title, "heading"))
        self._body.addWidget(Note(clipped(words, MAX_WORDS), "body"))

    def _form(self, question: Question) -> None:
        def judged(verdict: Verdict) -> None:
            if not verdict.problems:
                question.reply({"action": "accept", "content": editor.value})

        self._heading("The server has a question", text_at(question.params, "message"))
        schema = object_of(question.params.get("requestedSchema"))
        # Here it is for the client to apply defaults.
        defaults: dict[str, Any] = {
            name: each["default"]
            for name, each in object_of(schema.get("properties")).items()
            if object_of(each).get("default") is not None
        }
        self.editor = editor = ArgumentsEditor(self._background)
        editor.as_json.setChecked(False)
        self._body.addWidget(editor, 1)
        editor.start(schema, defaults)
        send = Button("Send", lambda: editor.submit(judged), "primary")
        self._body.addLayout(row(send, *_refusals(question), None, editor.as_json))

    def _link(self, question: Question) -> None:
        self._heading("The server asks you to open a web page", "")
        page = WebPage(question.params, *_refusals(question))
        page.opened.connect(lambda: question.reply({"action": "accept"}))
        self._body.addLayout(column(page, None), 1)

    def _sampling(self, question: Question) -> None:
        def send() -> None:
            content = {"type": "text", "text": box.text()}
            question.reply(
                {
                    "role": "assistant",
                    "content": content,
                    "model": "typed by hand",
                    "stopReason": "endTurn",
                }
            )

        self._heading("The server asks for a model's reply", "Write one in the model's place.")
        turns: list[Reading] = [
            partial(read_turn, each) for each in list_of(question.params["messages"])
        ]
        if system := text_at(question.params, "systemPrompt"):
            turns.insert(0, partial(Content, "System", text=system))
        self._body.addWidget(FittedArea(column(Blocks(turns, self._background), None)))
        self.reply = box = GrowingText("Reply", "", ANSWER_LINES)
        box.setPlaceholderText("Your reply")
        self._body.addWidget(box)
        self._body.addLayout(
            row(
                Button("Send", send, "primary"),
                Button("Decline", lambda: question.reply(None)),
                None,
            )
        )
        self._body.addStretch(1)

"""One tool, prompt or resource: what it is, its arguments, Run, and the result."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QSplitter, QWidget
from shiboken6 import isValid

from tray.ui.dialogs import confirm
from tray.ui.inspector.arguments import ArgumentsEditor
from tray.ui.inspector.background import Background
from tray.ui.inspector.checker import Verdict
from tray.ui.inspector.inputs import NARROW, GrowingText, Note, SuggestingText, one_line, stack_if
from tray.ui.inspector.offers import Key, Kind, Offer
from tray.ui.inspector.reports import Call, Job
from tray.ui.inspector.result_view import ResultView
from tray.ui.inspector.values import list_of, object_of
from tray.ui.inspector.watch_bar import WatchBar
from tray.ui.layouts import Grow, clear, column, row
from tray.ui.theme import SECTION_GAP
from tray.ui.widgets import Button, Label, Rule, plain_tooltip
from tray.ui.words import clipped, counted

#: Finished calls whose results are kept, each of up to one message's size.
KEPT_RESULTS = 8
DESCRIPTION_LINES = 3
MAX_DESCRIPTION = 10_000
#: The percentage of the height that the arguments get, by the number of fields.
REQUEST_SHARES = (25, 36, 48, 62)
#: A call takes this much for its result, if the arguments can spare it.
RESULT_HEIGHT = 240

MAX_SUGGESTIONS = 100

_VERBS = {Kind.TOOL: "Run", Kind.RESOURCE: "Read", Kind.PROMPT: "Get"}

Sender = Callable[[Call], Call | None]


class OfferPage(QWidget):
    #: The offer and its arguments.
    save_wanted = Signal(object, object)

    def __init__(self, background: Background, send: Sender) -> None:
        super().__init__()
        self._send = send
        self.offer: Offer | None = None
        self._drafts: dict[Key, dict[str, Any]] = {}
        self._calls: dict[Key, Call] = {}
        self._completing: tuple[Call, SuggestingText] | None = None
        self._watchable = self._narrow = False

        self.title = Label(role="heading", wrap=True, selectable=True)
        self.address = Note(role="mono")
        self._badges = row(gap=4)
        self._badges.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.description = GrowingText("Description", "", DESCRIPTION_LINES)
        self.description.setReadOnly(True)
        self.description.setStyleSheet("border: none; background: transparent; padding: 0")
        self.description.document().setDocumentMargin(0)
        self.arguments = ArgumentsEditor(background)
        self.arguments.changed.connect(self._edited)
        self.arguments.form.wanted.connect(self._complete)
        keys = QKeySequence("Ctrl+Return")
        tip = f"Run ({keys.toString(QKeySequence.SequenceFormat.NativeText)})"
        self.run = Button("Run", self.submit, "primary", icon="play", tip=tip)
        shortcut = QShortcut(keys, self, self.run.click)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.send_anyway = Button("Send anyway", self._ask_and_send)
        self.verdict = Note()
        self.watch = WatchBar(self._begin_watch)
        self._save = save = Button(
            "Save call…",
            lambda: self.save_wanted.emit(self.offer, self.arguments.value),
            "quiet",
            icon="save",
            tip="Keep this call under a name",
        )
        self.result = ResultView(background)

        actions = row(self.run, self.send_anyway, self.watch, None, save, self.arguments.as_json)
        request, answer = QWidget(), QWidget()
        request.setLayout(column(self.arguments, actions, self.verdict, self.watch.note))
        answer.setLayout(column(Rule(), self.result))
        self._halves = halves = QSplitter(
            Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=10
        )
        for half in request, answer:
            halves.addWidget(half)
        self._name = name = row(Grow(self.title), self._badges, gap=4)
        heading = column(name, self.address, self.description, gap=4)
        layout = column(heading, Grow(halves), gap=SECTION_GAP - 4)
        # Or the wide arrangement would keep the page from ever becoming narrow.
        self.setMinimumWidth(1)
        self.setLayout(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if (narrow := self.width() < NARROW) != self._narrow:
            self._narrow = narrow
            stack_if(narrow, self._name)
            self.arguments.as_json.setChecked(not narrow)
            for button in self._save, self.arguments.as_json:
                name = button.accessibleName()
                button.relabel("" if narrow else name, name)

    def forget(self) -> None:
        """All that was typed and answered."""
        self._drafts.clear()
        self._calls.clear()
        self.watch.forget()
        self.show_offer(None)

    def allow_watching(self, allowed: bool) -> None:
        self._watchable = allowed
        self.watch.setVisible(
            allowed and bool(self.offer and self.offer.kind.group is Kind.RESOURCE)
        )

    def fill(self, arguments: dict[str, Any]) -> None:
        if self.offer:
            self.arguments.start(self.offer.input_schema, arguments)

    def show_offer(self, offer: Offer | None) -> None:
        if offer == self.offer:
            return
        self.offer = offer
        clear(self._badges)
        self.watch.show_offer(offer)
        self.allow_watching(self._watchable)
        if offer:
            self.title.setText(one_line(offer.title or offer.name, 70))
            self.title.setToolTip(plain_tooltip(offer.name))
            addressed = offer.kind.group is Kind.RESOURCE and offer.title
            self.address.say(one_line(offer.name, 300) if addressed else "")
            description = clipped(offer.description, MAX_DESCRIPTION)
            self.description.setPlainText(description or f"This {offer.kind} has no description.")
            self.run.relabel(_VERBS[offer.kind.group])
            for part in self.arguments, self.arguments.as_json:
                part.setVisible(offer.kind is not Kind.RESOURCE)
            self.arguments.form.suggesting = offer.kind is not Kind.TOOL
            for word, meaning in offer.traits:
                badge = Label(word, "badge", tone="danger" if word == "Destructive" else "")
                badge.setToolTip(plain_tooltip(f"The server says that {meaning}."))
                self._badges.addWidget(badge, alignment=Qt.AlignmentFlag.AlignTop)
            self.arguments.start(offer.input_schema, self._drafts.get(offer.key))
            self._share_height()
        self._show_call()

    def _share_height(self) -> None:
        """A short form leaves more room for the result."""
        share = REQUEST_SHARES[min(len(self.arguments.form.inputs), len(REQUEST_SHARES) - 1)]
        if self.arguments.isHidden():
            share = 0
        # Sizes beyond the room that there is are taken as proportions.
        self._halves.setSizes([share * 100 + 1, (100 - share) * 100])

    def _make_room(self) -> None:
        request, answer = self._halves.sizes()
        if answer < RESULT_HEIGHT:
            self._halves.setSizes([max(1, request + answer - RESULT_HEIGHT), RESULT_HEIGHT])

    def finished(self, call: Call) -> None:
        if self._completing and call is self._completing[0] and call.outcome:
            values = list_of(object_of(call.outcome.body.get("completion")).get("values"))
            if isValid(box := self._completing[1]):
                box.suggest([each for each in values[:MAX_SUGGESTIONS] if isinstance(each, str)])
        if call.job is not Job.RUN:
            return
        if call is self._call():
            self._show_call()
        done = [name for name, each in self._calls.items() if each.outcome and each is not call]
        for name in done[: max(0, len(done) + 1 - KEPT_RESULTS)]:
            del self._calls[name]

    def _complete(self, argument: str, box: SuggestingText) -> None:
        if self._completing:
            self._completing[0].cancel()
        if self.offer:
            call = self._send(Call(self.offer, self.arguments.value, Job.COMPLETE, argument))
            self._completing = (call, box) if call else None

    def _begin_watch(self) -> Call | None:
        return self._send(Call(self.offer, self.arguments.value, Job.WATCH)) if self.offer else None

    def _call(self) -> Call | None:
        return self._calls.get(self.offer.key) if self.offer else None

    def _show_call(self) -> None:
        call = self._call()
        self.run.setEnabled(not call or call.outcome is not None)
        self.result.show_call(call)

    def _edited(self) -> None:
        if self.offer:
            self._drafts[self.offer.key] = self.arguments.value
        self.send_anyway.hide()
        self.verdict.say("")

    def submit(self) -> None:
        self.arguments.submit(self._judged)

    def _judged(self, verdict: Verdict) -> None:
        if verdict.problems:
            self.verdict.say(f"{counted(len(verdict.problems), 'problem')} with the arguments")
            self.send_anyway.show()
            return
        if verdict.unchecked:
            self.verdict.say(f"Not checked: {verdict.unchecked}.")
        self._ask_and_send()

    def _ask_and_send(self) -> None:
        def send() -> None:
            # The server may have changed, or gone, while the question was open.
            if (
                offer
                and self.offer
                and offer.key == self.offer.key
                and (call := self._send(Call(offer, arguments)))
            ):
                self._calls.pop(offer.key, None)
                self._calls[offer.key] = call
                self._show_call()
                self._make_room()

        offer, arguments = self.offer, self.arguments.value
        if not self.run.isEnabled():
            return
        if offer and offer.destructive:
            text = "The server marks this tool as destructive: it may delete or overwrite things."
            confirm(self, f"Run {one_line(offer.name, 60)}?", text, "Run", send, danger=True)
        else:
            send()

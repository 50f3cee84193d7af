"""The Inspector tab. It holds a session for as long as it has a server that is on to show."""

import os
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QWidget

from tray.control.inspector import KnownLists
from tray.control.servers import RestartServer
from tray.control.status import ServerStatus, State
from tray.system.program import connector_command
from tray.ui.dialogs import Dialog
from tray.ui.engine import EngineLink
from tray.ui.fields import FieldList, TextField, texts
from tray.ui.inspector.background import Background
from tray.ui.inspector.checks import ChecksView
from tray.ui.inspector.history import HistoryView
from tray.ui.inspector.inputs import Picker
from tray.ui.inspector.offer_list import OfferList
from tray.ui.inspector.offer_page import OfferPage
from tray.ui.inspector.offers import Kind, Offer, read_offers
from tray.ui.inspector.questions import QuestionView
from tray.ui.inspector.reports import Call, Connected, Ended, Era, Job, Listed, Question, Report
from tray.ui.inspector.saved import SavedCalls
from tray.ui.inspector.session import Session
from tray.ui.inspector.values import object_of
from tray.ui.layouts import Grow, column, row
from tray.ui.switch_on import SwitchOn
from tray.ui.theme import MARGIN, SECTION_GAP
from tray.ui.widgets import Banner, Button, EmptyView, Label

LIST_WIDTH = 184

_ERAS = {"Automatic": Era.AUTO, "Modern (2026)": Era.MODERN, "Legacy": Era.LEGACY}
_GROUPS = {"Tools": Kind.TOOL, "Resources": Kind.RESOURCE, "Prompts": Kind.PROMPT}


class InspectorPane(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._background = Background(self)
        self._status: ServerStatus | None = None
        self._session: Session | None = None
        #: Counts sessions, so that a late report from an old one is known for that.
        self._generation = 0
        self._opening = False
        #: What this session has listed. Until then, the lists show what the engine remembers.
        self.listed: dict[Kind, Listed] = {}
        self._offers: dict[Kind, tuple[Offer, ...]] = {}
        self._view = "Tools"
        self._ended: Ended | None = None
        self._shut = False

        self.lists = {kind: OfferList(kind) for kind in _GROUPS.values()}
        self.page = OfferPage(self._background, self._send)
        self.page.result.followed.connect(self._follow_link)
        self.questions = QuestionView(self._background)
        self.questions.changed.connect(self._refresh)
        self.history = HistoryView(self._background, SavedCalls(link.home))
        self.history.opened.connect(self._open)
        self.history.result.followed.connect(self._follow_link)
        self.page.save_wanted.connect(self.history.ask_name)
        self.checks = ChecksView(self._background)
        self._others = {"History": self.history, "Checks": self.checks}
        self._roots: tuple[str, ...] = ()
        self._running: set[Call] = set()
        self.switches: dict[str, Button] = {}
        switches = QButtonGroup(self)
        for name in *_GROUPS, *self._others:
            self.switches[name] = button = Button(name, partial(self.show_view, name), "quiet")
            button.setCheckable(True)
            switches.addButton(button)
        self._bar = QWidget()
        bar = row(*self.switches.values(), Button("Roots…", self._ask_roots, "quiet"), gap=2)
        bar.insertStretch(len(_GROUPS), 1)
        self._bar.setLayout(bar)
        self.era = Picker("Protocol", list(_ERAS))
        self.era.currentIndexChanged.connect(self._reconnect)
        self.version = Label(role="caption")
        self.remark = Banner()
        self.switch_on = SwitchOn(link)
        self.retry = Button("Try again", self._retry, icon="restart")
        self.notice = EmptyView("tool", "", "", self.switch_on, self.retry)

        self._side = QWidget()
        self._side.setFixedWidth(LIST_WIDTH)
        protocol = column(row(Label("Protocol", "section"), None, self.version), self.era, gap=4)
        side = column(gap=12)
        for offers in self.lists.values():
            offers.chosen.connect(self._refresh)
            side.addWidget(offers, 1)
        side.addStretch()
        side.addLayout(protocol)
        self._side.setLayout(side)
        self._views = QStackedWidget()
        self._views.addWidget(self.notice)
        for view in self.page, self.questions, *self._others.values():
            self._views.addWidget(view)
        main = column(self.remark, self.history.problem, Grow(self._views))
        layout = column(self._bar, Grow(row(self._side, main, gap=SECTION_GAP)), gap=12)
        layout.setContentsMargins(MARGIN, 12, MARGIN, SECTION_GAP)
        self.setLayout(layout)
        self._refresh()

    def show_server(self, status: ServerStatus | None) -> None:
        before, self._status = self._status, status
        if _gist(before) == _gist(status):
            return
        if not (before and status and before.name == status.name):
            self._let_go()
            self._forget()
        elif status.state is State.OFF or (self._ended and status.state is not State.FAILED):
            self._let_go()
        self._connect()

    def open_request(self, method: str, params: dict[str, Any]) -> None:
        """Open the tool, prompt or resource of a request, with its arguments. Nothing is run."""
        if offer := Offer.asked_for(method, params):
            self._open(offer, object_of(params.get("arguments")))

    def show_view(self, name: str) -> None:
        self._view = name
        self._refresh()
        self._examine()

    def _examine(self) -> None:
        if self._status and self._view == "Checks":
            offers = [offer for kind in Kind for offer in self._offers.get(kind, ())]
            self.checks.examine(offers, self._link.home.timeline(self._status.name))

    def _ask_roots(self) -> None:
        def share() -> None:
            self._roots = tuple(
                os.path.abspath(os.path.expanduser(each)) for each in texts(folders)
            )
            if self._session:
                self._session.share_roots(self._roots)

        field = partial(TextField, "Folder", kind="directory")
        folders = FieldList("folder", map(field, self._roots), lambda: field(None))
        words = Label("The server is told of these folders when it asks where to work.", wrap=True)
        dialog = Dialog(self, "Roots", "Share", words, folders)
        dialog.accepted.connect(share)
        dialog.open()

    def shut_down(self) -> None:
        self._shut = True
        self._let_go()
        self._background.close()

    def showEvent(self, event: QShowEvent) -> None:
        self.window().installEventFilter(self)
        self._connect()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Closing the window hides it. So does minimising it, but that is spontaneous.
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self._let_go()
            self._background.rest()
        return False

    def _open(self, offer: Offer, arguments: dict[str, Any], run: bool = False) -> None:
        self.lists[offer.kind.group].open(offer)
        self.show_view(next(name for name, kind in _GROUPS.items() if kind is offer.kind.group))
        self.page.fill(arguments)
        if run:
            self.page.submit()

    def _follow_link(self, uri: str) -> None:
        self._open(Offer.unlisted(Kind.RESOURCE, uri), {})

    def _connect(self) -> None:
        status = self._status
        busy = self._shut or self._opening or self._session or self._ended
        if self.isVisible() and not busy and status and status.state is not State.OFF:
            self._opening = True
            begin = partial(self._begin, self._generation, status.name)
            self._link.ask(KnownLists(status.name), begin, lambda _: begin({}))
        self._refresh()

    def _begin(self, generation: int, name: str, known: dict[str, list[Any]]) -> None:
        def report(report: Report) -> None:
            self._background.post(partial(self._hear, generation, report))

        if generation != self._generation:
            return
        if not any(self._offers.values()):
            for kind in Kind:
                self._show_offers(kind, read_offers(kind, known.get(kind.list_method, [])))
            self._refresh()
            # Importing the SDK slows this thread down, so the list is painted first.
            self.repaint()
        command = connector_command(self._link.home, name)
        self._session = Session(command, _ERAS[self.era.currentText()], report, self._roots)

    def _show_offers(self, kind: Kind, offers: tuple[Offer, ...]) -> None:
        self._offers[kind] = offers
        kinds = [each for each in Kind if each.group is kind.group]
        together = tuple(offer for each in kinds for offer in self._offers.get(each, ()))
        self.lists[kind.group].show_offers(together)

    def _let_go(self) -> None:
        if self._session:
            self._session.close()
        self._generation += 1
        self._session = self._ended = None
        self._opening = False
        self.listed = {}
        self.version.clear()

    def _forget(self) -> None:
        self._offers = {}
        self._view = "Tools"
        for offers in self.lists.values():
            offers.forget()
        self.page.forget()
        self._roots = ()
        self._running.clear()
        self.history.show_server(self._status.name if self._status else "")

    def _reconnect(self) -> None:
        self._let_go()
        self._connect()

    def _hear(self, generation: int, report: Report) -> None:
        if isinstance(report, Call):
            self.page.finished(report)
            if report in self._running:
                self._running.remove(report)
                self.history.add(report)
        elif generation != self._generation:
            return
        elif isinstance(report, Connected):
            self.version.setText(report.version)
            self.page.allow_watching(report.watchable)
        elif isinstance(report, Listed):
            self.listed[report.kind] = report
            self._show_offers(report.kind, report.offers)
            self._examine()
        elif isinstance(report, Question):
            self.questions.ask(report)
        else:
            self._let_go()
            self._ended = report
        self._refresh()

    def _send(self, call: Call) -> Call | None:
        if self._session and call.job is Job.RUN:
            self._running.add(call)
        return self._session.send(call) if self._session else None

    def _retry(self) -> None:
        if self._status and self._status.state is State.FAILED:
            self._link.ask(RestartServer(self._status.name), lambda _: self._reconnect())
        else:
            self._reconnect()

    def _refresh(self) -> None:
        status, group = self._status, _GROUPS.get(self._view, Kind.TOOL)
        listing = self.listed.get(group)
        off = bool(status and status.state is State.OFF)
        failed = bool(status and status.state is State.FAILED)
        diagnosis = status.diagnosis.sentence if status and status.diagnosis else ""
        offer = self.lists[group].current
        # What is remembered of a server that has failed is not worth trying.
        live = self._opening and not (failed and not self.listed)
        gone = offer and offer.listed and not self.lists[group].offers
        usable = bool(live and offer and not gone)
        self.page.show_offer(offer)
        other = self.questions if self.questions.waiting else self._others.get(self._view)
        other = other if live else None
        self._views.setCurrentWidget(other or (self.page if usable else self.notice))
        self._bar.setEnabled(not self.questions.waiting)
        self._bar.setVisible(bool(live and (usable or self.listed)))
        self.switches[self._view].setChecked(True)
        for name, kind in _GROUPS.items():
            self.lists[kind].setVisible(usable and kind is group)
            self.switches[name].setVisible(
                kind in (Kind.TOOL, group) or bool(self.lists[kind].offers)
            )
        # The picker stays in reach whenever another protocol might help.
        self._side.setVisible(
            not other
            and bool(
                status and not off and (usable or listing or self._ended or self.era.currentIndex())
            )
        )
        self.switch_on.offer(status)
        self.retry.setVisible(not off and bool(failed or self._ended or listing))
        remarks = (each.remark for kind, each in self.listed.items() if kind.group is group)
        self.remark.say((diagnosis if failed else " ".join(remarks).strip()) if usable else "")
        label = status.definition.label if status else ""
        if status is None:
            self.notice.say("No server chosen", "Choose a server to try its tools.")
        elif off:
            self.notice.say(f"{label} is off", "Switch it on to try its tools.")
        elif failed:
            self.notice.say(f"{label} is not working", diagnosis)
        elif self._ended:
            self.notice.say(f"Not connected to {label}", self._ended.sentence)
        elif listing:
            self.notice.say(
                f"No {group}s", listing.remark or f"{label} offers no {group}s at the moment."
            )
        else:
            self.notice.say(f"Connecting to {label}…", diagnosis)


def _gist(status: ServerStatus | None) -> object:
    """All of a status that the pane depends on."""
    if status is None:
        return None
    trouble = status.state if status.state in (State.OFF, State.FAILED) else None
    return status.name, status.definition.label, trouble, status.diagnosis

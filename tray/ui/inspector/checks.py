"""What would trip a client or a model."""

import collections
import re
from collections.abc import Iterator
from functools import partial

from PySide6.QtGui import QFont, QTextCharFormat
from PySide6.QtWidgets import QWidget

from tray.timeline import entries
from tray.timeline.reader import TimelineReader
from tray.ui.inspector.background import Background
from tray.ui.inspector.checker import Verdict
from tray.ui.inspector.inputs import TextBox, one_line
from tray.ui.inspector.offers import Kind, Offer
from tray.ui.inspector.values import object_of, text_at
from tray.ui.layouts import column
from tray.ui.widgets import Label
from tray.ui.words import counted

#: Gemini CLI cuts a tool's name here, and Windsurf takes this many tools.
NAME_LENGTH, TOOL_COUNT = 63, 100
#: A description with fewer words than this that are not in the name adds little to it.
TELLING_WORDS = 2
MAX_FINDINGS = 500

#: What it is about, and a sentence.
Finding = tuple[str, str]

_SERVER = "This server"
_DRAFT_7 = "http://json-schema.org/draft-07/schema#"
_DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"


def findings(offers: list[Offer]) -> Iterator[Finding]:
    tools = [offer for offer in offers if offer.kind is Kind.TOOL]
    if len(tools) > TOOL_COUNT:
        yield _SERVER, f"There are {len(tools)} tools. Windsurf takes {TOOL_COUNT} in all."
    for name, count in collections.Counter(tool.name for tool in tools).items():
        if count > 1:
            yield one_line(name), f"{count} tools have this name."
    for offer in offers:
        for fault in _faults(offer):
            yield one_line(offer.label), fault


def _faults(offer: Offer) -> Iterator[str]:
    words, named = (
        set(re.findall(r"[^\W_]+", text[:500].casefold()))
        for text in (offer.description, offer.name)
    )
    if not offer.description:
        yield f"This {offer.kind} has no description."
    elif offer.description.isascii() and len(words - named) < TELLING_WORDS:
        yield "The description says little more than the name."
    if offer.kind is not Kind.TOOL:
        return
    if len(offer.name) > NAME_LENGTH:
        yield f"Gemini CLI cuts names at {NAME_LENGTH} characters."
    if not re.fullmatch(r"[a-zA-Z0-9_-]+", offer.name):
        yield "Some clients, such as Codex, take only letters, digits, _ and - in a name."
    if offer.input_schema.get("type") != "object":
        yield 'The input schema must have "type": "object".'
    fields = object_of(offer.input_schema.get("properties"))
    if bare := [name for name, each in fields.items() if not text_at(each, "description")]:
        yield f"These arguments have no description: {one_line(', '.join(bare))}."


def noise(timeline: str) -> Iterator[Finding]:
    count, latest = 0, ""
    for part in TimelineReader(timeline).parts():
        for entry in entries.parse(part.lines):
            if entry.kind is entries.Kind.STDOUT:
                count, latest = count + 1, entry.text
    if count:
        words = "of text on stdout, which is for the protocol alone. The latest"
        yield _SERVER, f"The log has {counted(count, 'line')} {words}: {one_line(latest)}"


class ChecksView(QWidget):
    def __init__(self, background: Background) -> None:
        super().__init__()
        self._background = background
        self._edition = 0
        self.found: list[Finding] = []
        self.summary = Label(role="heading")
        self.text = TextBox("Findings")
        self.text.setReadOnly(True)
        about = Label("What would trip a client or a model.", "muted")
        self.setLayout(column(self.summary, about, self.text))

    def examine(self, offers: list[Offer], timeline: str) -> None:
        def proceed(found: list[Finding]) -> None:
            if edition != self._edition:
                return
            self.found += found
            if not schemas or not self.isVisible():
                self._show()
                return
            # One at a time, so that checking a call's arguments never waits long.
            name, side, schema = schemas.pop()
            draft = _DRAFT_7 if "/draft-0" in text_at(schema, "$schema") else _DRAFT_2020
            self._background.check(self, {"$ref": draft}, schema, partial(judged, name, side))

        def judged(name: str, side: str, verdict: Verdict) -> None:
            faults = [f"is invalid at {problem}" for problem in verdict.problems[:1]]
            faults += [f"was not checked: {verdict.unchecked}."] if verdict.unchecked else []
            proceed([(name, f"The {side} schema {fault}") for fault in faults])

        self._edition = edition = self._edition + 1
        self.found = []
        self.text.clear()
        self.summary.setText("Checking…")
        schemas = [
            (one_line(offer.name), side, schema)
            for offer in reversed(offers)
            for side, schema in (("output", offer.output_schema), ("input", offer.input_schema))
            if schema and offer.kind is Kind.TOOL
        ]
        self._background.run(self, lambda: [*noise(timeline), *findings(offers)], proceed)

    def _show(self) -> None:
        count = len(self.found)
        self.summary.setText(counted(count, "finding") if count else "No findings")
        grouped = collections.defaultdict(list)
        for subject, sentence in self.found[:MAX_FINDINGS]:
            grouped[subject].append(sentence)
        if count > MAX_FINDINGS:
            grouped["And more"].append(f"Only the first {MAX_FINDINGS} are listed.")
        bold = QTextCharFormat()
        bold.setFontWeight(QFont.Weight.DemiBold)
        cursor = self.text.textCursor()
        cursor.beginEditBlock()
        for subject, sentences in grouped.items():
            cursor.insertText(subject, bold)
            cursor.insertText("\n".join(["", *sentences, "\n"]), QTextCharFormat())
        cursor.endEditBlock()
        self.text.moveCursor(cursor.MoveOperation.Start)

"""A form made from a JSON Schema.

The arguments themselves are the only state. A field shows its part of them and writes back only
when it is edited, so whatever the form cannot show survives it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLayout, QWidget

from tray.ui.inspector.checker import Problem
from tray.ui.inspector.inputs import Note, Picker, SuggestingText, one_line
from tray.ui.inspector.shapes import Shape, blank, shape_of, starting_members, with_member
from tray.ui.inspector.slots import Slot, options_button, value_editor
from tray.ui.inspector.values import ABSENT, Place, list_of, object_of, text_at
from tray.ui.layouts import Grow, Part, clear, column, row
from tray.ui.widgets import Button, Card, Label, set_variant
from tray.ui.words import clipped, counted

#: Past these, the rest is edited as JSON.
MAX_FIELDS = 60
MAX_ITEMS = 30
MAX_NESTING = 8

#: The fields that a new form makes in one turn of the event loop. Each takes milliseconds.
BATCH = 10

FIELD_GAP = 12


def _add_whole(layout: QLayout, parts: QLayout) -> None:
    """In one widget, since each that joins a visible form has all of it laid out again."""
    body = QWidget(layout.parentWidget())
    body.setLayout(parts)
    layout.addWidget(body)
    body.show()


class Form(QWidget):
    edited = Signal(object)
    #: An argument's name, and the `SuggestingText` that would like values for it.
    wanted = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self._layout = column()
        self.setLayout(self._layout)
        self.setStyleSheet('QPushButton[role="quiet"] { padding: 0 2px; min-height: 16px; }')
        self.inputs: dict[Place, QWidget] = {}
        self.errors: dict[Place, Note] = {}
        self._shape = shape_of({}, {})
        self._value: Any = {}
        self.suggesting = False
        self._opened: set[Place] = set()
        self._variants: dict[Place, int] = {}
        #: The outermost fields that are still to be made, and where they go.
        self._unmade: Iterator[Part] = iter(())
        self._batches = column()
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(partial(self._make_fields, BATCH))

    def show_value(self, shape: Shape, value: Any) -> None:
        if new := shape is not self._shape:
            self._opened, self._variants = set(), {}
        self._shape, self._value = shape, value
        # A form that is in use is made whole, or it would lose its scroll position.
        self._rebuild(at_once=BATCH if new else None)

    def show_problems(self, problems: Iterable[Problem]) -> None:
        """Each at its own field or, where there is none, at the nearest one around it."""
        self._make_fields(None)
        sentences: dict[Place, list[str]] = {place: [] for place in self.errors}
        for problem in problems:
            place = problem.place
            while place not in sentences:
                place = place[:-1]
            sentences[place].append(str(problem._replace(place=problem.place[len(place) :])))
        for place, found in sentences.items():
            self.errors[place].say("\n".join(found[:3]))
            if place in self.inputs:
                set_variant(self.inputs[place], "tone", "danger" if found else "")

    def _rebuild(self, focus: Place | None = None, at_once: int | None = None) -> None:
        clear(self._layout)
        self._unmade = iter(())
        self._shape.reader.refresh()
        self.inputs, self.errors = {}, {}
        parts = column(self._error_note(()), gap=FIELD_GAP)
        if self._shape.kind in ("object", "union"):
            whole = Slot(self._shape, (), self._value, True, self._write)
            parts.addLayout(column(self._editor(whole)))
        else:
            schema = self._shape.schema
            free = schema.get("properties") or schema.get("additionalProperties")
            words = "Enter the arguments as JSON." if free else "There is nothing to fill in."
            parts.addWidget(Note(words, "muted"))
        parts.addStretch(1)
        _add_whole(self._layout, parts)
        self._make_fields(at_once)
        for place, widget in self.inputs.items():
            if focus is not None and place[: len(focus)] == focus:
                widget.setFocus()
                break

    def _make_fields(self, most: int | None) -> None:
        if fields := list(islice(self._unmade, most)):
            _add_whole(self._batches, column(*fields, gap=FIELD_GAP))
            self._soon.start()

    def _write(self, value: Any) -> None:
        self._value = object_of(value)
        self.edited.emit(self._value)

    def _reshape(self, slot: Slot, value: Any, focus: Place | None = None) -> None:
        """An edit that changes which fields there are."""
        slot.write(value)
        self._rebuild(slot.place if focus is None else focus)

    def _error_note(self, place: Place) -> Note:
        self.errors[place] = note = Note()
        note.setProperty("tone", "danger")
        return note

    def _field(self, slot: Slot, name: str, action: Button) -> QLayout:
        hint = ", ".join(filter(None, [slot.shape.hint, "" if slot.required else "optional"]))
        label = Label(one_line(name, 60), "strong")
        label.setMinimumWidth(1)
        heading = row(label, Grow(Label(hint, "caption", wrap=True)), action, gap=6)
        description = clipped(text_at(slot.shape.schema, "description"), 400).strip()
        error = self._error_note(slot.place)
        return column(heading, Note(description), self._editor(slot), error, gap=4)

    def _editor(self, slot: Slot) -> Part:
        shape = slot.shape
        if len(slot.place) >= MAX_NESTING:
            return Note("This is nested too deeply for the form. Edit it in the JSON.")
        nested = {"object": self._object, "array": self._array, "union": self._union}
        if shape.kind in nested and shape.holds(slot.value) and not shape.choices:
            return nested[shape.kind](slot)
        self.inputs[slot.place] = box = value_editor(slot, self.suggesting)
        if isinstance(box, SuggestingText):
            box.wanted.connect(lambda: self.wanted.emit(slot.place[0], box))
        return box

    def _union(self, slot: Slot) -> Part:
        def pick(index: int) -> None:
            self._variants[slot.place] = index
            self._opened.add(slot.place)
            self._reshape(slot, ABSENT)

        variants = slot.shape.variants
        chosen = slot.shape.variant_for(slot.value, self._variants.get(slot.place, 0))
        labels = [
            text_at(variant.schema, "title")
            or ", ".join(name[:40] for name in variant.names[:4])
            or variant.noun.capitalize()
            for variant in variants
        ]
        picker = Picker(f"Form of {slot.name}", labels)
        picker.setCurrentIndex(chosen)
        picker.currentIndexChanged.connect(pick)
        return column(picker, self._editor(replace(slot, shape=variants[chosen])), gap=4)

    def _object(self, slot: Slot) -> Part:
        present = isinstance(slot.value, dict)
        holder = slot.value if present else starting_members(slot.shape)

        def open_up() -> None:
            self._opened.add(slot.place)
            self._rebuild(slot.place)

        def write(name: str, value: Any) -> None:
            nonlocal holder
            holder = with_member(slot.shape, holder, name, value)
            empty = all(member in ({}, []) for member in holder.values())
            slot.write(ABSENT if empty and not slot.required else holder)

        def fields() -> Iterator[Part]:
            names, required = slot.shape.names, slot.shape.required
            for made, name in enumerate(names):
                if len(self.errors) > MAX_FIELDS:
                    more = counted(len(names) - made, "more field")
                    yield Note(f"{more} can be set in the JSON.")
                    return
                member = Slot(
                    slot.shape.member(name),
                    (*slot.place, name),
                    holder.get(name, ABSENT),
                    name in required,
                    partial(write, name),
                )
                yield self._field(member, name, self._options(member))

        if not present and slot.place not in self._opened:
            button = Button("Fill in", open_up, icon="plus", tip=f"Fill in {slot.name}")
            self.inputs[slot.place] = button
            return row(button, Note(slot.placeholder), None)
        if slot.place:
            return Card(*fields(), gap=FIELD_GAP, margin=10)
        self._unmade, self._batches = fields(), column(gap=FIELD_GAP)
        return self._batches

    def _array(self, slot: Slot) -> Part:
        def write(index: int, value: Any) -> None:
            items[index] = "" if value is ABSENT else value
            slot.write(list(items))

        def remove(index: int) -> None:
            del items[index]
            self._reshape(slot, items if items or slot.required else ABSENT)

        def add() -> None:
            items.append(blank(slot.shape.item(len(items))))
            self._reshape(slot, items, (*slot.place, len(items) - 1))

        items = list(list_of(slot.value))
        fields: list[Part] = []
        for index, value in enumerate(items):
            if index == MAX_ITEMS or len(self.errors) > MAX_FIELDS:
                more = counted(len(items) - index, "more item")
                return column(*fields, Note(f"{more} can be edited in the JSON."))
            shape = slot.shape.item(index)
            # An item cannot be left out, so an empty one is "", whatever its kind.
            shown = ABSENT if value == "" and shape.kind != "string" else value
            item = Slot(shape, (*slot.place, index), shown, True, partial(write, index))
            drop = Button(
                "", partial(remove, index), "quiet", icon="close", tip=f"Remove item {index + 1}"
            )
            error = self._error_note(item.place)
            fields.append(column(row(self._editor(item), drop, gap=2), error, gap=4))
        self.inputs[slot.place] = button = Button("Add item", add, icon="plus")
        button.setAccessibleName(f"Add an item to {slot.name}")
        return column(*fields, row(button, Note(slot.placeholder), None), gap=6)

    def _options(self, slot: Slot) -> Button:
        def put(value: Any) -> None:
            self._opened.discard(slot.place)
            self._reshape(slot, value)

        return options_button(slot, put)

"""A form made from a JSON Schema.

The arguments themselves are the only state. A field shows its part of them and writes back only
when it is edited, so whatever the form cannot show survives it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLayout, QLineEdit, QMenu, QWidget

from tray.ui.inspector.checker import Problem
from tray.ui.inspector.inputs import GrowingText, Note, Picker, SuggestingText, one_line
from tray.ui.inspector.shapes import Shape, blank, shape_of, starting_members, with_member
from tray.ui.inspector.values import (
    ABSENT,
    Place,
    brief,
    clipped,
    counted,
    list_of,
    object_of,
    parse_loosely,
    parse_number,
    same,
    text_at,
    written,
)
from tray.ui.widgets import Button, Card, Label, Part, clear, column, row, set_variant

#: Past these, the rest is edited as JSON.
MAX_FIELDS = 60
MAX_ITEMS = 30
MAX_NESTING = 8

#: The fields that a new form makes in one turn of the event loop. Each takes milliseconds.
BATCH = 10

TEXT_LINES = 6
FIELD_GAP = 12

_EMPTY = {"string": ("empty text", ""), "array": ("an empty list", []), "object": ("{}", {})}


@dataclass(frozen=True)
class _Slot:
    """One value's place in the arguments."""

    shape: Shape
    place: Place
    value: Any
    required: bool
    write: Callable[[Any], None]

    @property
    def name(self) -> str:
        return one_line(".".join(map(str, self.place))) or "Arguments"

    @property
    def placeholder(self) -> str:
        if self.value is None or self.value == "":
            return "null" if self.value is None else "Empty text"
        default = self.shape.default
        if self.required or default is ABSENT or default is None:
            return ""
        return f"Default: {brief(default, 40)}"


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
            whole = _Slot(self._shape, (), self._value, True, self._write)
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

    def _reshape(self, slot: _Slot, value: Any, focus: Place | None = None) -> None:
        """An edit that changes which fields there are."""
        slot.write(value)
        self._rebuild(slot.place if focus is None else focus)

    def _error_note(self, place: Place) -> Note:
        self.errors[place] = note = Note()
        note.setProperty("tone", "danger")
        return note

    def _field(self, slot: _Slot, name: str, action: Button) -> QLayout:
        hint = ", ".join(filter(None, [slot.shape.hint, "" if slot.required else "optional"]))
        label = Label(one_line(name, 60), "strong")
        label.setMinimumWidth(1)
        heading = row(label, action, gap=6)
        heading.insertWidget(1, Label(hint, "caption", wrap=True), 1)
        description = clipped(text_at(slot.shape.schema, "description"), 400).strip()
        error = self._error_note(slot.place)
        return column(heading, Note(description), self._editor(slot), error, gap=4)

    def _editor(self, slot: _Slot) -> Part:
        shape = slot.shape
        if len(slot.place) >= MAX_NESTING:
            return Note("This is nested too deeply for the form. Edit it in the JSON.")
        if not shape.holds(slot.value) or shape.kind in ("json", "null"):
            return self._json(slot)
        if shape.choices:
            return self._choice(slot)
        editors: dict[str, Callable[[_Slot], Part]] = {
            "string": self._text,
            "object": self._object,
            "array": self._array,
            "union": self._union,
        }
        return editors.get(shape.kind, self._number)(slot)

    def _typed(
        self, slot: _Slot, box: GrowingText | QLineEdit, read: Callable[[str], Any]
    ) -> QWidget:
        def changed() -> None:
            text = box.text()
            if not slot.required or slot.value in (None, ""):
                box.setPlaceholderText(replace(slot, value=ABSENT).placeholder)
            slot.write(read(text) if text else ABSENT)

        box.setPlaceholderText(slot.placeholder)
        box.textChanged.connect(changed)
        self.inputs[slot.place] = box
        return box

    def _text(self, slot: _Slot) -> QWidget:
        text = slot.value if isinstance(slot.value, str) else ""
        if not self.suggesting:
            return self._typed(slot, GrowingText(slot.name, text, TEXT_LINES), str)
        box = SuggestingText(slot.name, text, TEXT_LINES)
        box.wanted.connect(lambda: self.wanted.emit(slot.place[0], box))
        return self._typed(slot, box, str)

    def _number(self, slot: _Slot) -> QWidget:
        # Not a spin box, which would round a large integer.
        box = QLineEdit("" if slot.value in (ABSENT, None) else written(slot.value))
        box.setAccessibleName(slot.name)
        return self._typed(slot, box, lambda text: parse_number(text) if text.strip() else ABSENT)

    def _json(self, slot: _Slot) -> QWidget:
        text = "" if slot.value is ABSENT else written(slot.value)
        box = GrowingText(slot.name, text, TEXT_LINES, mono=True)
        return self._typed(slot, box, lambda text: parse_loosely(text) if text.strip() else ABSENT)

    def _choice(self, slot: _Slot) -> QWidget:
        unset = replace(slot, value=ABSENT).placeholder or "Leave out"
        choices = [("Choose…" if slot.required else unset, ABSENT), *slot.shape.choices]
        if not any(same(value, slot.value) for _, value in choices):
            choices.append(("null", None))
        picker = Picker(slot.name, [label for label, _ in choices])
        picker.setCurrentIndex([same(value, slot.value) for _, value in choices].index(True))
        picker.currentIndexChanged.connect(lambda index: slot.write(choices[index][1]))
        self.inputs[slot.place] = picker
        return picker

    def _union(self, slot: _Slot) -> Part:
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

    def _object(self, slot: _Slot) -> Part:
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
                member = _Slot(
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

    def _array(self, slot: _Slot) -> Part:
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
            item = _Slot(shape, (*slot.place, index), shown, True, partial(write, index))
            drop = Button(
                "", partial(remove, index), "quiet", icon="close", tip=f"Remove item {index + 1}"
            )
            error = self._error_note(item.place)
            fields.append(column(row(self._editor(item), drop, gap=2), error, gap=4))
        self.inputs[slot.place] = button = Button("Add item", add, icon="plus")
        button.setAccessibleName(f"Add an item to {slot.name}")
        return column(*fields, row(button, Note(slot.placeholder), None), gap=6)

    def _options(self, slot: _Slot) -> Button:
        """What an empty field cannot say by itself."""

        def show() -> None:
            options = [("Leave out", ABSENT)]
            if slot.shape.kind in _EMPTY:
                noun, empty = _EMPTY[slot.shape.kind]
                options.append((f"Send {noun}", empty))
            if slot.shape.nullable:
                options.append(("Send null", None))
            menu = QMenu(button)
            menu.aboutToHide.connect(menu.deleteLater)
            for caption, value in options:
                menu.addAction(caption).triggered.connect(lambda _=False, value=value: put(value))
            menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

        def put(value: Any) -> None:
            self._opened.discard(slot.place)
            self._reshape(slot, value)

        button = Button("", show, "quiet", icon="more", tip=f"Options for {slot.name}")
        return button

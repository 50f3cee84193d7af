"""One value of a form, and the editors of values that have no fields inside them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from tray.ui.inspector.inputs import GrowingText, Picker, SuggestingText, one_line
from tray.ui.inspector.shapes import Shape
from tray.ui.inspector.values import (
    ABSENT,
    Place,
    brief,
    parse_loosely,
    parse_number,
    same,
    written,
)
from tray.ui.widgets import Button

TEXT_LINES = 6

_EMPTY = {"string": ("empty text", ""), "array": ("an empty list", []), "object": ("{}", {})}


@dataclass(frozen=True)
class Slot:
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


def value_editor(slot: Slot, suggesting: bool) -> QWidget:
    shape, value = slot.shape, slot.value
    if not shape.holds(value) or shape.kind in ("json", "null"):
        box = GrowingText(
            slot.name, "" if value is ABSENT else written(value), TEXT_LINES, mono=True
        )
        return _typed(slot, box, lambda text: parse_loosely(text) if text.strip() else ABSENT)
    if shape.choices:
        return _choice(slot)
    if shape.kind == "string":
        kind = SuggestingText if suggesting else GrowingText
        return _typed(
            slot, kind(slot.name, value if isinstance(value, str) else "", TEXT_LINES), str
        )
    # Not a spin box, which would round a large integer.
    line = QLineEdit("" if value in (ABSENT, None) else written(value))
    line.setAccessibleName(slot.name)
    return _typed(slot, line, lambda text: parse_number(text) if text.strip() else ABSENT)


def _typed(slot: Slot, box: GrowingText | QLineEdit, read: Callable[[str], Any]) -> QWidget:
    def changed() -> None:
        text = box.text()
        if not slot.required or slot.value in (None, ""):
            box.setPlaceholderText(replace(slot, value=ABSENT).placeholder)
        slot.write(read(text) if text else ABSENT)

    box.setPlaceholderText(slot.placeholder)
    box.textChanged.connect(changed)
    return box


def _choice(slot: Slot) -> QWidget:
    unset = replace(slot, value=ABSENT).placeholder or "Leave out"
    choices = [("Choose…" if slot.required else unset, ABSENT), *slot.shape.choices]
    if not any(same(value, slot.value) for _, value in choices):
        choices.append(("null", None))
    picker = Picker(slot.name, [label for label, _ in choices])
    picker.setCurrentIndex([same(value, slot.value) for _, value in choices].index(True))
    picker.currentIndexChanged.connect(lambda index: slot.write(choices[index][1]))
    return picker


def options_button(slot: Slot, put: Callable[[Any], None]) -> Button:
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

    button = Button("", show, "quiet", icon="more", tip=f"Options for {slot.name}")
    return button

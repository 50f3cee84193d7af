"""The form and its JSON."""

import json

import pytest
from PySide6.QtWidgets import QMenu

from tray.ui.inspector import checker
from tray.ui.inspector.arguments import ArgumentsEditor
from tray.ui.inspector.background import Background
from tray.ui.inspector.form import BATCH, MAX_FIELDS, MAX_NESTING
from tray.ui.inspector.inputs import Picker

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


@pytest.fixture
def editor(qtbot, hands, qapp):
    background = Background(qapp)
    editor = ArgumentsEditor(background)
    qtbot.addWidget(editor)
    editor.show()
    yield editor
    background.close()


@pytest.fixture
def submit(editor, hands):
    def submit():
        verdicts = []
        editor.submit(verdicts.append)
        hands.until(lambda: verdicts)
        return verdicts[0]

    return submit


def test_optional_fields_left_empty_are_left_out(editor, hands):
    schema = record(
        note=TEXT,
        limit=WHOLE | {"default": 5},
        flag={"type": "boolean"},
        tags={"type": "array", "items": TEXT},
        inner=record(city=TEXT),
    )
    editor.start(schema, None)
    assert editor.value == {}
    assert editor.form.inputs["limit",].placeholderText() == "Default: 5"
    hands.press(editor, "Fill in")
    hands.press(editor, "Add an item to tags")
    for place in ("note",), ("inner", "city"), ("tags", 0):
        hands.type(editor.form.inputs[place], "x")
    editor.form.inputs["flag",].setCurrentText("false")
    filled = {"note": "x", "flag": False, "tags": ["x"], "inner": {"city": "x"}}
    assert json.loads(editor.json.text()) == editor.value == filled

    for place in ("note",), ("inner", "city"):
        hands.type(editor.form.inputs[place], "")
    editor.form.inputs["flag",].setCurrentIndex(0)
    hands.press(editor, "Remove item 1")
    assert editor.value == {}


def test_required_fields_start_with_what_the_schema_suggests(editor):
    schema = record(
        "abcd", a=WHOLE | {"default": 5}, b={"const": "v1"}, c={"type": "array"}, d=TEXT
    )
    editor.start(schema, None)
    assert editor.value == {"a": 5, "b": "v1", "c": []}


@pytest.mark.parametrize(("option", "sent"), [("Send null", None), ("Send empty text", "")])
def test_null_and_empty_text_can_be_sent_on_purpose(editor, hands, option, sent):
    editor.start(record(note={"type": ["string", "null"]}), None)
    hands.press(editor, "Options for note")
    menu = editor.findChild(QMenu)
    next(action for action in menu.actions() if action.text() == option).trigger()
    menu.close()
    assert editor.value == {"note": sent}


def test_the_form_follows_the_json_and_keeps_what_it_cannot_show(editor, hands):
    editor.start(record(big=WHOLE, odd=WHOLE, note=TEXT), None)
    typed = {"big": 2**80 + 1, "odd": [1], "extra": {"a": None}, "note": "a\u00a0b\nc"}
    editor.json.setPlainText(json.dumps(typed))
    hands.until(lambda: editor.form.inputs["big",].text() == str(2**80 + 1))
    editor.form.inputs["note",].insertPlainText(">")
    assert json.loads(editor.json.text()) == typed | {"note": ">a\u00a0b\nc"}


def test_broken_json_is_never_sent_or_overwritten(editor):
    editor.start(record(note=TEXT), None)
    editor.json.setPlainText('{\n"note": }')
    editor.submit(pytest.fail)
    assert editor.json_error.text() == "Line 2, column 9: Expecting value."
    assert not editor.form.isEnabled()


def test_a_union_is_picked_and_its_errors_show_at_the_field(editor, hands, submit):
    cat = record(["kind"], kind={"const": "cat"}, lives=WHOLE | {"maximum": 9}) | {"title": "Cat"}
    dog = record(["kind"], kind={"const": "dog"}, tricks=WHOLE) | {"title": "Dog"}
    pet = {"oneOf": [{"$ref": "#/$defs/dog"}, {"$ref": "#/$defs/cat"}]}
    editor.start(record(pet=pet) | {"$defs": {"cat": cat, "dog": dog}}, None)
    editor.findChild(Picker).setCurrentText("Cat")
    hands.type(editor.form.inputs["pet", "lives"], "10")
    assert editor.value == {"pet": {"kind": "cat", "lives": 10}}
    submit()
    assert editor.form.errors["pet", "lives"].text() == "Must be at most 9."


def test_recursive_and_huge_schemas_make_a_bounded_form(editor, hands, submit):
    selves = {f"f{n}": {"$ref": "#"} for n in range(5000)}
    editor.start(record(selves, **selves), None)
    hands.until(lambda: len(editor.form.errors) > MAX_FIELDS)
    submit()
    assert len(editor.form.errors) <= MAX_FIELDS + MAX_NESTING
    editor.start(record(["loop"], loop={"anyOf": [{"$ref": "#/properties/loop"}] * 9}), {"loop": 1})
    assert submit().unchecked == "the schema refers to itself without end"


def test_a_long_form_is_completed_in_steps_and_keeps_what_was_typed_meanwhile(editor, hands):
    editor.start(record(**{f"f{n}": TEXT for n in range(MAX_FIELDS)}), {"f40": "kept"})
    assert len(editor.form.inputs) == BATCH
    editor.form.inputs["f0",].setPlainText("first")
    hands.until(lambda: len(editor.form.inputs) == MAX_FIELDS)
    hands.type(editor.form.inputs["f59",], "last")
    assert editor.form.inputs["f40",].text() == "kept"
    assert editor.value == {"f0": "first", "f40": "kept", "f59": "last"}


def test_a_catastrophic_pattern_is_given_up_on(editor, hands, submit, monkeypatch):
    editor.start(record(word=TEXT | {"pattern": "^(a+)+$"}), {"word": "a" * 60 + "!"})
    with monkeypatch.context() as patch:
        patch.setattr(checker, "CHECK_SECONDS", 0.1)
        assert submit().unchecked == "the schema takes too long to apply"
    hands.type(editor.form.inputs["word",], "b")
    assert [each.sentence for each in submit().problems] == ['Must match the pattern "^(a+)+$".']


def test_a_reference_to_elsewhere_is_not_loaded(editor, submit, tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "string"}')
    editor.start(record(a={"$ref": (tmp_path / "schema.json").as_uri()}), {"a": 1})
    verdict = submit()
    assert not verdict.problems
    assert verdict.unchecked.endswith("which is not in it")

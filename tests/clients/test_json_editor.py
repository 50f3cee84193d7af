import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tray.clients.json_editor import JsonDocument
from tray.clients.syntax import MAX_DEPTH, Fault

NAMES = st.sampled_from(["a", "b", "c", "año", "//", '"}', "/*", "\\", ",]", "", "\u2028"])
SCALARS = NAMES | st.sampled_from([None, True, 0, -1.5, "\ud83d"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner), max_leaves=6
)
OBJECTS = st.dictionaries(NAMES, VALUES | st.dictionaries(NAMES, VALUES, max_size=3), max_size=3)
SPACES = ["", "", " ", "\n", "\n  ", "\r\n\t", " \n\n"]
COMMENTS = [' // "x": {,\n', "/* ,}\n// */", "\n  // own line\r\n  ", " /**/ "]


@st.composite
def documents(draw):
    """Data, a text that spells it in any layout, and whether that text is strict JSON."""
    data, strict = draw(OBJECTS), draw(st.booleans())
    random = draw(st.randoms(use_true_random=True))

    def gap():
        return random.choice(SPACES if strict else SPACES + COMMENTS)

    def spell(value):
        if isinstance(value, dict):
            ends, items = "{}", [f"{spell(key)}:{spell(each)}" for key, each in value.items()]
        elif isinstance(value, list):
            ends, items = "[]", [spell(each) for each in value]
        else:
            return gap() + json.dumps(value) + gap()
        comma = "," if items and not strict and random.random() < 0.5 else ""
        return gap() + ends[0] + ",".join(items) + comma + gap() + ends[1] + gap()

    return data, spell(data), strict


def objects_in(data, keys=()):
    yield keys, data
    for key, value in data.items():
        if isinstance(value, dict):
            yield from objects_in(value, (*keys, key))


def read(text, strict):
    return json.loads(text) if strict else JsonDocument(text).data


def comments(text):
    return [text[start:end] for start, end in JsonDocument(text).comments]


@settings(max_examples=150)
@given(documents(), VALUES)
def test_adding_changes_one_member_and_removing_it_restores_the_text(document, value):
    data, text, strict = document
    for keys, parent in list(objects_in(data)):
        added = JsonDocument(text).put((*keys, "new"), value)
        added.encode()
        parent["new"] = value
        assert read(added, strict) == data
        assert comments(added) == comments(text)
        del parent["new"]
        removed = JsonDocument(added).remove((*keys, "new"))
        assert read(removed, strict) == data
        assert comments(removed) == comments(text)
        assert removed == text or not parent


@settings(max_examples=150)
@given(documents(), VALUES)
def test_any_member_can_be_replaced_or_removed(document, value):
    data, text, strict = document
    for keys, parent in objects_in(data):
        for key in parent:
            expected = copy.deepcopy(data)
            changed = dict(objects_in(expected))[keys]
            changed[key] = value
            assert read(JsonDocument(text).put((*keys, key), value), strict) == expected
            del changed[key]
            assert read(JsonDocument(text).remove((*keys, key)), strict) == expected


@given(documents())
def test_without_its_comments_and_trailing_commas_a_text_is_strict(document):
    data, text, _ = document
    parsed = JsonDocument(text)
    assert json.loads(parsed.without(parsed.comments + parsed.trailing_commas)) == data


@settings(max_examples=200)
@given(
    documents(), st.integers(0, 200), st.integers(0, 200), st.text('"\\,:{}[]/*N“\n\0', max_size=2)
)
def test_a_damaged_text_is_read_or_explained(document, at, cut, typed):
    text = document[1]
    at %= len(text)
    text = text[:at] + typed + text[at + cut :]
    try:
        JsonDocument(text).line(("a", "b"))
    except Fault as fault:
        assert 1 <= fault.line <= text.count("\n") + 1


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ('{"x":1}', '{"x":1,"a":{"b":{"c":[1,2]}}}'),
        ('{ "a": null }', '{ "a": {"b": {"c": [1, 2]}} }'),
        (
            '{\r\n\t"a": {}\r\n}',
            '{\r\n\t"a": {\r\n\t\t"b": {\r\n\t\t\t"c": [1, 2]\r\n\t\t}\r\n\t}\r\n}',
        ),
        (
            '{\n "x": 1 // about x\n}',
            '{\n "x": 1, // about x\n "a": {\n  "b": {\n   "c": [1, 2]\n  }\n }\n}',
        ),
        ("// none", '// none\n{\n  "a": {\n    "b": {\n      "c": [1, 2]\n    }\n  }\n}\n'),
    ],
)
def test_a_new_member_and_its_parents_follow_the_style_of_the_text(text, result):
    assert JsonDocument(text).put(("a", "b"), {"c": [1, 2]}) == result


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', 2, "comma is missing"),
        ('{\n"a": 1,,\n"b": 2}', 2, "comma too many"),
        ('{"a": [,]}', 1, "comma too many"),
        ("{\n'a': 1}", 2, "single quotation mark"),
        ('{\n"a": "x”,\n"b": 1}', 2, "curly"),
        ('{\n"a”: "x"}', 2, "curly"),
        ('{\n"a": "C:\\\\x\\",\n"b": 1}', 2, "backslash"),
        ('{\n"a": "C:\\users"}', 2, "backslash"),
        ('{\n"a": "x,\n"b": 1}', 2, "closing quotation mark"),
        ('{\n\u00a0"a": 1}', 2, "invisible character (U+00A0)"),
        ('{"N": 1,\n"a": NaN}', 2, "NaN or Infinity"),
        ("```json\n{}\n```", 1, "Markdown"),
        ('{"a": node}', 1, "a value is missing"),
        ('{\n"a": [1}', 2, "does not match"),
        ('{"a": 1}\n}', 2, "after its last closing bracket"),
        ('{"a": 1\n/* never', 2, "never closed"),
        ('"mcpServers": {}', 1, "not inside { and }"),
        ("[]", 1, "not inside { and }"),
        ("\0" * 9, 1, "invisible character"),
        ('{"a": ' + "9" * 5000 + "}", 0, "too long"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_fault_is_named_with_its_line(text, line, cause):
    with pytest.raises(Fault) as caught:
        JsonDocument(text)
    assert (caught.value.line, cause in caught.value.cause) == (line, True), caught.value.cause


def test_a_text_cut_anywhere_is_called_cut_short():
    text = '{\n "a": [true, null, -1.5e+3],\n "b": {"c": "\\u00f1\\\\"}\n}'
    for end in range(1, len(text)):
        with pytest.raises(Fault, match="cut short"):
            JsonDocument(text[:end])


def test_nesting_is_limited():
    def nested(depth):
        return '{"a":' * depth + "1" + "}" * depth

    assert JsonDocument(nested(MAX_DEPTH)).data
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(Fault, match="levels deep"):
            JsonDocument(nested(depth))

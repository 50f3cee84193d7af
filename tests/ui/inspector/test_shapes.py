import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.ui.inspector.shapes import MAX_WORK, blank, shape_of, starting_members
from tray.ui.inspector.values import brief, parse, parse_number, written

KEYWORDS = "type properties required items prefixItems anyOf oneOf allOf enum const default $ref"
WORDS = ["object", "array", "string", "integer", "null", "a", "#", "#/properties/a", "#/anyOf/0"]
leaves = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)


def nested(leaf, keys):
    return st.recursive(leaf, lambda inner: st.lists(inner) | st.dictionaries(keys, inner))


values = nested(leaves | st.text(), st.text(max_size=2))
schemas = nested(leaves | st.sampled_from(WORDS), st.sampled_from(["a", *KEYWORDS.split()]))


@given(schemas, values)
def test_any_json_at_all_can_be_read_as_a_schema(schema, value):
    root = shape_of(schema, schema)
    for shape in root, root.member("a"), root.item(0):
        json.dumps([shape.hint, blank(shape), starting_members(shape)])
        if shape.variants and shape.holds(value):
            assert shape.variants[shape.variant_for(value)].holds(value)


def test_the_work_of_reading_a_schema_is_bounded_for_each_form():
    selves = {f"f{n}": {"$ref": "#"} for n in range(MAX_WORK // 10)}
    root = shape_of({"properties": selves}, {"properties": selves})
    kinds = [root.member(name).kind for name in root.names[:20]]
    assert (kinds[0], kinds[-1]) == ("object", "json")
    root.reader.refresh()
    assert root.member("f19").kind == "object"


@given(values)
def test_values_survive_being_written_and_read(value):
    assert written(parse(written(value, 2))) == written(value)
    assert len(brief(value, 20)) <= 20


@pytest.mark.parametrize("text", ["NaN", "1e999", '"\\ud800"', "[" * 150 + "]" * 150, "[" * 2000])
def test_what_cannot_be_sent_is_refused_with_a_sentence(text):
    with pytest.raises(ValueError, match=r"\.$"):
        parse(text)


@pytest.mark.parametrize(
    ("text", "number"),
    [(" +5", 5), ("007", 7), (".5", 0.5), (str(2**64 + 1), 2**64 + 1), ("nan",) * 2, ("1,5",) * 2],
)
def test_numbers_are_read_as_people_type_them(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    ("schema", "kind", "nullable"),
    [
        ({"anyOf": [{"$ref": "#/$defs/a~1b"}, {"type": "null"}]}, "integer", True),
        ({"allOf": [{"properties": {"a": {}}}, {"required": ["a"]}]}, "object", False),
        ({"oneOf": [{"const": 1, "title": "One"}, {"const": 2}]}, "choice", False),
        ({"type": ["string", "number", "null"]}, "union", True),
        ({"type": "object", "additionalProperties": {"type": "string"}}, "json", False),
        (True, "json", False),
    ],
)
def test_each_schema_gets_its_kind_of_field(schema, kind, nullable):
    shape = shape_of(schema, {"$defs": {"a/b": {"type": "integer"}}})
    assert (shape.kind, shape.nullable) == (kind, nullable)

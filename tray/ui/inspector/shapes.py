"""What kind of field a JSON Schema asks for.

A schema is read one level at a time, so recursion costs nothing until the user opens it. Whatever
has no field of its own is typed as JSON. Nothing here judges a value: see `verdicts`.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from tray.ui.inspector.values import (
    ABSENT,
    brief,
    kind_of,
    list_of,
    object_of,
    same,
    text_at,
)

#: Subschemas visited for one field: `$ref`, `allOf` and `anyOf` can loop, and multiply.
MAX_STEPS = 120
#: Keywords, members and choices read for one form. After that, each field is typed as JSON.
MAX_WORK = 100_000
#: Past this many, an enum's value is typed rather than picked.
MAX_CHOICES = 1000
#: Members looked at in one object. Any others are reached through the JSON.
MAX_MEMBERS = 200
#: Fields looked at for a starting value.
MAX_SEEDED = 200
#: A schema can require an object of its own kind, without end.
MAX_SEEDED_DEPTH = 3
#: Characters of a value from the schema that the form fills in unasked.
MAX_SEED = 2000
MAX_REFERENCE = 1000

#: What visiting a subschema costs, in the units of `MAX_WORK`, however small it is.
_STEP_WORK = 10
_TYPES = ("string", "integer", "number", "boolean", "object", "array")
_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "in steps of {}",
    "minLength": "length {} or more",
    "maxLength": "length {} or less",
    "minItems": "{} or more",
    "maxItems": "{} or fewer",
}
_NOUNS = {"string": "text", "integer": "whole number", "array": "list", "json": "JSON"}


@dataclass(frozen=True)
class Shape:
    #: One of `_TYPES`, or "choice", "union", "null" or "json".
    kind: str
    #: With its `$ref` and `allOf` folded in.
    schema: dict[str, Any]
    reader: "Reader" = field(repr=False)
    nullable: bool = False
    #: Label and value.
    choices: tuple[tuple[str, Any], ...] = ()
    variants: tuple["Shape", ...] = ()

    @property
    def default(self) -> Any:
        return self.schema.get("default", ABSENT)

    @property
    def seed(self) -> Any:
        """The value that the schema itself suggests: its default, or its only choice."""
        value = self.choices[0][1] if len(self.choices) == 1 else self.default
        return value if value is ABSENT or len(brief(value, MAX_SEED)) < MAX_SEED else ABSENT

    @cached_property
    def required(self) -> list[str]:
        names = list_of(self.schema.get("required"))[:MAX_MEMBERS]
        return [name for name in names if isinstance(name, str)]

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*object_of(self.schema.get("properties")), *self.required]))

    @property
    def noun(self) -> str:
        return _NOUNS.get(self.kind, self.kind)

    @property
    def hint(self) -> str:
        """Such as "whole number, at least 1"."""
        words = [] if self.kind in ("choice", "union", "boolean") else [self.noun]
        words.append(text_at(self.schema, "format")[:30])
        for keyword, phrase in _BOUNDS.items():
            if type(bound := self.schema.get(keyword)) in (int, float):
                words.append(phrase.format(brief(bound)))
        return ", ".join(filter(None, words))

    def member(self, name: str) -> "Shape":
        return self.reader.read(object_of(self.schema.get("properties")).get(name))

    def item(self, index: int) -> "Shape":
        items = self.schema.get("items")
        # Before draft 2020-12, a tuple was a list under `items`.
        fixed = list_of(self.schema.get("prefixItems", items))
        return self.reader.read(fixed[index] if index < len(fixed) else items)

    def holds(self, value: Any) -> bool:
        """Whether this kind of field can show the value."""
        if value is ABSENT or value is None or self.kind == "json":
            return True
        if self.variants:
            return any(variant.holds(value) for variant in self.variants)
        if self.choices:
            return any(same(value, choice) for _, choice in self.choices)
        return kind_of(value) == self.kind or {kind_of(value), self.kind} == {"integer", "number"}

    def variant_for(self, value: Any, preferred: int = 0) -> int:
        def fit(index: int) -> tuple[bool, int, bool]:
            variant = self.variants[index]
            shared = [name for name in variant.names[:MAX_MEMBERS] if name in object_of(value)]
            score = sum(1 if variant.member(name).holds(value[name]) else -9 for name in shared)
            return variant.holds(value), score, index == preferred

        return max(range(len(self.variants)), key=fit)


def shape_of(schema: Any, root: Any) -> Shape:
    return Reader(root).read(schema)


class Reader:
    """Reads the parts of one schema, with a bound on the work of doing so."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self._steps = 0
        self.refresh()

    def refresh(self) -> None:
        """A new form begins."""
        self._work = MAX_WORK

    def read(self, schema: Any) -> Shape:
        self._steps = MAX_STEPS
        return self._shape(schema)

    @property
    def _spent(self) -> bool:
        return self._steps < 0 or self._work < 0

    def _charge(self, schema: dict[str, Any]) -> dict[str, Any]:
        sizes = (len(part) for part in schema.values() if isinstance(part, list | dict))
        self._work -= _STEP_WORK + len(schema) + sum(sizes)
        return schema

    def _shape(self, schema: Any) -> Shape:
        flat = self._flatten(schema)
        if self._spent:
            return Shape("json", flat, self)
        values = [flat["const"]] if "const" in flat else list_of(flat.get("enum"))
        if 0 < len(values) <= MAX_CHOICES:
            title = text_at(flat, "title") if "const" in flat else ""
            choices = tuple((_label(value, title), value) for value in values)
            return Shape("choice", flat, self, choices=choices)
        for keyword in "anyOf", "oneOf":
            if branches := list_of(flat.get(keyword)):
                return self._either(flat, keyword, branches)
        kind = flat.get("type")
        if isinstance(kind, list):
            return self._either(flat, "type", [{"type": each} for each in kind])
        if kind is None:
            kind = "object" if "properties" in flat else "array" if "items" in flat else None
        shape = Shape(kind if kind in (*_TYPES, "null") else "json", flat, self)
        if kind == "boolean":
            return replace(shape, choices=(("true", True), ("false", False)))
        if kind == "object" and not (flat.get("properties") or flat.get("required")):
            return replace(shape, kind="json")
        return shape

    def _either(self, flat: dict[str, Any], keyword: str, branches: list[Any]) -> Shape:
        common = {key: value for key, value in flat.items() if key not in (keyword, "title")}
        shapes = []
        for branch in branches:
            shapes.append(self._shape(_merged(self._flatten(branch), common)))
            if self._spent:
                return Shape("json", flat, self)
        nullable = any(shape.kind == "null" or shape.nullable for shape in shapes)
        variants = tuple(
            variant
            for shape in shapes
            for variant in shape.variants or (shape,)
            if variant.kind != "null"
        )
        if len(variants) == 1:
            return replace(variants[0], nullable=nullable)
        if variants and all(variant.choices for variant in variants):
            choices = tuple(choice for variant in variants for choice in variant.choices)
            return Shape("choice", flat, self, nullable, choices[:MAX_CHOICES])
        return Shape("union" if variants else "json", flat, self, nullable, (), variants)

    def _flatten(self, schema: Any) -> dict[str, Any]:
        self._steps -= 1
        if self._spent:
            return {}
        flat = self._charge(dict(object_of(schema)))
        parts = list_of(flat.pop("allOf", None))[:MAX_STEPS]
        if isinstance(reference := flat.pop("$ref", None), str):
            parts.insert(0, self._follow(reference))
        for part in parts:
            if self._spent:
                break
            flat = self._charge(_merged(self._flatten(part), flat))
        return flat

    def _follow(self, reference: str) -> Any:
        """Only a pointer into the tool's own schema is followed."""
        start, *steps = unquote(reference[:MAX_REFERENCE]).split("/")
        self._work -= len(steps)
        target = self._root if start == "#" else None
        for step in steps:
            if isinstance(target, list):
                target = self._charge({str(i): each for i, each in enumerate(target[:MAX_MEMBERS])})
            target = object_of(target).get(step.replace("~1", "/").replace("~0", "~"))
        return target


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = base | over
    if "properties" in base and "properties" in over:
        first, second = object_of(base["properties"]), object_of(over["properties"])
        merged["properties"] = both = {}
        for name in [*first, *second][:MAX_MEMBERS]:
            parts = [each[name] for each in (first, second) if name in each]
            both[name] = parts[0] if len(parts) == 1 else {"allOf": parts}
    if "required" in base and "required" in over:
        merged["required"] = (list_of(base["required"]) + list_of(over["required"]))[:MAX_MEMBERS]
    return merged


def _label(value: Any, title: str) -> str:
    return title[:80] or (value[:80] if isinstance(value, str) and value else brief(value))


def starting_members(shape: Shape) -> dict[str, Any]:
    """What an object holds before anything is typed: what it must have, where that is known.

    An optional member's default is not sent, since the server applies it anyway.
    """
    start: dict[str, Any] = {}
    queue = [(start, shape, name, 0) for name in shape.required]
    for holder, parent, name, depth in queue:
        member = parent.member(name)
        if member.seed is not ABSENT:
            holder[name] = member.seed
        elif member.kind == "array":
            holder[name] = []
        elif member.kind == "object" and depth < MAX_SEEDED_DEPTH:
            holder[name] = {}
            wanted = member.required[: max(0, MAX_SEEDED - len(queue))]
            queue += [(holder[name], member, each, depth + 1) for each in wanted]
    return start


def blank(shape: Shape) -> Any:
    """The value of a new item in a list, which cannot be left out."""
    if shape.seed is not ABSENT:
        return shape.seed
    if shape.variants:
        return blank(shape.variants[0])
    if shape.choices:
        return shape.choices[0][1]
    if shape.kind == "object" or shape.schema.get("type") == "object":
        return starting_members(shape)
    return [] if shape.kind == "array" else ""


def with_member(shape: Shape, holder: dict[str, Any], name: str, value: Any) -> dict[str, Any]:
    """A copy in the schema's order. Members that the schema does not name are kept."""
    changed = holder | {name: value}
    order = dict.fromkeys([*shape.names[:MAX_MEMBERS], *changed])
    return {key: changed[key] for key in order if changed.get(key, ABSENT) is not ABSENT}

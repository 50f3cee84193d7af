"""Checks values against schemas. This is the program that `checker` runs: a line in, a line out."""

import faulthandler
import json
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

from tray.ui.inspector.checker import Problem, Verdict
from tray.ui.inspector.values import brief
from tray.ui.words import clipped, counted

MAX_PROBLEMS = 50

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}
_SENTENCES = {
    "minimum": "Must be at least {}.",
    "maximum": "Must be at most {}.",
    "exclusiveMinimum": "Must be above {}.",
    "exclusiveMaximum": "Must be below {}.",
    "multipleOf": "Must be a multiple of {}.",
    "const": "Must be {}.",
    "enum": "Must be one of {}.",
    "pattern": "Must match the pattern {}.",
    "uniqueItems": "Must not hold the same item twice.",
    "anyOf": "Fits none of the allowed forms.",
    "oneOf": "Must fit exactly one of the allowed forms.",
}
_COUNTS = {
    "minLength": ("least", "character"),
    "maxLength": ("most", "character"),
    "minItems": ("least", "item"),
    "maxItems": ("most", "item"),
}


def judge(schema: Any, value: Any) -> Verdict:
    try:
        dialect = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        # Without a registry of its own, jsonschema fetches whatever address a `$ref` names.
        errors = dialect(schema, registry=Registry()).iter_errors(value)
        return Verdict(tuple(dict.fromkeys(islice(_problems(errors), MAX_PROBLEMS))))
    except Unresolvable as error:
        return Verdict(unchecked=f"the schema refers to {brief(error.ref)}, which is not in it")
    except RecursionError:
        return Verdict(unchecked="the schema refers to itself without end")
    except Exception as error:  # A malformed schema can raise anything.
        reason = clipped(str(error).partition("\n")[0], 120)
        return Verdict(unchecked=f"the schema cannot be read ({reason})")


def _problems(errors: Iterable[Any]) -> Iterator[Problem]:
    for error in errors:
        place = tuple(error.absolute_path)
        if error.validator == "required":
            for name in error.validator_value:
                if name not in error.instance:
                    yield Problem((*place, name), "This is required.", missing=True)
        elif meant := _branch_meant(error):
            yield from _problems(meant)
        else:
            yield Problem(place, _sentence(error))


def _branch_meant(error: Any) -> list[Any]:
    """The errors of the one `anyOf` branch that the value was surely meant for, if there is one."""
    branches: dict[Any, list[Any]] = {}
    for each in error.context:
        if each.relative_schema_path:
            branches.setdefault(each.relative_schema_path[0], []).append(each)
    left = list(branches.values())
    for rules_out in (
        lambda each: each.validator == "type" and each.validator_value == "null",
        lambda each: each.validator == "type" and not each.relative_path,
        lambda each: each.validator == "const" and len(each.relative_path) <= 1,
    ):
        left = [branch for branch in left if not any(map(rules_out, branch))]
        if len(left) == 1:
            return left[0]
    return []


def _sentence(error: Any) -> str:
    rule, bound = error.validator, error.validator_value
    if rule == "type":
        kinds = bound if isinstance(bound, list) else [bound]
        return f"Must be {' or '.join(_TYPES.get(kind, str(kind)) for kind in kinds)}."
    if rule in _COUNTS:
        side, noun = _COUNTS[rule]
        return f"Must have at {side} {counted(bound, noun)}."
    if rule in _SENTENCES:
        return _SENTENCES[rule].format(brief(bound))
    return clipped(error.message, 200) + "."


def main() -> None:
    with open(os.devnull, "w") as nowhere:
        for line in sys.stdin.buffer:
            (schema, value), seconds = json.loads(line)
            # This watchdog needs no GIL, so it ends even a match that would never return.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            verdict = judge(schema, value)
            faulthandler.cancel_dump_traceback_later()
            print(json.dumps(verdict), flush=True)


if __name__ == "__main__":
    main()

"""JSON values, as the user types and reads them."""

import json
from typing import Any, Final

from tray.ui.words import clipped

#: A member that is left out. None cannot say that, because it is JSON's null.
ABSENT: Final[Any] = object()

#: The SDK cannot send anything much deeper.
MAX_DEPTH = 100

Place = tuple[str | int, ...]


def parse(text: str) -> Any:
    """Integers stay exact. ValueError has a sentence, also for what JSON cannot carry."""
    too_deep = f"This is nested more than {MAX_DEPTH} levels deep."
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise ValueError(f"Line {error.lineno}, column {error.colno}: {error.msg}.") from error
    except UnicodeError as error:
        raise ValueError("A \\u escape here is only half of a character.") from error
    except ValueError as error:
        raise ValueError("A number here is too large to send, or is NaN.") from error
    except RecursionError as error:
        raise ValueError(too_deep) from error
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [member for each in level for _, member in members(each)]
    if level:
        raise ValueError(too_deep)
    return value


def parse_loosely(text: str) -> Any:
    """What is not JSON is a string: checking it against the schema then says what is wrong."""
    try:
        return parse(text)
    except ValueError:
        return text


def parse_number(text: str) -> Any:
    """Also takes what people type and JSON forbids: `+5`, `007`, `.5`."""
    for convert in int, float:
        try:
            return parse(json.dumps(convert(text)))
        except ValueError:
            continue
    return text


def members(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def kind_of(value: Any) -> str:
    """JSON Schema's name for the value's type."""
    return _KINDS[type(value)]


_KINDS: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def written(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def same(one: Any, other: Any) -> bool:
    """Unlike `==`, this tells true from 1."""
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def brief(value: Any, limit: int = 60) -> str:
    """A value on one short line, at a cost that does not grow with its size."""
    if isinstance(value, str):
        return clipped(written(value[:limit]), limit)
    text = ""
    for piece in json.JSONEncoder(ensure_ascii=False).iterencode(value):
        text += piece[: limit + 1]
        if len(text) > limit:
            break
    return clipped(text, limit)


def text_at(source: Any, key: str) -> str:
    """A member that ought to be a string, from a server that may have sent anything."""
    value = object_of(source).get(key)
    return value if isinstance(value, str) else ""


def object_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def list_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []

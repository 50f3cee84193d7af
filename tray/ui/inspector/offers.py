"""A tool, prompt, resource or template as a server lists it.

Each has a schema for its arguments, so one page serves them all. A malformed one is still shown:
that is what an inspector is for.
"""

import enum
import re
from dataclasses import dataclass, field
from typing import Any, Self

from tray.protocol import eras
from tray.ui.inspector.values import list_of, object_of, text_at

#: More than this of a name or description is not searched.
MAX_SEARCHED = 4000

_EXPRESSION = re.compile(r"\{([+#./;?&]?)([^{}]*)\}")


class Kind(enum.StrEnum):
    TOOL = "tool"
    RESOURCE = "resource"
    TEMPLATE = "template"
    PROMPT = "prompt"

    @property
    def list_method(self) -> str:
        return "resources/templates/list" if self is Kind.TEMPLATE else f"{self}s/list"

    @property
    def member(self) -> str:
        """Of a page of the list."""
        return eras.LISTS[self.list_method]

    @property
    def group(self) -> "Kind":
        """Templates are shown among the resources."""
        return Kind.RESOURCE if self is Kind.TEMPLATE else self


Key = tuple[Kind, str]

_NAMED_BY = {Kind.RESOURCE: "uri", Kind.TEMPLATE: "uriTemplate"}
_METHODS = {eras.CALL_TOOL: Kind.TOOL, "prompts/get": Kind.PROMPT, "resources/read": Kind.RESOURCE}


@dataclass(frozen=True)
class Offer:
    kind: Kind
    #: What a request calls it: for a resource its address, and for a template the template.
    name: str
    title: str = ""
    description: str = ""
    input_schema: dict[str, Any] = field(default_factory=dict)
    output_schema: dict[str, Any] | None = None
    annotations: dict[str, Any] = field(default_factory=dict)
    #: A tool that can be run only as a task.
    needs_task: bool = False
    listed: bool = True

    @classmethod
    def read(cls, kind: Kind, item: Any) -> Self:
        item = object_of(item)
        annotations = object_of(item.get("annotations"))
        name = text_at(item, _NAMED_BY.get(kind, "name"))
        schema = object_of(item.get("inputSchema"))
        if kind is not Kind.TOOL:
            schema = _texts(_variables(name) if kind is Kind.TEMPLATE else item.get("arguments"))
        return cls(
            kind=kind,
            name=name,
            title=text_at(item, "title") or text_at(annotations, "title") or text_at(item, "name"),
            description=text_at(item, "description").strip(),
            input_schema=schema,
            output_schema=object_of(item.get("outputSchema")) or None,
            annotations=annotations,
            needs_task=text_at(item.get("execution"), "taskSupport") == "required",
        )

    @classmethod
    def unlisted(cls, kind: Kind, name: str) -> Self:
        note = f"This {kind} is not in the server's list."
        return cls(kind, name, "", note, {"additionalProperties": True}, listed=False)

    @classmethod
    def asked_for(cls, method: str, params: dict[str, Any]) -> Self | None:
        kind = _METHODS.get(method)
        return cls.unlisted(kind, text_at(params, _NAMED_BY.get(kind, "name"))) if kind else None

    @property
    def key(self) -> Key:
        return self.kind, self.name

    @property
    def label(self) -> str:
        return (self.title or self.name) if self.kind.group is Kind.RESOURCE else self.name

    @property
    def destructive(self) -> bool:
        return self.annotations.get("destructiveHint") is True

    @property
    def traits(self) -> list[tuple[str, str]]:
        """A word and its explanation for each annotation that the server set."""
        return [
            (word, meaning)
            for key, value, word, meaning in _TRAITS
            if self.annotations.get(key) is value
        ]

    def matches(self, search: str) -> bool:
        parts = self.name, self.title, self.description
        text = " ".join(part[:MAX_SEARCHED] for part in parts).casefold()
        return all(word in text for word in search.casefold().split())


def read_offers(kind: Kind, items: list[Any]) -> tuple[Offer, ...]:
    return tuple(Offer.read(kind, item) for item in items)


def _variables(template: str) -> list[dict[str, Any]]:
    """As a prompt would list them. An address makes sense without those that have an operator."""
    return [
        {"name": name.partition(":")[0].rstrip("*"), "required": operator in ("", "+")}
        for operator, names in _EXPRESSION.findall(template[:MAX_SEARCHED])
        for name in names.split(",")
    ]


def _texts(arguments: Any) -> dict[str, Any]:
    named = {text_at(each, "name"): object_of(each) for each in list_of(arguments)}
    return {
        "type": "object",
        "properties": {
            name: {"type": "string", "description": text_at(each, "description")}
            for name, each in named.items()
        },
        "required": [name for name, each in named.items() if each.get("required") is True],
    }


_TRAITS = (
    ("destructiveHint", True, "Destructive", "it may delete or overwrite things"),
    ("readOnlyHint", True, "Read-only", "it changes nothing"),
    ("readOnlyHint", False, "Makes changes", "it changes things"),
    ("idempotentHint", True, "Repeatable", "running it twice does no more than running it once"),
    ("openWorldHint", True, "Reaches outside", "it deals with the outside world, such as the web"),
)

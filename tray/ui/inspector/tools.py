"""A tool as a server lists it. A malformed one is still shown: that is what an inspector is for."""

from dataclasses import dataclass
from typing import Any, Self

from tray.ui.inspector.values import object_of, text_at

#: More than this of a name or description is not searched.
MAX_SEARCHED = 4000


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    input_schema: dict[str, Any]
    output_schema: dict[str, Any] | None
    annotations: dict[str, Any]

    @classmethod
    def read(cls, listed: Any) -> Self:
        annotations = object_of(object_of(listed).get("annotations"))
        return cls(
            name=text_at(listed, "name"),
            title=text_at(listed, "title") or text_at(annotations, "title"),
            description=text_at(listed, "description").strip(),
            input_schema=object_of(object_of(listed).get("inputSchema")),
            output_schema=object_of(object_of(listed).get("outputSchema")) or None,
            annotations=annotations,
        )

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


_TRAITS = (
    ("destructiveHint", True, "Destructive", "it may delete or overwrite things"),
    ("readOnlyHint", True, "Read-only", "it changes nothing"),
    ("readOnlyHint", False, "Makes changes", "it changes things"),
    ("idempotentHint", True, "Repeatable", "running it twice does no more than running it once"),
    ("openWorldHint", True, "Reaches outside", "it deals with the outside world, such as the web"),
)

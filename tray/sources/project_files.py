"""Reading a project's package.json, pyproject.toml or Cargo.toml."""

from pathlib import Path
from typing import TypeVar

import msgspec

from tray.system.errors import Refusal

T = TypeVar("T", bound=msgspec.Struct)


def read_project_file(path: Path, shape: type[T]) -> T:
    """One that is not there is like an empty one."""
    if not path.is_file():
        return shape()
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".json":
            return msgspec.json.decode(text, type=shape)
        return msgspec.toml.decode(text, type=shape)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{path} cannot be read: {error}.") from error

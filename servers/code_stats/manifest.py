"""A project's manifests, as data."""

import json
import os
import tomllib
from collections.abc import Callable

from servers.code_stats.access import Access, StatsError
from servers.code_stats.contents import whole_text

MAX_MANIFEST_BYTES = 1024 * 1024

_PARSERS: dict[str, Callable[[str], object]] = {
    "Cargo.toml": tomllib.loads,
    "pyproject.toml": tomllib.loads,
    "package.json": json.loads,
}


def manifests(access: Access, path: str) -> dict[str, object]:
    """From the name of each manifest in the folder to what it holds."""
    folder, found = access.folder(path), {}
    for name, parse in _PARSERS.items():
        if os.path.lexists(folder / name):
            file = access.resolve(str(folder / name))
            try:
                found[name] = parse(whole_text(str(file), MAX_MANIFEST_BYTES, "strict"))
            except (OSError, ValueError, RecursionError) as error:
                raise StatsError(f"{name} in '{path}' cannot be read: {error}") from error
    if not found:
        raise StatsError(
            f"'{path}' has none of {', '.join(_PARSERS)}. Give a project's top folder."
        )
    return found

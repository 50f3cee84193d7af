"""Changing entries that people wrote, and putting their very bytes back. No I/O."""

import bisect
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from tray.clients.config import Config
from tray.clients.syntax import Keys

#: Where a patch may begin and end, so that it never holds a part of a value.
_BORDERS = b"\"'\n"


class Patch(msgspec.Struct, frozen=True):
    """The stretch of a file that one edit changed."""

    before: str
    after: str

    def undone(self, content: bytes) -> Iterator[bytes]:
        """Once for each stretch that it could be: entries for one server look alike."""
        after = self.after.encode()
        start = -1
        while (start := content.find(after, start + 1)) >= 0:
            yield content[:start] + self.before.encode() + content[start + len(after) :]


def rewritten(config: Config, entries: dict[str, Any]) -> bytes:
    """Like `Config.edited`. Where an entry may hold comments, only what differs is touched."""
    if not _has_comments(config):
        return config.edited(entries)
    target, content = config.target, config.mended()
    old = {name: config.entries.get(name) for name in entries}
    for keys, changes in _differences(target.keys, old, entries):
        content = Config(replace(target, keys=keys), content).edited(changes)
    return content


def patch_for(config: Config, name: str, entry: Any) -> Patch:
    old = config.mended()
    is_piecemeal = _has_comments(config)
    new = rewritten(config, {name: entry}) if is_piecemeal else config.would_become(name, entry)
    shorter = min(len(old), len(new))
    # By halving, because a loop over the bytes of a large file would take seconds.
    head = bisect.bisect(range(1, shorter + 1), False, key=lambda n: not old.startswith(new[:n]))
    lengths = range(1, shorter - head + 1)
    tail = bisect.bisect(lengths, False, key=lambda n: not old.endswith(new[-n:]))
    while head and old[head - 1] not in _BORDERS:
        head -= 1
    while tail and old[-tail] not in _BORDERS:
        tail -= 1
    return Patch(old[head : len(old) - tail].decode(), new[head : len(new) - tail].decode())


def _has_comments(config: Config) -> bool:
    syntax = config.target.client.syntax
    return syntax.toml or syntax.comments


def _differences(
    keys: Keys, old: dict[str, Any], new: dict[str, Any]
) -> Iterator[tuple[Keys, dict[str, Any]]]:
    changes = {}
    for key in new | old:
        before, after = old.get(key), new.get(key)
        if before != after and isinstance(before, dict) and isinstance(after, dict):
            yield from _differences((*keys, key), before, after)
        elif before != after:
            changes[key] = after
    if changes:
        yield keys, changes
